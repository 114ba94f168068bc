#include "engine/emulator/frames.h"

#include "engine/emulator/launch.h"

#include <sys/param.h>

// A GPU gives a thread at most this much, and a call takes at least a return address from it.
enum { MOST_STACK_BYTES = 512 << 10, CALL_BYTES = 16 };

static uint32_t *grown_rows(Warp *warp, const uint32_t *rows, uint32_t capacity) {
  uint32_t *grown =
      arena_alloc_aligned(&warp->executor->arena, (size_t)capacity * WARP_THREADS, ROW_ALIGNMENT);
  return rows ? memcpy(grown, rows, (size_t)warp->stack_capacity * WARP_THREADS) : grown;
}

static void grow_stack(Warp *warp, uint32_t bytes) {
  uint32_t capacity = MAX(bytes, 2 * warp->stack_capacity);
  warp->stack = grown_rows(warp, warp->stack, capacity);
  if (warp->observer) warp->stack_shadows = grown_rows(warp, warp->stack_shadows, capacity);
  warp->stack_capacity = capacity;
}

static uint32_t *stack_row(const Warp *warp, uint32_t offset) {
  return (uint32_t *)stack_byte(warp, 0, offset);
}

static void fill_rows(const Warp *warp, uint32_t *start, const uint32_t *end, Mask lanes, uint32_t word) {
  if (lanes == warp->live)
    while (start < end) *start++ = word;
  else
    for (; start < end; start += WARP_THREADS)
      FOR_LANES (lane, lanes) start[lane] = word;
}

// What was never set is the same on every run, and as a number it is a NaN.
static void poison_stack(Warp *warp, uint32_t first, uint32_t bytes, Mask lanes) {
  fill_rows(warp, stack_row(warp, first), stack_row(warp, first + bytes), lanes, UINT32_MAX);
  if (warp->observer)
    fill_rows(warp, stack_shadow(warp, 0, first), stack_shadow(warp, 0, first + bytes), lanes, UNSET_WORD);
}

static Frame *frame_new(Warp *warp, const Frame *wanted) {
  Executor *executor = warp->executor;
  const Function *function = wanted->function;
  bool has_shadows = executor->launch->image->has_shadows;
  Frame **unused = &executor->free_frames[function->index], *frame = *unused;
  if (frame)
    *unused = frame->caller;
  else
    frame = arena_alloc_aligned(&executor->arena, sizeof *frame + (function->register_bytes << has_shadows),
                                ROW_ALIGNMENT);
  *frame = *wanted;
  memset(frame->registers, 0, function->lasting_bytes);
  Shadow *shadows = (Shadow *)(frame->registers + function->register_bytes);
  if (has_shadows)
    fill_rows(warp, shadows, shadows + function->lasting_bytes / sizeof *shadows, warp->live, UNSET_BITS);
  if (stack_end(frame) > warp->stack_capacity) grow_stack(warp, stack_end(frame));
  return frame;
}

Frame *frame_start(Warp *warp, Mask lanes) {
  Frame *frame =
      frame_new(warp, &(Frame){.function = *warp->executor->launch->image->functions.items, .lanes = lanes});
  if (frame->function->stack_bytes) poison_stack(warp, 0, frame->function->stack_bytes, lanes);
  return frame;
}

static void copy_rows(const Warp *warp, uint32_t *target, const uint32_t *source, size_t words, Mask lanes) {
  if (lanes == warp->live)
    memcpy(target, source, words * sizeof *source);
  else
    for (size_t at = 0; at < words; at += WARP_THREADS)
      FOR_LANES (lane, lanes) target[at + lane] = source[at + lane];
}

static void copy_ranges(Warp *warp, Mask lanes, const Frame *to, StackRanges targets, const Frame *from,
                        StackRanges sources) {
  for (size_t i = 0; i < MIN(targets.count, sources.count); i++) {
    uint32_t target = to->stack_start + targets.items[i].offset,
             source = from->stack_start + sources.items[i].offset;
    size_t words = (size_t)howmany(MIN(targets.items[i].bytes, sources.items[i].bytes), 4) * WARP_THREADS;
    copy_rows(warp, stack_row(warp, target), stack_row(warp, source), words, lanes);
    if (warp->observer)
      copy_rows(warp, stack_shadow(warp, 0, target), stack_shadow(warp, 0, source), words, lanes);
  }
}

// Lanes that call later from the same place join the same frame, so that they can meet the others in it.
static Frame *frame_in_use(const Warp *warp, const Op *call, const Function *callee, uint32_t start) {
  for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
    Frame *frame = path->frame;
    while (frame->depth > warp->frame->depth + 1) frame = frame->caller;
    if (frame->caller == warp->frame && frame->call == call && frame->function == callee &&
        frame->stack_start == start)
      return frame;
  }
  return NULL;
}

// Deep recursion also keeps its registers on the stack, and their rows here would fill the host's memory.
static bool is_too_deep(uint32_t depth, const Function *callee) {
  enum { LONGEST_PLAIN_CHAIN = 256 };
  return depth > LONGEST_PLAIN_CHAIN &&
         depth * MAX(callee->register_bytes / WARP_THREADS, CALL_BYTES) > MOST_STACK_BYTES;
}

Frame *frame_call(Warp *warp, const Op *call, const Function *callee, Mask lanes) {
  uint32_t start = roundup(stack_end(warp->frame), callee->stack_alignment);
  Frame *caller = warp->frame, *frame = frame_in_use(warp, call, callee, start);
  if (is_too_deep(caller->depth, callee) || start + callee->stack_bytes > MOST_STACK_BYTES)
    warp_fault(warp, call, FAULT_STACK, "%s is %u calls deep", thread_name(warp, first_lane(lanes)),
               caller->depth);
  if (!frame) frame = frame_new(warp, &(Frame){callee, caller, call, 0, caller->depth + 1, start});
  frame->lanes |= lanes;
  if (callee->stack_bytes) poison_stack(warp, start, callee->stack_bytes, lanes);
  copy_ranges(warp, lanes, frame, callee->parameters, caller, ((const CallSite *)call->detail)->arguments);
  return frame;
}

uint32_t frame_allocate(Warp *warp, const Op *op, unsigned lane, uint64_t bytes, uint32_t alignment,
                        uint64_t *allocated) {
  Frame *frame = warp->frame;
  uint64_t base = frame->stack_start + frame->function->stack_bytes;
  uint64_t start = roundup(base + MIN(*allocated, MOST_STACK_BYTES), alignment);
  if (bytes > MOST_STACK_BYTES || start + bytes > MOST_STACK_BYTES)
    warp_fault(warp, op, FAULT_STACK, "%s asks alloca for %s", thread_name(warp, lane),
               str_count(&warp->executor->arena, bytes, "byte"));
  bytes = roundup(bytes, sizeof(uint32_t));
  *allocated = start + bytes - base;
  frame->allocated_bytes = MAX(frame->allocated_bytes, (uint32_t)*allocated);
  if (stack_end(frame) > warp->stack_capacity) grow_stack(warp, stack_end(frame));
  poison_stack(warp, (uint32_t)start, (uint32_t)bytes, 1U << lane);
  return (uint32_t)start;
}

void frame_return(Warp *warp) {
  const Frame *frame = warp->frame;
  copy_ranges(warp, warp->active, frame->caller, ((const CallSite *)frame->call->detail)->results, frame,
              frame->function->results);
}

void frame_leave(Warp *warp, Frame *frame, Mask lanes) {
  if ((frame->lanes &= ~lanes)) return;
  Frame **unused = &warp->executor->free_frames[frame->function->index];
  frame->caller = *unused;
  *unused = frame;
}
