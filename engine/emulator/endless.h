// Telling a kernel that will never end from one that is only slow.
#pragma once

#include "engine/emulator/launch.h"

typedef struct {
  Block *blocks;    // A list, linked by `next`.
  bool with_memory; // Without it, a repeat is no proof.
  uint64_t most_cost;

  uint64_t cost;
  Block *ended;     // The block that stopped the trial by finishing or worse, if one did,
  BlockState state; // and how.
} EndlessTrial;

// Runs the blocks a little further. True if they came back to a state that they had been in, or are in a loop
// with no way out.
bool endless_try(EndlessTrial *trial);
// Where the blocks spend their time.
const Path *endless_place(const Block *blocks, const Warp **where);
// Whether it is in a loop with no way out, or in a call from one.
bool endless_is_trapped(const Path *path);
