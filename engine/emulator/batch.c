#include "engine/emulator/batch.h"

#include "engine/emulator/endless.h"
#include "engine/emulator/threads.h"

#include <sched.h>
#include <sys/param.h>

enum {
  SLICE_COST = 1 << 22,
  FIRST_SUSPICION_COST =
      1 << 24,         // A block that runs this long is tried for endlessness, and again at each fourfold.
  TURN_COST = 1 << 11, // Of handing the turn to another thread.
  PATIENT_WAITS = 256,
};

static uint64_t block_at(const Batch *batch, uint64_t position) {
  return batch->indices ? batch->indices[position] : position;
}

static uint64_t ordered_cost(const Block *block) {
  return block->has_turn ? TURN_COST + block->cost - block->cost_before_turn : 0;
}

// Atomics that change nothing look like waiting too, as in a hash table's probes. Any number of threads must
// bear with those equally long, or blocks would interleave differently.
static bool is_waiting_long(Block *block, BlockState state) {
  block->waits = state == BLOCK_WAITING ? block->waits + 1 : 0;
  return block->waits > PATIENT_WAITS;
}

static uint64_t trial_cost(const Batch *batch, uint64_t suspicion) {
  return MIN(4 * suspicion, batch->most_cost / 4);
}

static const Path *locate_spin(const Block *blocks, Fault *fault, const Warp **warp) {
  const Path *path = endless_place(blocks, warp);
  // A loop is best known by the branch that closes it.
  fault_locate(fault, path->frame, path->is_looping ? (*warp)->last_loop : path->at);
  return path;
}

static void cut_short(const Block *blocks, BatchResult *result) {
  const Warp *warp;
  *result = (BatchResult){BATCH_CUT_SHORT, result->finished, result->cost};
  if (blocks) locate_spin(blocks, &result->fault, &warp);
}

// ---- In order. Blocks run one after another; one that waits stays resident while later ones run.

typedef struct {
  Executor *executor;
  Batch *batch;
  BatchResult result;
  Block *residents; // The latest first.
  uint64_t resident_count;
  uint64_t cost_since_progress;
  uint64_t starts_owed; // To residents that cannot go on by themselves.
} Sequence;

static void undo_knowledge(Launch *launch, const Block *block) {
  launch->is_partial = true;
  FOR_EACH (write, block->writes) {
    Allocation *allocation = write->allocation;
    if (!allocation->unknown) allocation->unknown = bitmap_new(allocation);
    bitmap_set(allocation->unknown, write->offset, write->bytes);
    bitmap_clear(allocation->touches->written, write->offset, write->bytes);
    allocation->notes_reads = true;
  }
}

// Returns whether the block is still resident.
static bool settle(Sequence *sequence, Block *block, BlockState state) {
  if (state == BLOCK_UNFINISHED || state == BLOCK_WAITING) return true;
  if (state == BLOCK_FAULTED)
    sequence->result.end = BATCH_FAULTED, sequence->result.fault = sequence->executor->fault;
  if (state == BLOCK_ABANDONED) undo_knowledge(sequence->executor->launch, block);
  sequence->result.finished += state == BLOCK_FINISHED;
  sequence->result.ordered_cost += ordered_cost(block);
  sequence->cost_since_progress = 0;
  Block **link = &sequence->residents;
  while (*link != block) link = &(*link)->next;
  *link = block->next;
  sequence->resident_count--;
  block_end(sequence->executor, block);
  return false;
}

static BlockState run_slice(Sequence *sequence, Block *block) {
  uint64_t before = block->cost;
  block->has_company = sequence->resident_count > 1;
  BlockState state =
      block_run(block, block->has_company ? SLICE_COST / sequence->resident_count : SLICE_COST);
  if (!is_waiting_long(block, state) && state == BLOCK_WAITING && !block->has_company)
    state = BLOCK_UNFINISHED;
  uint64_t cost = block->cost - before + (uint64_t)block->warp_count * WARP_START_COST * !before;
  sequence->result.cost += cost, sequence->cost_since_progress += cost;
  settle(sequence, block, state);
  return state;
}

static BlockState start_next(Sequence *sequence) {
  Block *block = block_start(sequence->executor, block_at(sequence->batch, sequence->batch->next++));
  block->next = sequence->residents;
  sequence->residents = block, sequence->resident_count++;
  sequence->starts_owed -= sequence->starts_owed > 0;
  return run_slice(sequence, block);
}

