#include "engine/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <utf8proc.h>

// The next `size` bytes, with a terminator after them.
static char *extend(Text *text, size_t size) {
  if (text->size + size >= text->capacity) {
    text->capacity = MAX(2 * text->capacity, text->size + size + 64);
    char *larger = arena_alloc(text->arena, text->capacity);
    text->data = text->size ? memcpy(larger, text->data, text->size) : larger;
  }
  char *start = text->data + text->size;
  text->size += size;
  text->data[text->size] = 0;
  return start;
}

void text_add_bytes(Text *text, const void *data, size_t size) {
  if (size) memcpy(extend(text, size), data, size);
}

void text_add(Text *text, const char *string) { text_add_bytes(text, string, strlen(string)); }

void text_repeat(Text *text, char character, size_t count) { memset(extend(text, count), character, count); }

static void text_vprintf(Text *text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, arguments);
  if (length > 0) vsnprintf(extend(text, (size_t)length), (size_t)length + 1, format, again);
  va_end(again);
}

void text_printf(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(text, format, arguments);
  va_end(arguments);
}

void text_item(Text *text, const char *separator, const char *format, ...) {
  if (text->size) text_add(text, separator);
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(text, format, arguments);
  va_end(arguments);
}

const char *text_string(const Text *text) { return text->data ? text->data : ""; }

char *str_copy(Arena *arena, const char *start, size_t length) {
  char *copy = arena_alloc(arena, length + 1);
  return length ? memcpy(copy, start, length) : copy;
}

const char *str_vprintf(Arena *arena, const char *format, va_list arguments) {
  Text text = {arena};
  text_vprintf(&text, format, arguments);
  return text_string(&text);
}

const char *str_printf(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *string = str_vprintf(arena, format, arguments);
  va_end(arguments);
  return string;
}

const char *str_join(Arena *arena, Strings strings, const char *separator) {
  Text text = {arena};
  FOR_EACH (string, strings) text_item(&text, separator, "%s", *string);
  return text_string(&text);
}

Strings str_split(Arena *arena, const char *string, char separator) {
  Strings parts = {0};
  while (*string) {
    const char *end = strchrnul(string, separator);
    LIST_PUSH(arena, &parts, str_copy(arena, string, (size_t)(end - string)));
    string = *end ? end + 1 : end;
  }
  return parts;
}

const char *str_trim(Arena *arena, const char *string) {
  while (isspace((unsigned char)*string)) string++;
  size_t length = strlen(string);
  while (length && isspace((unsigned char)string[length - 1])) length--;
  return str_copy(arena, string, length);
}

const char *str_plain_lines(Arena *arena, const char *string) {
  if (str_starts(string, "\uFEFF")) string += strlen("\uFEFF");
  Text text = {arena};
  for (const char *end; (end = strchr(string, '\r')); string = end + 1) {
    text_add_bytes(&text, string, (size_t)(end - string));
    if (end[1] != '\n') text_add(&text, "\n");
  }
  text_add(&text, string);
  return text_string(&text);
}

const char *str_to_utf8(Arena *arena, const char *string, size_t most_bytes) {
  Text text = {arena};
  while (*string) {
    utf8proc_int32_t character;
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)string, -1, &character);
    size_t size = length > 0 ? (size_t)length : strlen("\uFFFD");
    if (text.size + size > most_bytes) break;
    text_add_bytes(&text, length > 0 ? string : "\uFFFD", size);
    string += MAX(length, 1);
  }
  return text_string(&text);
}

const char *str_bytes(Arena *arena, uint64_t bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = (double)bytes;
  size_t unit = 0;
  for (; amount >= 1024; unit++) amount /= 1024;
  return str_printf(arena, amount >= 100 ? "%.0f %s" : "%.3g %s", amount, units[unit]);
}

const char *str_count(Arena *arena, uint64_t count, const char *noun) {
  const char *plural = str_ends(noun, "ch") ? "es" : "s";
  return str_printf(arena, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : plural);
}

enum { LONGEST_COMPARED_WORD = 64 };

static size_t edit_distance(const char *a, const char *b) {
  size_t row[LONGEST_COMPARED_WORD + 1], length = strlen(b);
  for (size_t j = 0; j <= length; j++) row[j] = j;
  for (size_t i = 0; a[i]; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= length; j++) {
      size_t replace = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
      diagonal = row[j];
      row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
    }
  }
  return row[length];
}

const char *str_nearest(const char *word, Strings candidates) {
  size_t length = strlen(word), best = MIN(length, 3);
  const char *nearest = NULL;
  if (length > LONGEST_COMPARED_WORD) return NULL;
  FOR_EACH (candidate, candidates) {
    size_t distance = edit_distance(*candidate, word);
    if (distance < best) best = distance, nearest = *candidate;
  }
  return nearest;
}

void strings_add_words(Arena *arena, Strings *strings, const char *words) {
  Strings split = str_split(arena, words, ' ');
  FOR_EACH (word, split) LIST_PUSH(arena, strings, *word);
}

int strings_find(Strings strings, const char *string) {
  FOR_EACH (item, strings)
    if (str_equal(*item, string)) return (int)(item - strings.items);
  return -1;
}

int strings_intern(Arena *arena, Strings *strings, const char *string) {
  int index = strings_find(*strings, string);
  if (index >= 0) return index;
  LIST_PUSH(arena, strings, string);
  return (int)strings->count - 1;
}

bool word_is_in(const char *word, size_t length, const char *words) {
  while (*words) {
    const char *end = strchrnul(words, ' ');
    if ((size_t)(end - words) == length && memcmp(words, word, length) == 0) return true;
    words = *end ? end + 1 : end;
  }
  return false;
}
