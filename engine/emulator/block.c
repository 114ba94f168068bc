// A block's warps take turns, and meet at its barriers.
#include "engine/emulator/frames.h"
#include "engine/emulator/launch.h"

#include <sys/param.h>

// A block that has polled global memory this often, and changed none of it, lets other blocks run.
enum { IDLE_POLLS = 16 };

static Block *block_new(Executor *executor) {
  const Launch *launch = executor->launch;
  const uint32_t *extents = launch->shape.block;
  uint32_t warps = (uint32_t)howmany(volume_of(extents), WARP_THREADS);
  uint32_t shared_end = launch->image->dynamic_shared_start + (uint32_t)launch->shape.shared_bytes;
  Block *block = arena_alloc_aligned(&executor->arena, sizeof *block + warps * sizeof(Warp), ROW_ALIGNMENT);
  block->shared = arena_alloc_aligned(&executor->arena, shared_end + 2 * SINK_BYTES, ROW_ALIGNMENT);
  block->shared_start = launch->image->shared_start;
  block->shared_bytes = shared_end - block->shared_start;
  block->warp_count = warps;
  for (uint32_t index = 0; index < warps; index++) {
    Warp *warp = &block->warps[index];
    warp->block = block, warp->executor = executor, warp->observer = launch->observer, warp->index = index;
    for (uint32_t lane = 0; lane < WARP_THREADS; lane++)
      for (uint32_t axis = 0, rest = index * WARP_THREADS + lane; axis < 3; rest /= extents[axis++])
        warp->thread[axis][lane] = rest % extents[axis];
  }
  return block;
}

Block *block_start(Executor *executor, uint64_t index) {
  const Launch *launch = executor->launch;
  Block *block = executor->free_blocks ? executor->free_blocks : block_new(executor);
  executor->free_blocks = block->next;
  block->next = NULL;
  block->index = index;
  for (size_t axis = 0; axis < 3; index /= launch->shape.grid[axis++])
    block->position[axis] = (uint32_t)(index % launch->shape.grid[axis]);
  // As numbers, unset bytes are NaNs. The part that the driver reserves starts clear.
  if (!block->shared_start) memset(block->shared, 0, RESERVED_SHARED_BYTES);
  memset(block->shared + RESERVED_SHARED_BYTES, 0xff,
         block->shared_start + block->shared_bytes - RESERVED_SHARED_BYTES);
  memset(block->barriers, 0, sizeof block->barriers);
  block->live_warps = block->warp_count;
  block->idle_polls = block->waits = 0, block->cost = 0, block->writes.count = 0;
  block->has_company = block->has_turn = false;
  block->counted_as = 0;
  GroupCounter *counter =
      launch->counter && counter_wants_block(launch->counter, block) ? launch->counter : NULL;
  uint64_t threads = volume_of(launch->shape.block);
  for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++, threads -= WARP_THREADS)
    warp->counter = counter, warp_start(warp, threads >= WARP_THREADS ? ALL_LANES : (1U << threads) - 1);
  if (launch->observer) launch->observer->block_started(launch->observer->state, block);
  return block;
}

void block_end(Executor *executor, Block *block) {
  if (block->warps->counter) counter_end_block(block);
  for (Warp *warp = block->warps; block->live_warps && warp < block->warps + block->warp_count; warp++)
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
      warp_drop_lanes(warp, path->frame, path->lanes);
  block->next = executor->free_blocks;
  executor->free_blocks = block;
}

static void release_if_complete(Block *block, int number) {
  Barrier *barrier = &block->barriers[number];
  uint32_t live = block->live_warps * WARP_THREADS;
  if (!barrier->arrived || barrier->arrived < (barrier->expected ? barrier->expected : live)) return;
  const Observer *observer = block->warps->observer;
  if (observer) observer->releasing(observer->state, block, number);
  for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
    if (warp->barrier == number) warp_leave_barrier(warp, barrier);
  *barrier = (Barrier){0};
}

void block_arrive(Warp *warp, const Op *op, uint32_t number, uint32_t threads, Mask votes) {
  Barrier *barrier = &warp->block->barriers[number];
  *barrier = (Barrier){barrier->arrived + WARP_THREADS, threads,
                       barrier->voters + (uint32_t)__builtin_popcount(warp->live),
                       barrier->votes + (uint32_t)__builtin_popcount(votes)};
  warp->barrier = (int)number;
  if (warp->observer) warp->observer->arriving(warp->observer->state, warp, threads);
  if (op->flags == BARRIER_ARRIVE) warp_leave_barrier(warp, barrier);
  release_if_complete(warp->block, (int)number);
}

