#include "engine/emulator/inspect/inspector.h"

#include "engine/emulator/inspect/checkers.h"
#include "engine/emulator/inspect/order.h"
#include "engine/emulator/inspect/outputs.h"
#include "engine/emulator/inspect/watches.h"

// A loop that runs off its array may never end once it reads zeros, so past this it faults as usual.
enum { MOST_REFUSALS = 1 << 18 };

static Inspector the_inspector;

static void start_launch(void *state, const Launch *launch) {
  Inspector *inspector = state;
  inspector->launch = launch, inspector->last_watched = NULL;
  LIST_PUSH(&inspector->arena, &inspector->launches, launch->shape);
  order_start_launch(inspector);
}

static void end_launch(void *state) {
  Inspector *inspector = state;
  FOR_EACH (block, inspector->block_watches) watch_free(&(*block)->shared);
  arena_free(&inspector->knowledge.arena);
  memset(&inspector->block_watches, 0, sizeof inspector->block_watches);
  inspector->launch = NULL, inspector->last_watched = NULL;
}

static void start_block(void *state, Block *block) {
  Inspector *inspector = state;
  Arena *arena = &inspector->knowledge.arena;
  BlockWatch *watch = block->notes;
  if (!watch) {
    block->notes = watch = arena_alloc(arena, sizeof *watch + block->warp_count * sizeof *watch->warps);
    watch->shared = (Watch){block->shared_bytes, .fresh = UNSET_WORD};
    watch->copies_in_flight = 1;
    LIST_PUSH(arena, &inspector->block_watches, watch);
  }
  // Otherwise the last block's accesses are all earlier than this one's start.
  if (watch->copies_in_flight) watch_forget_accesses(&watch->shared);
  watch->copies_in_flight = 0;
  memset(watch_shadows(&watch->shared), 0, (block->shared_bytes / 4 + 1) * sizeof(Shadow));
  if (!block->shared_start) watch_mark_set(&watch->shared, 0, RESERVED_SHARED_BYTES);
  for (BarrierWatch *barrier = watch->barriers; barrier < watch->barriers + BARRIERS; barrier++)
    barrier->spot = NULL, barrier->links = (Links){0};
  for (WarpWatch *warp = watch->warps; warp < watch->warps + block->warp_count; warp++)
    warp->doubtful = 0, warp->agreement_count = 0, memset(warp->last_work, 0, sizeof warp->last_work);
  order_start_block(inspector, block);
}

static void check_visit(Inspector *inspector, Visit *visit) {
  visit->watch = visit->allocation              ? watch_of_allocation(inspector, visit->allocation)
                 : visit->space == SPACE_SHARED ? &block_watch(visit->warp->block)->shared
                                                : NULL;
  if (visit->watch) {
    Spot *spot = spot_of_access(inspector, visit->warp, visit->access);
    uint16_t *last_work = warp_watch(visit->warp)->last_work;
    if (visit->lanes == ALL_LANES)
      for (size_t lane = 0; lane < WARP_THREADS; lane++) last_work[lane] = spot->index;
    else
      FOR_LANES (lane, visit->lanes) last_work[lane] = spot->index;
    races_check(inspector, visit, spot);
  }
  values_move(inspector, visit);
}

static Mask check_access(void *state, Warp *warp, const Access *access, const Footprint *print) {
  static const uint32_t no_offsets[WARP_THREADS];
  Inspector *inspector = state;
  // A texture's addresses are the emulator's own.
  Mask unset = access->payload == PAYLOAD_NONE ? 0 : values_check_addresses(inspector, warp, access),
       strays = 0;
  Mask lanes = access->lanes & ~unset;
  if (print && lanes) {
    Visit visit = {warp, access,      lanes, print->space,   print->allocation,
                   NULL, print->base, 0,     print->offsets, print->pattern};
    strays = bounds_check_objects(inspector, &visit);
    if ((visit.lanes &= ~strays)) check_visit(inspector, &visit);
  }
  FOR_LANES (lane, print ? 0 : lanes) {
    Visit visit = {warp, access, 1U << lane, .offsets = no_offsets, .pattern = PATTERN_SCATTERED};
    if (bounds_check_lane(inspector, &visit, lane))
      check_visit(inspector, &visit);
    else
      strays |= 1U << lane;
  }
  if (!strays) return unset;
  values_give(inspector, warp, access, strays, 0);
  return inspector->refusals++ < MOST_REFUSALS ? unset | strays : unset;
}

static void check_fence(void *state, const Warp *warp, AccessForm form) {
  order_fence(state, warp, warp->active, form);
}

static void check_control(void *state, Warp *warp, const Op *op) {
  if (op->control == CONTROL_BRANCH) return branches_check(state, warp, op);
  if (op->control == CONTROL_COLLECTIVE) return meetings_check_collective(state, warp, op);
  for (size_t i = 0; i < op->inputs; i++) // A function's address, or a barrier's operands.
    FOR_LANES (lane, warp->active)
      if (input_shadows(op, warp, i)[lane] & UNSET_WORD)
        values_sink(state, warp, lane, spot_at(state, warp->frame, op, DEED_NONE),
                    input_shadows(op, warp, i)[lane], SINK_BRANCH);
}

const Observer *inspector_begin(const Inspection *inspection) {
  Inspector *inspector = &the_inspector;
  Arena *arena = &inspector->arena;
  *inspector =
      (Inspector){{inspector, inspection->locals, start_launch, end_launch, start_block, check_access,
                   races_land, check_fence, check_control, meetings_stall, meetings_arrive, meetings_release,
                   values_cancel, values_use_unset, values_read_absent, values_not_finite},
                  .inspection = *inspection};
  inspector->spots_by_site = inspector->origins_by_line = inspector->suspicions_by_kind = inspector->watches =
      inspector->reaches = (Table){arena};
  LIST_PUSH(arena, &inspector->spots, NEW(arena, Spot));
  LIST_PUSH(arena, &inspector->origins, {0});
  LIST_PUSH(arena, &inspector->origin_spots, NULL);
  return &inspector->observer;
}

void inspector_note_set(const Allocation *allocation, uint64_t offset, uint64_t bytes) {
  Watch *watch = watch_of_allocation(&the_inspector, allocation);
  if (watch) watch_mark_set(watch, offset, bytes);
}

void inspector_examine(Arena *arena, const CompareArguments *values, bool is_checked, Blame *blame) {
  outputs_check_unset(&the_inspector, values, is_checked);
  if (blame) outputs_blame(&the_inspector, arena, values, blame);
}

bool inspector_end(Arena *arena, Hazards *hazards) {
  Inspector *inspector = &the_inspector;
  *hazards = hazards_found(inspector, arena);
  FOR_EACH (watch, inspector->all_watches) watch_free(*watch);
  arena_adopt(arena, &inspector->arena); // The names are there.
  return !inspector->is_overwhelmed;
}