static bool can_start_more(const Sequence *sequence) {
  return sequence->batch->next < sequence->batch->last_end &&
         sequence->resident_count < sequence->batch->resident_limit;
}

// Gives each resident a slice, and returns whether they seem to need a block that has not started.
static bool run_residents(Sequence *sequence) {
  bool is_waiting = true;
  for (Block *block = sequence->residents, *next; block && !sequence->result.end; block = next) {
    next = block->next;
    is_waiting &= run_slice(sequence, block) == BLOCK_WAITING;
  }
  return is_waiting;
}

// The low bits of the barrier's word are zero unless only some of the blocks have arrived.
static bool has_left_grid_waiting(const Sequence *sequence) {
  const Launch *launch = sequence->executor->launch;
  return launch->grid_workspace && ((const uint32_t *)memory_host(launch->grid_workspace))[1] & INT32_MAX &&
         sequence->resident_count < sequence->batch->last_end && !can_start_more(sequence);
}

static void try_for_endlessness(Sequence *sequence, uint64_t suspicion) {
  Executor *executor = sequence->executor;
  EndlessTrial trial = {sequence->residents, true, trial_cost(sequence->batch, suspicion)};
  bool is_endless = endless_try(&trial);
  sequence->result.cost += trial.cost, sequence->cost_since_progress += trial.cost;
  if (trial.ended) settle(sequence, trial.ended, trial.state);
  // A block that counts its tries never repeats itself, and may be waiting all the same.
  if (!is_endless && executor->launch->image->polls) sequence->starts_owed = sequence->batch->resident_limit;
  if (!is_endless) return;
  const Warp *warp;
  bool may_wait =
      executor->launch->image->may_wait && !endless_is_trapped(endless_place(sequence->residents, &warp));
  // What they wait for may come from a block that has yet to start, or from one that is left out.
  if (may_wait && can_start_more(sequence)) {
    sequence->starts_owed = sequence->batch->resident_limit;
    return;
  }
  if (may_wait && executor->launch->is_partial) {
    while (sequence->residents) settle(sequence, sequence->residents, BLOCK_ABANDONED);
    return;
  }
  Fault *fault = &sequence->result.fault;
  const Path *path = locate_spin(sequence->residents, fault, &warp);
  sequence->result.end = BATCH_FAULTED;
  if (has_left_grid_waiting(sequence)) {
    fault->kind = FAULT_DEADLOCK;
    fault->message =
        str_printf(&executor->arena, "%s waits at the grid's barrier for a block that has exited",
                   thread_name(warp, first_lane(path->lanes)));
    return;
  }
  fault->kind = FAULT_ENDLESS;
  fault->message = str_printf(
      &executor->arena, "%s %s", thread_name(warp, first_lane(path->lanes)),
      endless_is_trapped(path) ? "is in a loop that has no way out"
      : sequence->batch->next < sequence->batch->last_end && may_wait
          ? "waits in a loop, perhaps for a block that cannot start while the waiting ones fill the GPU"
          : "goes round a loop in which nothing changes any more");
}

BatchResult batch_run_in_order(Launch *launch, Batch *batch) {
  launch->is_parallel = false;
  Sequence sequence = {launch->executors, batch};
  uint64_t suspicion = FIRST_SUSPICION_COST, next_look_at_clock = SLICE_COST;
  for (bool is_waiting = false; !sequence.result.end && (sequence.residents || batch->next < batch->end);) {
    if (!sequence.residents || !can_start_more(&sequence)) sequence.starts_owed = 0;
    bool starts = !sequence.residents || sequence.starts_owed || (is_waiting && can_start_more(&sequence));
    is_waiting = starts ? start_next(&sequence) == BLOCK_WAITING : run_residents(&sequence);
    if (sequence.cost_since_progress < FIRST_SUSPICION_COST) suspicion = FIRST_SUSPICION_COST;
    if (!sequence.result.end && !sequence.starts_owed && sequence.cost_since_progress >= suspicion)
      try_for_endlessness(&sequence, suspicion), suspicion *= 4;
    bool is_late = sequence.result.cost >= next_look_at_clock && clock_now_s() > batch->deadline_s;
    if (sequence.result.cost >= next_look_at_clock) next_look_at_clock = sequence.result.cost + SLICE_COST;
    if (!sequence.result.end && (is_late || sequence.cost_since_progress > batch->most_cost))
      cut_short(sequence.residents, &sequence.result);
  }
  return sequence.result;
}

