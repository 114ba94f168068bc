// The part of a unit that can be precompiled.
#pragma once

#include "engine/compiler/unit.h"

typedef struct {
  Unit unit;    // An empty source, with all that the prelude can see.
  uint64_t key; // Units with the same key can share a precompiled header. 0 if this one cannot have any.
} Prelude;

Prelude prelude_of(Arena *arena, const Unit *unit);
