// Which accesses come before which, by the CUDA memory model: barriers, warp barriers, fences and atomics.
#pragma once

#include "engine/emulator/inspect/state.h"

typedef enum {
  UNORDERED,
  HEARD,   // It was published where this thread has read, which has not fenced since.
  RELAYED, // The same, by way of a barrier.
  ORDERED,
} Ordering;

// How an earlier access stands to one that the lane makes now.
Ordering order_of(const Inspector *inspector, const Warp *warp, unsigned lane, Record earlier, bool was_read);

void order_start_launch(Inspector *inspector);
void order_start_block(Inspector *inspector, const Block *block);
// The lanes are at a collective together.
void order_meet(Inspector *inspector, const Warp *warp, Mask lanes, Meeting meeting);
void order_arrive(Inspector *inspector, const Warp *warp);
void order_release(Inspector *inspector, const Block *block, int number);
void order_fence(Inspector *inspector, const Warp *warp, Mask lanes, AccessForm form);
// For one lane's atomic or volatile access: it hears what was published there, and publishes what it has
// released.
void order_signal(Inspector *inspector, const Visit *visit, unsigned lane, const Spot *spot, bool reads);
