// The loop that runs a warp's operations.
#include "engine/emulator/frames.h"
#include "engine/emulator/launch.h"
#include "engine/emulator/paths.h"

enum {
  SLICE_LOOPS = 1 << 12,
  CROWDED_SLICE_LOOPS = 1 << 6, // So that a round of a whole GPU's blocks is still short.
  // Lanes wait where their paths meet, as on hardware, until the others have polled this often to no effect,
  // or have run for this many slices.
  IDLE_POLLS = 16,
  PATIENCE_SLICES = 256,
};

void warp_start(Warp *warp, Mask lanes) {
  warp->live = lanes;
  warp->idle_polls = warp->long_slices = 0;
  warp->barrier = NO_BARRIER;
  warp->clock = 0;
  warp->copies.count = 0;
  Frame *frame = frame_start(warp, lanes);
  warp->paths[0] = (Path){frame->function->ops.items, frame, lanes};
  warp->path_count = 1;
}

static const Op *run_observed(const Op *op, Warp *warp, const Observer *observer) {
  op = warp->executor->launch->vector->run_shadowed(op, warp);
  if (op->control != CONTROL_COLLECTIVE) observer->controlling(observer->state, warp, op);
  return op;
}

static const Function *function_at(Warp *warp, const Op *op, unsigned lane) {
  const Image *image = warp->executor->launch->image;
  uint64_t symbol = input_lane(op, warp, 0, lane) - window_start(WINDOW_CODE);
  const Function *function = symbol < image->module->symbols.count ? image->by_symbol[symbol] : NULL;
  if (!function || function->source->is_kernel)
    warp_fault(warp, op, FAULT_OTHER, "%s calls through a pointer that is no function's",
               thread_name(warp, lane));
  return function;
}

static void call(Warp *warp, const Op *op) {
  const CallSite *site = op->detail;
  for (Mask left = warp->active, lanes; left; left &= ~lanes) {
    const Function *callee = site->callee ? site->callee : function_at(warp, op, first_lane(left));
    lanes = left;
    if (!site->callee)
      FOR_LANES (lane, left)
        if (function_at(warp, op, lane) != callee) lanes &= ~(1U << lane);
    paths_add(warp, (Path){callee->ops.items, frame_call(warp, op, callee, lanes), lanes});
  }
}

static void return_to_caller(Warp *warp) {
  Frame *frame = warp->frame;
  frame_return(warp);
  paths_add(warp, (Path){frame->call + 1, frame->caller, warp->active});
  frame_leave(warp, frame, warp->active);
}

void warp_drop_lanes(Warp *warp, Frame *frame, Mask lanes) {
  lanes &= warp->live;
  warp->live &= ~lanes;
  for (Frame *caller; lanes && frame; frame = caller) {
    caller = frame->caller;
    frame_leave(warp, frame, lanes);
  }
}

static void exit_lanes(Warp *warp) {
  warp_drop_lanes(warp, warp->frame, warp->active);
  if (warp->live)
    paths_resolve_waits(warp);
  else
    block_note_exit(warp->block);
}

static void wait_at(Warp *warp, const Op *op, PathState state) {
  paths_add(warp, (Path){op, warp->frame, warp->active, state});
  paths_resolve_waits(warp);
}

static void spend(Warp *warp, const Op *last) {
  warp->clock += (uint64_t)last->immediate;
  warp->block->cost += (uint64_t)last->immediate;
  if (warp->counter) counter_note_pass(warp, last);
}

// With no other path to consider, a direct call or a return goes straight on. NULL for any other operation.
static const Op *change_frame(Warp *warp, const Op *op) {
  Frame *frame = warp->frame;
  const Function *callee = op->control == CONTROL_CALL ? ((const CallSite *)op->detail)->callee : NULL;
  if (callee)
    return warp_enter(warp, &(Path){op, frame_call(warp, op, callee, warp->active), warp->active}),
           callee->ops.items;
  if (op->control != CONTROL_RETURN) return NULL;
  const Op *next = frame->call + 1;
  spend(warp, op);
  frame_return(warp);
  warp_enter(warp, &(Path){next, frame->caller, warp->active});
  frame_leave(warp, frame, warp->active);
  return next;
}

// Runs the path until it parts, meets another, waits or leaves its frame. Returns how many loops are left.
static int run_path(Warp *warp, const Op *op, const Op *rival, int loops) {
  const Observer *observer = warp->observer;
  for (;;) {
    if (observer) op = run_observed(op, warp, observer);
    for (; op->run; op++) op->run(op, warp);
    if (op->control == CONTROL_COLLECTIVE && paths_has_members(warp, op)) {
      paths_run_collective(op++, warp);
      continue;
    }
    const Op *onward =
        op->control == CONTROL_BRANCH || warp->path_count || loops < 2 ? NULL : change_frame(warp, op);
    if (onward) {
      loops -= op->control == CONTROL_CALL;
      op = onward, rival = function_end(warp->frame->function);
      continue;
    }
    if (op->control != CONTROL_BRANCH) break;

    spend(warp, op);
    Mask taken =
        op->inputs ? (*(const Mask *)row(warp, *op->slots) ^ op->flags) & warp->active : warp->active;
    const Op *next = taken ? op->taken : op->untaken;
    if (taken && taken != warp->active) {
      bool is_taken_first = op->taken < op->untaken;
      const Op *later = is_taken_first ? op->untaken : op->taken;
      Mask first = is_taken_first ? taken : warp->active & ~taken;
      paths_add(warp, (Path){later, warp->frame, warp->active & ~first});
      next = is_taken_first ? op->taken : op->untaken;
      rival = later < rival ? later : rival;
      warp->active = first;
    }
    bool is_loop = next <= op;
    bool yields = is_loop && (warp->idle_polls >= IDLE_POLLS || warp->long_slices >= PATIENCE_SLICES);
    if (yields) warp->idle_polls = warp->long_slices = 0;
    loops -= is_loop;
    if (yields || !loops || next >= rival) {
      if (is_loop) warp->last_loop = op;
      paths_add(warp, (Path){next, warp->frame, warp->active, yields ? PATH_YIELDED : PATH_READY, is_loop});
      return loops;
    }
    op = next;
  }
  if (op->control == CONTROL_RETURN || op->control == CONTROL_EXIT) spend(warp, op);
  switch ((Control)op->control) {
  case CONTROL_CALL: return call(warp, op), loops - 1;
  case CONTROL_RETURN: return_to_caller(warp); break;
  case CONTROL_EXIT: exit_lanes(warp); break;
  default: wait_at(warp, op, op->control == CONTROL_BARRIER ? PATH_AT_BARRIER : PATH_AT_COLLECTIVE);
  }
  return loops;
}

bool warp_lose_patience(Warp *warp) {
  size_t runnable = 0;
  for (size_t i = 0; i < warp->path_count; i++) runnable += warp->paths[i].state <= PATH_YIELDED;
  if (runnable > 1) warp->long_slices = PATIENCE_SLICES;
  return runnable > 1;
}

void warp_run(Warp *warp) {
  Path path;
  const Op *rival;
  for (int loops = warp->block->has_company ? CROWDED_SLICE_LOOPS : SLICE_LOOPS;
       paths_take_earliest(warp, &path, &rival);) {
    warp_enter(warp, &path);
    if ((loops = run_path(warp, path.at, rival, loops))) continue;
    warp->long_slices = warp->path_count > 1 ? warp->long_slices + 1 : 0;
    return;
  }
  for (size_t i = 0; i < warp->path_count; i++)
    if (warp->paths[i].state == PATH_YIELDED) warp->paths[i].state = PATH_READY;
}
