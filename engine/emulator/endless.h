// Telling a kernel that will never end from one that is only slow.
#pragma once

#include "engine/emulator/launch.h"

// Runs the blocks, a list linked by `next`, a little further. `is_endless` is set if they came back to a
// state that they had been in, or are in a loop with no way out. Global memory is part of that state if
// `with_memory`. Returns the block that stopped the trial by finishing or worse, with its state; or NULL.
Block *endless_try(Block *blocks, bool with_memory, bool *is_endless, BlockState *state);
// Where the blocks spend their time.
const Path *endless_place(const Block *blocks, const Warp **warp);
// Whether it is in a loop with no way out, or in a call from one.
bool endless_is_trapped(const Path *path);
