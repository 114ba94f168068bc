// Edge and random operands, which are the same on every run and every machine.
#pragma once

#include "tests/differential/patterns.h"

typedef enum {
  DRAW_NUMBER,
  DRAW_UNIFORM, // For what is only moved: no two values are alike.
  DRAW_COUNT,   // Mostly below `limit`, and sometimes any number.
  DRAW_BELOW,   // Always below `limit`.
  DRAW_ANGLE,   // Within 100 pi, or not finite.
  DRAW_FEW,     // One of a few values, so that lanes often agree.
  DRAW_MEMBERS, // The lanes of this lane's group, where the groups make up the warp.
} Draw;

typedef struct {
  const char *name;
  unsigned bytes;         // Of its register. A predicate takes one in memory.
  unsigned element_bits;  // Less than the register's if it is packed.
  unsigned exponent_bits; // 0 for an integer.
  Draw draw;
  unsigned limit;
} Kind;

typedef LIST(const Kind *) Kinds;

// NULL if there is none of that name.
const Kind *kind_named(const char *name, size_t length);
size_t kinds_bytes(Kinds kinds);

// A column for each kind in turn, which has a value for each of the pattern's threads.
Bytes operands_draw(Arena *arena, const Pattern *pattern, Kinds kinds);
