// Branches on values that have an origin, and what the code's shape says of where threads can go.
//
// Unoptimised code branches for `a > b ? a : b`. A branch whose sides only work out values is taken as such a
// choice, so that an unset value is no more a fault there than in the optimised code.
#include "engine/emulator/inspect/checkers.h"

enum { MOST_CHOICE_OPS = 512, MOST_CHOICE_CALLS = 4 };

static bool has_effect(const Op *op, int depth);

static bool function_has_effect(const Function *function, int depth) {
  if (!function || depth == MOST_CHOICE_CALLS) return true;
  FOR_EACH (op, function->ops)
    if (op->control != CONTROL_RETURN && has_effect(op, depth + 1)) return true;
  return false;
}

static bool has_effect(const Op *op, int depth) {
  if (op->control == CONTROL_CALL) return function_has_effect(((const CallSite *)op->detail)->callee, depth);
  if (op->control) return op->control != CONTROL_BRANCH;
  if (op->site->address.use == USE_ATOMIC) return true;
  const char *opcode = op->site->instruction->opcode;
  return !op->outputs && !(opcode && str_starts(opcode, "st.param"));
}

static const Op *furthest_target(const Op *branch) {
  return branch->inputs ? MAX(branch->taken, branch->untaken) : branch->taken;
}
static const Op *nearest_target(const Op *branch) {
  return branch->inputs ? MIN(branch->taken, branch->untaken) : branch->taken;
}

// Operations lie in an order in which the sides of a branch come before their join. NULL if it is no mere
// choice.
static const Op *join_of_choice(const Op *branch) {
  const Op *join = branch + 1;
  for (const Op *op = branch; op < join; op++) {
    if (op - branch > MOST_CHOICE_OPS || has_effect(op, 0)) return NULL;
    if (op->control != CONTROL_BRANCH) continue;
    if (nearest_target(op) <= op) return NULL;
    join = MAX(join, furthest_target(op));
  }
  return join;
}

// Each loop stands together, and ends with its one way back.
static bool leaves_loop(const Function *function, const Op *branch) {
  for (const Op *op = branch; op < function_end(function); op++)
    if (op->control == CONTROL_BRANCH && nearest_target(op) <= branch) return furthest_target(branch) > op;
  return false;
}

static const SiteNotes *study(Inspector *inspector, const Warp *warp, const Op *branch) {
  SiteNotes *notes = site_notes(inspector, branch);
  if (!notes->is_studied)
    notes->join = join_of_choice(branch), notes->leaves_loop = leaves_loop(warp->frame->function, branch);
  notes->is_studied = true;
  return notes;
}

static void judge_lane(Inspector *inspector, const Warp *warp, const Op *op, unsigned lane, Shadow shadow) {
  const SiteNotes *notes = study(inspector, warp, op);
  WarpWatch *watch = warp_watch(warp);
  bool is_volatile = inspector->origins.items[shadow_origin(shadow)].kind == ORIGIN_VOLATILE;
  if (is_volatile) inspector->origin_spots.items[shadow_origin(shadow)]->polls |= notes->leaves_loop;
  if (!(shadow & UNSET_BITS) && !is_volatile) return;
  if (notes->join) {
    if (watch->doubtful >> lane & 1) return;
    if (!shadow_origin(shadow)) shadow |= values_use_unset(inspector, warp, op, lane);
    watch->doubts[lane] = (Doubt){op, notes->join, warp->frame,
                                  (shadow & UNSET_BITS ? UNSET_BITS : 0) | (shadow & ORIGIN_BITS)};
    watch->doubtful |= 1U << lane;
  } else if (!is_volatile && place_of_op(inspector, op)->is_own) {
    values_sink(inspector, warp, lane, spot_at(inspector, warp->frame, op, DEED_NONE), shadow, SINK_BRANCH);
  }
}

static void settle_doubt(const Warp *warp, unsigned lane, const Doubt *doubt) {
  for (const Op *op = doubt->branch; op < doubt->join; op++) {
    for (size_t i = 0; i < op->outputs; i++) {
      Shadow *shadow = &shadow_row(warp, op->slots[i])[lane];
      if (*shadow < (doubt->shadow & UNSET_BITS ? 1U << UNSET_SHIFT : 1U << ORIGIN_SHIFT))
        *shadow = (*shadow & OBJECT_BITS) | doubt->shadow;
    }
  }
}

void branches_check(Inspector *inspector, const Warp *warp, const Op *op) {
  if (op->inputs) {
    const Shadow *shadows = input_shadows(op, warp, 0);
    Shadow any = 0;
    for (size_t lane = 0; lane < WARP_THREADS; lane++) any |= shadows[lane];
    FOR_LANES (lane, any ? warp->active : 0)
      if (shadows[lane]) judge_lane(inspector, warp, op, lane, shadows[lane]);
  }
  WarpWatch *watch = warp_watch(warp);
  FOR_LANES (lane, watch->doubtful & warp->active) {
    const Doubt *doubt = &watch->doubts[lane];
    bool is_taken = !op->inputs || ((*(const Mask *)input(op, warp, 0) ^ op->flags) >> lane & 1);
    if (doubt->frame != warp->frame || (is_taken ? op->taken : op->untaken) != doubt->join) continue;
    settle_doubt(warp, lane, doubt);
    watch->doubtful &= ~(1U << lane);
  }
}

// Both are in one function.
static bool reaches(Inspector *inspector, const Op *from, const Op *to) {
  uint64_t search = ++inspector->searches;
  LIST(const Op *) starts = {0};
  LIST_PUSH(&inspector->arena, &starts, from + 1);
  while (starts.count) {
    const Op *op = starts.items[--starts.count];
    while (op != to && op->control != CONTROL_BRANCH && op->control != CONTROL_RETURN &&
           op->control != CONTROL_EXIT)
      op++;
    if (op == to) return true;
    if (op->control != CONTROL_BRANCH || site_notes(inspector, op)->search == search) continue;
    site_notes(inspector, op)->search = search;
    LIST_PUSH(&inspector->arena, &starts, furthest_target(op));
    LIST_PUSH(&inspector->arena, &starts, nearest_target(op));
  }
  return false;
}

bool branches_lead_past(Inspector *inspector, const Spot *first, const Spot *second) {
  enum {
    UNKNOWN,
    NO,
    YES
  } *answer = table_get(&inspector->reaches, first->index, second->index, sizeof *answer);
  size_t depth = 0, shared_depth = MIN(first->depth, second->depth);
  while (depth < shared_depth && first->calls[depth] == second->calls[depth]) depth++;
  if (!*answer) {
    const Op *a = first->calls[MIN(depth, shared_depth - 1)],
             *b = second->calls[MIN(depth, shared_depth - 1)];
    *answer = a != b && reaches(inspector, a, b) && !reaches(inspector, b, a) ? YES : NO;
  }
  return *answer == YES;
}
