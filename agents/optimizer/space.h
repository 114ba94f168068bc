// The configurations of a search, each handed out once.
#pragma once

#include "agents/request.h"

typedef struct {
  Arena *arena;
  Dimensions dimensions;
  uint64_t size, stride, steps;
  LIST(uint64_t) taken;
} Space;

bool space_open(Task *task, Dimensions dimensions, Space *space);
Settings space_settings(const Space *space, uint64_t index);
// In an order that is always the same, and of which any start is spread over the whole space. False when none
// is left.
bool space_take_spread(Space *space, uint64_t *index);
// One that differs from `centre` in one value, as little as possible.
bool space_take_neighbour(Space *space, uint64_t centre, uint64_t *index);
