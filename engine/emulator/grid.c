#include "engine/emulator/grid.h"

#include "engine/arch/occupancy.h"
#include "engine/emulator/batch.h"
#include "engine/emulator/spread.h"
#include "engine/emulator/threads.h"

#include <sys/param.h>

enum {
  PARALLEL_COST = 1 << 16, // Less than this is done before a thread has started.
  CHUNK_COST = 1 << 17,    // What a thread takes at a time.
  GROWTH = 16,             // A batch's blocks, over those whose cost is known.
  BATCHES_IN_BUDGET = 4,

  SECOND_LOOKS_IN_BUDGET = 32, // The first block may be unlike the rest, so it does not decide alone.
};

// Of the time that is left, so that the results can still be checked.
static const double TIME_SHARE = 0.7;
// Of all the time. No number of launches may eat into it.
static const double SPARED_SHARE = 0.1;

typedef struct {
  Launch *launch;
  const Call *call;
  Batch batch;
  BatchResult total;
  uint64_t block_cost, ordered_cost; // The means of the last batch.
  bool may_race;
} Grid;

uint64_t grid_resident_limit(const Launch *launch) {
  BlockNeeds needs = {.threads = (int)volume_of(launch->shape.block),
                      .registers = 1,
                      .barriers = 1,
                      .static_shared_bytes = launch->image->dynamic_shared_start - RESERVED_SHARED_BYTES,
                      .dynamic_shared_bytes = launch->shape.shared_bytes};
  int blocks = occupancy_of(launch->architecture->capability, needs).blocks;
  return (uint64_t)MAX(blocks, 1) * (uint64_t)launch->architecture->most_sms;
}

static bool is_in_reach(const Reach *reach, const Allocation *allocation) {
  if (reach->anything || (reach->variables && allocation->kind == MEMORY_VARIABLE)) return true;
  FOR_EACH (offset, reach->parameters) {
    Address pointer = 0;
    if (*offset <= MOST_PARAMETER_BYTES - sizeof pointer)
      memcpy(&pointer, memory_windows[WINDOW_PARAMETERS]->host + *offset, sizeof pointer);
    if (memory_near(pointer) == allocation) return true;
  }
  return false;
}

// The engine's own kernels may reach everything, and are trusted not to race.
static void open_memory(Launch *launch, const Call *call) {
  bool is_users = call->is_users, heeds_unknown = is_users || call->skips_unknown;
  FOR_ALLOCATIONS (allocation) launch->may_abandon |= heeds_unknown && allocation->unknown;
  FOR_ALLOCATIONS (allocation) {
    allocation->is_readable = !is_users || allocation->kind != MEMORY_ENGINE;
    allocation->is_writable = allocation->is_readable && allocation->kind != MEMORY_CONSTANT;
    allocation->may_be_written =
        allocation->is_writable &&
        (is_in_reach(&launch->image->stores, allocation) || is_in_reach(&launch->image->atomics, allocation));
    allocation->notes_writes = is_users;
    allocation->notes_reads = heeds_unknown && allocation->unknown;
    memory_forget_touches(allocation);
  }
}

static void note_reads_for_races(bool are_noted) {
  FOR_ALLOCATIONS (allocation)
    allocation->notes_reads = (are_noted && allocation->may_be_written) || allocation->unknown;
}

static void run_batch(Grid *grid, Batch *batch) {
  Launch *launch = grid->launch;
  uint64_t first = batch->next, blocks = batch->end - first;
  bool races = grid->may_race && !launch->may_abandon && blocks > 1 &&
               blocks * grid->block_cost >= PARALLEL_COST && 2 * grid->ordered_cost < grid->block_cost;
  // Blocks that take turns must alternate between the threads, or one would wait for the other's whole chunk.
  uint64_t chunk = !races || grid->ordered_cost
                       ? 1
                       : MAX(1, MIN(CHUNK_COST / grid->block_cost, blocks / launch->executor_count));
  if (grid->call->is_users) note_reads_for_races(races);
  BatchResult result =
      races ? batch_run_in_parallel(launch, batch, chunk) : batch_run_in_order(launch, batch);

  grid->block_cost = MAX(1, result.cost / (batch->next - first));
  grid->ordered_cost = result.ordered_cost / (batch->next - first);
  grid->total = (BatchResult){result.end, grid->total.finished + result.finished,
                              grid->total.cost + result.cost, result.fault};
}

