#include "engine/emulator/ptx/types.h"

#include "engine/base/text.h"

#define FACTS(type, name, kind, bits, part) [PTX_##type] = {name, KIND_##kind, bits, PTX_##part},
const PtxTypeFacts ptx_types[PTX_TYPE_COUNT] = {[PTX_NO_TYPE] = {"", KIND_BITS}, PTX_TYPES(FACTS)};

PtxType ptx_type_named(const char *word, size_t length) {
  for (PtxType type = PTX_PRED; type < PTX_TYPE_COUNT; type++)
    if (*word == *ptx_types[type].name && word_is_in(word, length, ptx_types[type].name)) return type;
  return PTX_NO_TYPE;
}

Space ptx_space_named(const char *word, size_t length) {
  // A block that is launched without a cluster is a cluster of one.
  static const char *const spellings[] = {[SPACE_GLOBAL] = "global",
                                          [SPACE_SHARED] = "shared shared::cta shared::cluster",
                                          [SPACE_LOCAL] = "local",
                                          [SPACE_CONSTANT] = "const",
                                          [SPACE_PARAMETER] = "param param::entry param::func",
                                          [SPACE_REGISTER] = "reg"};
  for (Space space = SPACE_GLOBAL; space < COUNT_OF(spellings); space++)
    if (word_is_in(word, length, spellings[space])) return space;
  return SPACE_GENERIC;
}
