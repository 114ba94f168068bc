// The shape of a set of a buffer's elements.
#pragma once

#include "engine/launch/plan.h"

// "they are those whose index is 31 modulo 32"; NULL if it has none to speak of.
// `elements` has a bit for each.
const char *pattern_text(Arena *arena, const BufferShape *shape, Bytes elements);
