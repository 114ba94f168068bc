// An order for the blocks of a grid that is too large to run: its corners, edges and centre, then the rest
// evenly.
#pragma once

#include "engine/base/arena.h"

enum { SPREAD_LANDMARKS = 27 };

typedef struct {
  uint64_t count, skipped; // Blocks below `skipped` are left out.
  uint64_t landmarks[SPREAD_LANDMARKS];
  size_t landmark_count, landmarks_given;
  uint64_t stride, at, steps;
} Spread;

Spread spread_begin(const uint64_t grid[3], uint64_t skipped);
// False once each block has been given.
bool spread_next(Spread *spread, uint64_t *block);
