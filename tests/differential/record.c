#include "tests/differential/record.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

enum { SHOWN_THREADS = 4, SHOWN_COLUMNS = 8 };

const char *record_word(Arena *arena, const Pattern *pattern, Bytes answer) {
  if (!answer.size) return NO_SUCH_FORM;
  if (pattern_is_exact(pattern))
    return str_printf(arena, "%08x", (uint32_t)XXH3_64bits(answer.data, answer.size));
  Text text = {arena};
  for (size_t i = 0; i < answer.size; i++) text_printf(&text, "%02x", answer.data[i]);
  return text_string(&text);
}

Strings record_words(Arena *arena, const char *record, const Pattern *pattern) {
  const char *heading = str_printf(arena, "\n%s\n", pattern->text), *words = strstr(record, heading);
  if (!words) return (Strings){0};
  words += strlen(heading);
  return str_split(arena, str_copy(arena, words, strcspn(words, "\n")), ' ');
}

static double magnitude_of(const Kind *kind, uint64_t bits) {
  int fraction_bits = (int)(kind->element_bits - 1 - kind->exponent_bits),
      bias = (1 << (kind->exponent_bits - 1)) - 1;
  int exponent = (int)(bits >> fraction_bits);
  uint64_t one = 1ULL << fraction_bits;
  return ldexp((double)(exponent ? bits % one + one : bits),
               (exponent ? exponent : 1) - bias - fraction_bits);
}

// Infinities and NaNs are near nothing but themselves, and so are zeros.
static bool is_near(const Kind *kind, Slack slack, uint64_t a, uint64_t b) {
  uint64_t sign = 1ULL << (kind->element_bits - 1), infinity = sign - (sign >> kind->exponent_bits);
  bool same_sign = !((a ^ b) & sign);
  a &= sign - 1, b &= sign - 1;
  if (a == b && same_sign) return true;
  if (a >= infinity || b >= infinity || (!a && !b)) return false;
  if (same_sign && (a > b ? a - b : b - a) <= slack.ulps) return true;
  return fabs(magnitude_of(kind, a) - (same_sign ? 1 : -1) * magnitude_of(kind, b)) <= slack.absolute;
}

static uint64_t value_at(const Form *form, Kinds kinds, Bytes columns, size_t column, unsigned thread) {
  uint64_t value = 0;
  size_t bytes = kinds.items[column]->bytes;
  kinds.count = column;
  memcpy(&value, columns.data + kinds_bytes(kinds) * form->pattern->threads + thread * bytes, bytes);
  return value;
}

static bool thread_agrees(const Form *form, Bytes expected, unsigned thread) {
  for (size_t column = 0; column < form->results.count; column++) {
    const Kind *kind = form->results.items[column];
    uint64_t got = value_at(form, form->results, form->answer, column, thread);
    uint64_t want = value_at(form, form->results, expected, column, thread);
    if (got != want && pattern_is_exact(form->pattern)) return false;
    for (unsigned shift = 0; got != want && shift < 8 * kind->bytes; shift += kind->element_bits)
      if (!is_near(kind, form->pattern->slack, got >> shift, want >> shift)) return false;
  }
  return true;
}

static void add_values(Text *text, const char *label, const Form *form, Kinds kinds, Bytes columns,
                       unsigned thread) {
  text_add(text, label);
  for (size_t column = 0; column < kinds.count && column < SHOWN_COLUMNS; column++)
    text_printf(text, " %0*llx", (int)(2 * kinds.items[column]->bytes),
                (unsigned long long)value_at(form, kinds, columns, column, thread));
}

const char *form_against_answer(Arena *arena, const Form *form, Bytes expected) {
  if (form->fault) return form->fault;
  if (expected.size != form->answer.size) return "the hardware's answer has another size";
  if (!memcmp(expected.data, form->answer.data, expected.size)) return NULL;
  Bytes operands = operands_draw(arena, form->pattern, form->operands);
  Text text = {arena};
  unsigned wrong = 0;
  for (unsigned thread = 0; thread < form->pattern->threads; thread++) {
    if (thread_agrees(form, expected, thread) || wrong++ >= SHOWN_THREADS) continue;
    add_values(&text, str_printf(arena, "\n  thread %u:", thread), form, form->operands, operands, thread);
    add_values(&text, " gives", form, form->results, form->answer, thread);
    add_values(&text, ", not", form, form->results, expected, thread);
  }
  return wrong ? str_printf(arena, "%u of %u threads differ%s", wrong, form->pattern->threads,
                            text_string(&text))
               : NULL;
}

const char *form_against_word(Arena *arena, const Form *form, const char *word) {
  if (form->fault) return form->fault;
  if (pattern_is_exact(form->pattern))
    return str_equal(record_word(arena, form->pattern, form->answer), word) ? NULL : "its hash differs";
  size_t size = strlen(word) / 2;
  uint8_t *expected = arena_alloc(arena, size);
  for (size_t i = 0; i < size; i++)
    expected[i] = (uint8_t)strtoul((char[]){word[2 * i], word[2 * i + 1], 0}, NULL, 16);
  return form_against_answer(arena, form, (Bytes){expected, size});
}
