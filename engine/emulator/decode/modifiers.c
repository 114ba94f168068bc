#include "engine/emulator/decode/decoder.h"

#define FOR_MODIFIERS(modifier, decoder)                                                                     \
  for (__typeof__(&*(decoder)->modifiers) modifier = (decoder)->modifiers;                                   \
       modifier < (decoder)->modifiers + (decoder)->modifier_count; modifier++)                              \
    if (modifier->start)

static int find_word(const char *words, const char *start, size_t length, bool by_prefix) {
  for (int index = 0; *words; index++) {
    size_t own = strcspn(words, " ");
    if ((by_prefix ? own <= length : own == length) && memcmp(words, start, own) == 0) return index;
    words += own + (words[own] == ' ');
  }
  return -1;
}

int take_choice(Decoder *decoder, const char *words) {
  FOR_MODIFIERS (modifier, decoder) {
    int index = find_word(words, modifier->start, modifier->length, false);
    if (index >= 0) return modifier->start = NULL, index;
  }
  return -1;
}

void take_hints(Decoder *decoder, const char *prefixes) {
  FOR_MODIFIERS (modifier, decoder) {
    if (find_word(prefixes, modifier->start, modifier->length, true) >= 0) modifier->start = NULL;
  }
}

PtxType take_type(Decoder *decoder) {
  FOR_MODIFIERS (modifier, decoder) {
    PtxType type = ptx_type_named(modifier->start, modifier->length);
    if (type) return modifier->start = NULL, type;
  }
  refuse(decoder, "of its type");
  return PTX_B32;
}

Space take_space(Decoder *decoder) {
  FOR_MODIFIERS (modifier, decoder) {
    Space space = ptx_space_named(modifier->start, modifier->length);
    if (space) return modifier->start = NULL, space;
  }
  return SPACE_GENERIC;
}

Rounding take_rounding(Decoder *decoder) {
  int choice = take_choice(decoder, "rn rz rm rp rna");
  return choice < 0 ? ROUND_NEAREST : (Rounding)choice;
}

Term refuse(Decoder *decoder, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!decoder->refusal) decoder->refusal = str_vprintf(decoder->arena, format, arguments);
  va_end(arguments);
  return constant_32(decoder, 0);
}
