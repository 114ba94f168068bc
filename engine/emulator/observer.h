// What a checker or a counter listens to. An observed launch runs on one thread, with shadow lanes.
#pragma once

#include "engine/emulator/access.h"

typedef struct Launch Launch;

// Each function is about the warp's active lanes, unless it says otherwise.
struct Observer {
  void *state;
  Locals locals; // They become objects.

  void (*launch_started)(void *state, const Launch *launch);
  void (*launch_ended)(void *state);
  void (*block_started)(void *state, Block *block);
  // Before the access is made. It must give a load's outputs their shadows, and returns the lanes to refuse.
  // There is a footprint only if all the lanes lie, aligned, in one stretch of memory.
  Mask (*accessing)(void *state, Warp *warp, const Access *access, const Footprint *print);
  void (*landing)(void *state, const Warp *warp, const PendingCopy *copy, Mask lanes);
  void (*fencing)(void *state, const Warp *warp, AccessForm form);
  // They are at a branch, a call, an end, a barrier or a collective, whose inputs have their shadows.
  void (*controlling)(void *state, Warp *warp, const Op *op);
  // They wait at a collective for lanes that never come.
  void (*stalled)(void *state, const Warp *warp, const Op *op);
  // All the warp's paths are at its barrier, which waits for `threads`, or with 0 for the whole block.
  void (*arriving)(void *state, const Warp *warp, uint32_t threads);
  // The warps that wait at the barrier are about to go on.
  void (*releasing)(void *state, const Block *block, int barrier);

  // Whether an integer difference of two unset values takes away what was added.
  bool (*cancels)(void *state, const Op *op);

  // These give the origin for a lane's value: one that uses a variable that was never set;
  Shadow (*uses_unset)(void *state, const Warp *warp, const Op *op, unsigned lane);
  // one that a shuffle took from a lane that has no part in it;
  Shadow (*reads_absent)(void *state, const Warp *warp, const Op *op, unsigned lane, unsigned from);
  // and a NaN or an infinity, whose inputs had the origin `before`.
  Shadow (*is_not_finite)(void *state, const Warp *warp, const Op *op, unsigned lane, bool is_nan,
                          Shadow before);
};

// Before an operation runs, gives its outputs their shadows. The vector units call it for what is not plain.
void shadows_carry(const Op *op, Warp *warp);
// The same, once a collective has run.
void shadows_carry_among_lanes(const Op *op, Warp *warp);
// Once an operation with a floating-point result has run: only a NaN or an infinity keeps the origin of one.
void shadows_mark_not_finite(const Op *op, Warp *warp);
void shadows_clear(const Op *op, Warp *warp);

static inline Shadow objects_merged(Flow flow, Shadow first, Shadow second) {
  if (flow == FLOW_DIFFERENCE)
    return !second ? first : first == second && first != MIXED_OBJECTS ? 0 : MIXED_OBJECTS;
  return first && second ? MIXED_OBJECTS : first | second;
}

static inline bool keeps_object(Flow flow) { return flow >= FLOW_SUM && flow <= FLOW_CLEAR; }