// Batches are chosen by costs alone, so that a launch stops at the same block on any machine.
static void run_while_affordable(Grid *grid, uint64_t budget) {
  Batch *batch = &grid->batch;
  while (!grid->total.end && batch->next < batch->last_end) {
    uint64_t left = batch->last_end - batch->next;
    bool looks_again = batch->next == 1 && GROWTH * grid->block_cost < budget / SECOND_LOOKS_IN_BUDGET;
    if (!looks_again && (double)grid->total.cost + (double)grid->block_cost * (double)left > (double)budget)
      return;
    uint64_t blocks =
        batch->next
            ? MAX(MIN(GROWTH * batch->next, budget / BATCHES_IN_BUDGET / grid->block_cost), MOST_THREADS)
            : 1;
    batch->end = batch->next + MIN(left, blocks);
    run_batch(grid, batch);
  }
}

static void run_spread(Grid *grid, uint64_t allowance) {
  const Call *call = grid->call;
  const uint32_t *extents = call->shape.grid;
  const uint64_t whole[] = {extents[0], extents[1], extents[2]}, listed[] = {call->blocks.count, 1, 1};
  Spread spread = spread_begin(call->blocks.items ? listed : whole, grid->batch.next);
  grid->launch->may_abandon |= grid->launch->is_partial = call->is_users;
  uint64_t blocks[MOST_THREADS], until = grid->total.cost + allowance;
  // A block that is abandoned at once costs little, but teaches nothing.
  for (uint64_t fruitless = 0;
       !grid->total.end && grid->total.cost < until && fruitless < allowance / PARALLEL_COST;) {
    Batch batch = grid->batch;
    batch.indices = blocks, batch.next = batch.end = 0;
    uint64_t count = MAX(1, MIN(COUNT_OF(blocks), (until - grid->total.cost) / MAX(grid->block_cost, 1))),
             finished = grid->total.finished;
    for (; batch.end < count && spread_next(&spread, &blocks[batch.end]); batch.end++)
      if (call->blocks.items) blocks[batch.end] = call->blocks.items[blocks[batch.end]];
    if (!(batch.last_end = batch.end)) return;
    run_batch(grid, &batch);
    fruitless = grid->total.finished > finished ? 0 : fruitless + 1;
  }
}

// Blocks that did not run might have written anything in the kernel's reach. What the others wrote stands,
// unless blocks may have passed it on to each other.
static void doubt_memory(const Launch *launch, bool was_cut_short) {
  FOR_ALLOCATIONS (allocation)
    if (allocation->may_be_written)
      memory_make_unknown(allocation, !was_cut_short && !launch->image->listens &&
                                          !is_in_reach(&launch->image->atomics, allocation));
}

static bool was_contested(void) {
  FOR_ALLOCATIONS (allocation)
    if (memory_was_contested(allocation)) return true;
  return false;
}

void grid_run(Task *task, Launch *launch, const Call *call, Fault *fault, Coverage *coverage) {
  uint64_t blocks = call->blocks.items ? call->blocks.count : volume_of(call->shape.grid),
           budget = call->budget ? call->budget : UINT64_MAX;
  launch->executor_count = threads_available();
  launch->may_be_repeated = call->is_users;
  for (size_t i = 0; i < launch->executor_count; i++) {
    Executor *executor = &launch->executors[i];
    executor->launch = launch, executor->index = i;
    executor->free_frames = NEW_ARRAY(&executor->arena, Frame *, launch->image->functions.count);
  }
  open_memory(launch, call);
  double deadline_s = clock_now_s() + TIME_SHARE * task_seconds_left(task);
  if (call->is_users)
    deadline_s = fmin(deadline_s, task->deadline_s - SPARED_SHARE * (task->deadline_s - task->started_s));
  Grid grid = {
      launch, call, {call->blocks.items, 0, 0, blocks, budget, grid_resident_limit(launch), deadline_s}};
  grid.may_race =
      launch->executor_count > 1 && !call->is_in_order && !launch->observer && !launch->image->polls;
  if (budget == BUDGET_SPENT || clock_now_s() > deadline_s) grid.total.end = BATCH_CUT_SHORT;
  run_while_affordable(&grid, budget);
  if (!grid.total.end && grid.batch.next < blocks && !call->is_all_or_none)
    run_spread(&grid, budget / SAMPLES_IN_BUDGET);

  BatchResult total = grid.total;
  *coverage = (Coverage){blocks, total.finished, total.cost, .was_cut_short = total.end == BATCH_CUT_SHORT};
  coverage->was_unordered =
      total.end == BATCH_UNORDERED || (call->is_users && launch->has_raced && was_contested());
  if (coverage->was_cut_short) memcpy(coverage->ptx_lines, total.fault.ptx_lines, sizeof coverage->ptx_lines);
  if (total.end == BATCH_FAULTED)
    *fault = total.fault, fault->message = str_printf(task->arena, "%s", total.fault.message);
  if (call->is_users && total.finished < blocks && total.end != BATCH_FAULTED)
    doubt_memory(launch, coverage->was_cut_short);
  for (size_t i = 0; i < launch->executor_count; i++)
    arena_free(&launch->executors[i].arena), arena_free(&launch->executors[i].scratch);
}
