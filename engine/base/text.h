// Building and comparing strings. Every result lives in the arena that was given.
#pragma once

#include "engine/base/arena.h"

#include <stdarg.h>
#include <string.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Start one as `Text text = {arena}`.
typedef struct {
  Arena *arena;
  char *data;
  size_t size, capacity;
} Text;

void text_add_bytes(Text *text, const void *data, size_t size);
void text_add(Text *text, const char *string);
void text_repeat(Text *text, char character, size_t count);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);
// Adds `separator` unless the text is empty, and then the formatted item.
void text_item(Text *text, const char *separator, const char *format, ...) PRINTF_LIKE(3);
const char *text_string(const Text *text);

char *str_copy(Arena *arena, const char *start, size_t length);
const char *str_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
const char *str_vprintf(Arena *arena, const char *format, va_list arguments);
const char *str_join(Arena *arena, Strings strings, const char *separator);
Strings str_split(Arena *arena, const char *string, char separator);
const char *str_trim(Arena *arena, const char *string);
// Without a byte-order mark, and with \n for each CR LF or lone CR.
const char *str_plain_lines(Arena *arena, const char *string);
// Replaces what is not UTF-8 with U+FFFD, and cuts at a character so that at most `most_bytes` remain.
const char *str_to_utf8(Arena *arena, const char *string, size_t most_bytes);
// "1.5 KiB"
const char *str_bytes(Arena *arena, uint64_t bytes);
// "1 kernel", "2 kernels"
const char *str_count(Arena *arena, uint64_t count, const char *noun);
// The candidate that `word` is probably a slip for, or NULL.
const char *str_nearest(const char *word, Strings candidates);

// Adds each of the space-separated `words`.
void strings_add_words(Arena *arena, Strings *strings, const char *words);
// The index of `string`, or -1.
int strings_find(Strings strings, const char *string);
// The index of `string`, which is added if it is new.
int strings_intern(Arena *arena, Strings *strings, const char *string);

static inline bool str_equal(const char *a, const char *b) { return strcmp(a, b) == 0; }

static inline bool str_starts(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool str_ends(const char *string, const char *suffix) {
  size_t length = strlen(string), suffix_length = strlen(suffix);
  return length >= suffix_length && str_equal(string + length - suffix_length, suffix);
}

// Whether the `length` bytes at `word` are one of the space-separated `words`.
bool word_is_in(const char *word, size_t length, const char *words);

static inline bool str_is_in(const char *word, const char *words) {
  return word_is_in(word, strlen(word), words);
}