void block_note_exit(Block *block) {
  if (--block->live_warps)
    for (int number = 0; number < BARRIERS; number++)
      if (block->barriers[number].arrived) release_if_complete(block, number);
}

static bool can_run(const Warp *warp) {
  for (size_t i = 0; warp->barrier == NO_BARRIER && i < warp->path_count; i++)
    if (warp->paths[i].state <= PATH_YIELDED) return true;
  return false;
}

// A collective that lacks lanes is the cause if there is one; the barriers then only wait for its warp.
static _Noreturn void report_deadlock(Block *block) {
  Warp *blamed = block->warps;
  const Path *at = NULL;
  for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
      if (!at || (path->state == PATH_AT_COLLECTIVE && at->state != PATH_AT_COLLECTIVE))
        blamed = warp, at = path;
  if (!at) __builtin_unreachable(); // A live warp has a path.
  warp_enter(blamed, at);
  const char *thread = thread_name(blamed, first_lane(at->lanes));
  if (at->state == PATH_AT_COLLECTIVE) {
    Mask members = (Mask)input_lane(at->at, blamed, at->at->inputs - 1U, first_lane(at->lanes));
    if (blamed->observer) blamed->observer->stalled(blamed->observer->state, blamed, at->at);
    warp_fault(blamed, at->at, FAULT_DEADLOCK,
               "%s waits at %s for the lanes %#x of its mask, which wait elsewhere", thread,
               at->at->site->instruction->opcode, members & blamed->live & ~at->lanes);
  }
  if (blamed->barrier == NO_BARRIER)
    warp_fault(blamed, at->at, FAULT_DEADLOCK,
               "%s waits at a barrier, and other lanes of its warp at another", thread);
  const Barrier *barrier = &block->barriers[blamed->barrier];
  warp_fault(blamed, at->at, FAULT_DEADLOCK, "%s waits at barrier %d, which only %u of %u threads can reach",
             thread, blamed->barrier, barrier->arrived,
             barrier->expected ? barrier->expected : block->live_warps * WARP_THREADS);
}

static BlockState run_rounds(Block *block, uint64_t until) {
  for (block->idle_polls = 0; block->live_warps;) {
    if (block->cost >= until) return BLOCK_UNFINISHED;
    if (block->idle_polls >= IDLE_POLLS) return BLOCK_WAITING;
    bool ran = false;
    for (Warp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
      if (can_run(warp)) warp_run(warp), ran = true;
    if (!ran) report_deadlock(block);
  }
  return BLOCK_FINISHED;
}

BlockState block_run(Block *block, uint64_t most) {
  Executor *executor = block->warps->executor;
  if (_setjmp(executor->escape)) return executor->fault.kind ? BLOCK_FAULTED : BLOCK_ABANDONED;
  return run_rounds(block, block->cost + most);
}

const char *thread_name(const Warp *warp, unsigned lane) {
  const uint32_t *block = warp->block->position;
  return str_printf(&warp->executor->arena, "thread (%u,%u,%u) of block (%u,%u,%u)", warp->thread[0][lane],
                    warp->thread[1][lane], warp->thread[2][lane], block[0], block[1], block[2]);
}

void fault_locate(Fault *fault, const Frame *frame, const Op *op) {
  for (size_t i = 0; i < COUNT_OF(fault->ptx_lines) && op; i++, op = frame->call, frame = frame->caller)
    fault->ptx_lines[i] = op->site->instruction->line;
}

void warp_fault(Warp *warp, const Op *op, FaultKind kind, const char *format, ...) {
  Executor *executor = warp->executor;
  launch_take_turn(warp); // An earlier block's fault comes first.
  va_list arguments;
  va_start(arguments, format);
  executor->fault = (Fault){kind, str_vprintf(&executor->arena, format, arguments)};
  va_end(arguments);
  fault_locate(&executor->fault, warp->frame, op);
  _longjmp(executor->escape, 1);
}

void warp_abandon(Warp *warp) {
  warp_drop_lanes(warp, warp->frame, warp->active);
  _longjmp(warp->executor->escape, 1);
}
