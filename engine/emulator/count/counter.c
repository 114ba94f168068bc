// Chooses the blocks to count, and hands the counts over.
#include "engine/emulator/count/state.h"

#include <xxhash.h>

// In the emulator's units of cost. Up to the first, every block is counted; past it, a sample that costs the
// second.
static const double WHOLE_COST = 6e6, SAMPLE_COST = 4e5;

static Arena arena;
static const Counting *counting;
static GroupCounter *groups;

static void forget_all(void) {
  for (size_t i = 0; groups && i < counting->group_blocks.count; i++) arena_free(&groups[i].trace_arena);
  arena_free(&arena);
}

void counter_begin(const Counting *wanted) { counting = wanted; }

GroupCounter *counter_start_launch(const Launch *launch, const Call *call) {
  if (!counting || !call->is_users) return NULL;
  if (!call->position) { // The script may be run again, in order.
    forget_all();
    groups = NEW_ARRAY(&arena, GroupCounter, counting->group_blocks.count);
  }
  uint32_t group = counting->groups.items[call->position];
  GroupCounter *counter = &groups[group];
  if (!counter->ops) {
    const Image *image = launch->image;
    *counter = (GroupCounter){.arena = &arena,
                              .counting = counting,
                              .image = image,
                              .ops = NEW_ARRAY(&arena, CountedOp *, image->functions.count),
                              .shapes = {&arena},
                              .footages_by_allocation = {&arena},
                              .blocks = counting->group_blocks.items[group],
                              .threshold = UINT64_MAX};
    FOR_EACH (function, image->functions)
      counter->ops[(*function)->index] = NEW_ARRAY(&arena, CountedOp, (*function)->ops.count);
  }
  trace_end_launch(counter);
  counter->first_block += counter->launch_blocks;
  counter->launch_blocks = volume_of(launch->shape.grid), counter->launch_budget = call->budget;
  return counter;
}

bool counter_wants_block(const GroupCounter *counter, const Block *block) {
  uint64_t index = counter->first_block + block->index;
  return XXH3_64bits(&index, sizeof index) <= counter->threshold;
}

// The first block runs before any other, and its cost decides.
void counter_end_block(Block *block) {
  GroupCounter *counter = block->warps->counter;
  if (!block->counted_as) return; // It never got its turn.
  counter->tally.counted_blocks += !block->live_warps;
  if (counter->has_chosen) return;
  counter->has_chosen = true;
  double each = (double)block->cost, all = each * (double)counter->blocks,
         sharers = (double)counting->group_blocks.count;
  bool is_over_budget =
      counter->launch_budget && each * (double)counter->launch_blocks > (double)counter->launch_budget;
  double running = is_over_budget ? (double)counter->launch_budget / SAMPLES_IN_BUDGET : all;
  if (all * sharers > WHOLE_COST)
    counter->threshold = (uint64_t)ldexp(fmin(SAMPLE_COST / sharers / running, 0.999), 64);
}

static bool ends_block(const Op *op) { return op->control && op->control <= CONTROL_EXIT; }

static void add_runs(GroupCounter *counter, const Function *function) {
  const CountedOp *ops = counter->ops[function->index], *pass = NULL;
  for (size_t i = function->ops.count; i-- > 0;) {
    const Op *op = &function->ops.items[i];
    if (ends_block(op)) pass = &ops[i];
    bool is_repeat = i && op[-1].site->instruction == op->site->instruction && !ends_block(op - 1);
    if (pass && pass->warps && !is_repeat && op->site->instruction->opcode &&
        !(ends_block(op) && !op->inputs))
      LIST_PUSH(&arena, &counter->tally.runs, {op->site->instruction->line, pass->warps, pass->lanes});
  }
}

Tallies counter_end(Arena *into) {
  Tallies tallies = {0};
  for (GroupCounter *counter = groups; groups && counter < groups + counting->group_blocks.count; counter++) {
    if (counter->ops) {
      trace_end_launch(counter);
      FOR_EACH (function, counter->image->functions) add_runs(counter, *function);
    }
    FOR_EACH (site, counter->sites)
      if ((*site)->tally.requests) LIST_PUSH(&arena, &counter->tally.sites, (*site)->tally);
    FOR_EACH (footage, counter->footages) LIST_PUSH(&arena, &counter->tally.footages, **footage);
    LIST_PUSH(into, &tallies, counter->tally);
  }
  arena_adopt(into, &arena);
  groups = NULL, counting = NULL;
  return tallies;
}