// ---- In parallel. Each thread takes the next few blocks.

typedef struct {
  Launch *launch;
  const Batch *batch;
  uint64_t chunk;
  _Atomic uint64_t next;
  BatchResult results[MOST_THREADS];
} Race;

void launch_wait_for_turn(Warp *warp) {
  enum { SPINS_BEFORE_YIELDING = 2000 };
  const Executor *own = warp->executor;
  const Launch *launch = own->launch;
  for (const Executor *other = launch->executors;
       launch->is_parallel && other < launch->executors + launch->executor_count; other++)
    for (int spins = 0; other->position < own->position && !launch->has_stopped; spins++)
      if (spins > SPINS_BEFORE_YIELDING) sched_yield();
  if (launch->has_stopped) warp_abandon(warp);
  warp->block->has_turn = true, warp->block->cost_before_turn = warp->block->cost;
}

static BatchEnd race_block(const Race *race, Block *block) {
  const Launch *launch = race->launch;
  uint64_t suspicion = FIRST_SUSPICION_COST;
  for (;;) {
    BlockState state = block_run(block, SLICE_COST);
    bool is_endless = false;
    if (state == BLOCK_UNFINISHED && block->cost >= suspicion) {
      EndlessTrial trial = {block, false, trial_cost(race->batch, suspicion)};
      is_endless = endless_try(&trial), suspicion *= 4;
      if (trial.ended) state = trial.state;
    }
    if (state == BLOCK_FINISHED) return BATCH_DONE;
    if (state == BLOCK_FAULTED) return BATCH_FAULTED;
    if (state == BLOCK_ABANDONED || launch->has_stopped) return BATCH_DONE;
    if (launch->may_be_repeated && (is_endless || is_waiting_long(block, state))) return BATCH_UNORDERED;
    if (block->cost > race->batch->most_cost || clock_now_s() > race->batch->deadline_s)
      return BATCH_CUT_SHORT;
  }
}

static void run_racer(void *argument, size_t index) {
  Race *race = argument;
  Launch *launch = race->launch;
  Executor *executor = &launch->executors[index];
  BatchResult result = {0};
  // Until it has its first blocks, others must take it to have the earliest.
  executor->position = 0;
  for (uint64_t first;
       !launch->has_stopped && (first = atomic_fetch_add(&race->next, race->chunk)) < race->batch->end;) {
    for (uint64_t position = first;
         position < MIN(first + race->chunk, race->batch->end) && !launch->has_stopped; position++) {
      atomic_store_explicit(&executor->position, position, memory_order_release);
      Block *block = block_start(executor, block_at(race->batch, position));
      result.end = race_block(race, block);
      result.finished += !block->live_warps,
          result.cost += block->cost + (uint64_t)block->warp_count * WARP_START_COST;
      result.ordered_cost += ordered_cost(block);
      if (result.end == BATCH_FAULTED) result.fault = executor->fault;
      if (result.end == BATCH_CUT_SHORT) cut_short(block, &result);
      if (result.end) launch->has_stopped = true;
      block_end(executor, block);
    }
    if (!result.end && clock_now_s() > race->batch->deadline_s)
      cut_short(NULL, &result), launch->has_stopped = true;
  }
  executor->position = UINT64_MAX;
  race->results[index] = result;
}

BatchResult batch_run_in_parallel(Launch *launch, Batch *batch, uint64_t chunk) {
  uint64_t blocks = batch->end - batch->next;
  launch->is_parallel = launch->has_raced = true;
  Race race = {launch, batch, chunk, batch->next};
  for (size_t i = 0; i < launch->executor_count; i++) launch->executors[i].position = UINT64_MAX;
  threads_run(MIN(launch->executor_count, blocks), run_racer, &race);
  batch->next = batch->end;
  BatchResult all = {0};
  for (const BatchResult *result = race.results; result < race.results + launch->executor_count; result++) {
    if (result->end > all.end) all.end = result->end, all.fault = result->fault;
    all.finished += result->finished, all.cost += result->cost, all.ordered_cost += result->ordered_cost;
  }
  return all;
}
