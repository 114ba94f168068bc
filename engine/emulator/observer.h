// What a checker or a counter can listen to. An observed launch runs on one thread, with shadow lanes.
#pragma once

#include "engine/emulator/access.h"

// Any of the functions may be NULL.
struct Observer {
  void *state;
  void (*block_started)(void *state, const Block *block);
  // Before the access is checked or made. It may set the shadows of the operation's outputs, which start
  // clear.
  void (*accessing)(void *state, const Warp *warp, const Access *access);
  // The active lanes are at a branch, a call, a barrier or a collective, whose inputs have their shadows.
  void (*controlling)(void *state, const Warp *warp, const Op *op);
};

// Gives the outputs of an operation that has just run their shadows.
void shadows_propagate(const Op *op, Warp *warp);
void shadows_clear(const Op *op, Warp *warp);
