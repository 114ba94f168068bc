// Barriers and collectives that not all the right threads come to.
//
// A thread that has exited is waited for by nothing, so an early return is no fault. One that goes round a
// barrier to the work behind it is.
#include "engine/emulator/inspect/checkers.h"
#include "engine/emulator/inspect/order.h"

static Actor actor_of_thread(const Inspector *inspector, const Block *block, uint16_t thread,
                             const Spot *spot) {
  return actor_of_record(inspector, block_watch(block)->ordinal, (Record){0, spot->index, thread});
}

// `meeting` is where `thread` is. The lanes have exited.
static void check_leavers(Inspector *inspector, const Warp *warp, Mask lanes, HazardKind kind,
                          const Spot *meeting, uint16_t thread) {
  uint16_t *last_work = warp_watch(warp)->last_work;
  FOR_LANES (lane, lanes) {
    const Spot *work = inspector->spots.items[last_work[lane]];
    if (!last_work[lane] || !branches_lead_past(inspector, meeting, work)) continue;
    Hazard *hazard = suspect(inspector, kind, meeting, NULL, 0);
    if (!is_first(hazard)) continue;
    hazard->actor = actor_of_thread(inspector, warp->block, thread, meeting);
    hazard->other = actor_of_thread(inspector, warp->block, thread_of(warp, lane), work);
  }
}

static Hazard *report_mask(Inspector *inspector, const Warp *warp, const Op *op, unsigned lane,
                           HazardKind kind) {
  Spot *spot = spot_at(inspector, warp->frame, op, DEED_NONE);
  Hazard *hazard = suspect(inspector, kind, spot, NULL, 0);
  if (!is_first(hazard)) return NULL;
  hazard->actor = actor_at(inspector, warp, lane, spot);
  hazard->mask = (Mask)input_lane(op, warp, op->inputs - 1U, lane);
  return hazard;
}

void meetings_check_collective(Inspector *inspector, const Warp *warp, const Op *op) {
  const Mask *masks = input(op, warp, op->inputs - 1U);
  const Shadow *shadows = input_shadows(op, warp, op->inputs - 1U);
  bool has_mask = strstr(op->site->instruction->opcode, ".sync");
  for (Mask left = warp->active, alike; left; left &= ~alike) {
    unsigned first = first_lane(left);
    Mask mask = has_mask ? masks[first] : warp->active;
    alike = 0;
    for (size_t lane = 0; lane < WARP_THREADS; lane++) alike |= (Mask)(masks[lane] == masks[first]) << lane;
    alike &= left;
    Mask different = mask & warp->active & ~alike, exited = mask & ~warp->live;
    if (shadows[first] & UNSET_WORD) {
      values_sink(inspector, warp, first, spot_at(inspector, warp->frame, op, DEED_NONE), shadows[first],
                  SINK_BRANCH);
    } else if (alike & ~mask) {
      FOR_LANES (lane, alike & ~mask) report_mask(inspector, warp, op, lane, HAZARD_NOT_IN_MASK);
    } else if (different) {
      Hazard *hazard = report_mask(inspector, warp, op, first, HAZARD_MASKS_DIFFER);
      if (hazard)
        hazard->other =
            actor_at(inspector, warp, first_lane(different), spot_at(inspector, warp->frame, op, DEED_NONE));
      if (hazard) hazard->other_mask = masks[first_lane(different)];
    }
    if (exited)
      check_leavers(inspector, warp, exited, HAZARD_SKIPPED_COLLECTIVE,
                    spot_at(inspector, warp->frame, op, DEED_NONE), thread_of(warp, first));
    order_meet(inspector, warp, alike, op->site->meeting);
  }
}

void meetings_stall(void *inspector, const Warp *warp, const Op *op) {
  Hazard *hazard = report_mask(inspector, warp, op, first_lane(warp->active), HAZARD_STALLED_COLLECTIVE);
  if (hazard) hazard->other_mask = hazard->mask & warp->live & ~warp->active;
}

// Copies of one line's barrier, which the compiler makes by inlining, unrolling and instantiating, are one
// barrier.
static bool is_same_site(const Spot *a, const Spot *b) {
  if (a->ptx_line == b->ptx_line) return true;
  if (a->place->line != b->place->line) return false;
  const Op *first = a->calls[a->depth - 1], *second = b->calls[b->depth - 1];
  return a->place->is_copy || b->place->is_copy ||
         first->site->instruction->scope != second->site->instruction->scope;
}

void meetings_arrive(void *state, const Warp *warp, uint32_t threads) {
  Inspector *inspector = state;
  BarrierWatch *barrier = &block_watch(warp->block)->barriers[warp->barrier];
  order_arrive(inspector, warp);
  for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
    Spot *spot = spot_at(inspector, path->frame, path->at, DEED_NONE);
    if (warp->barrier || threads || spot->place->is_assembly) continue; // It is a named barrier.
    uint16_t thread = thread_of(warp, first_lane(path->lanes));
    if (!barrier->spot) barrier->spot = spot, barrier->thread = thread;
    if (is_same_site(barrier->spot, spot)) continue;
    Hazard *hazard = suspect(inspector, HAZARD_SPLIT_BARRIER, spot, barrier->spot, 0);
    if (!is_first(hazard)) continue;
    hazard->actor = actor_of_thread(inspector, warp->block, thread, spot);
    hazard->other = actor_of_thread(inspector, warp->block, barrier->thread, barrier->spot);
  }
}

void meetings_release(void *state, const Block *block, int number) {
  BarrierWatch *barrier = &block_watch(block)->barriers[number];
  order_release(state, block, number);
  for (const Warp *warp = block->warps; barrier->spot && warp < block->warps + block->warp_count; warp++) {
    check_leavers(state, warp, ~warp->live, HAZARD_SKIPPED_BARRIER, barrier->spot, barrier->thread);
    memset(warp_watch(warp)->last_work, 0, sizeof warp_watch(warp)->last_work);
  }
  barrier->spot = NULL;
}
