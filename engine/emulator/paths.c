#include "engine/emulator/paths.h"

#include "engine/emulator/launch.h"

// Lifts two places to the frame that they share, where each is at an operation or inside the call that it
// makes.
static void lift(Path *a, Path *b) {
  while (a->frame != b->frame) {
    Path *deeper = a->frame->depth >= b->frame->depth ? a : b;
    deeper->at = deeper->frame->call;
    deeper->frame = deeper->frame->caller;
  }
}

static bool is_earlier(Path a, Path b) {
  bool is_shallower = a.frame->depth < b.frame->depth;
  lift(&a, &b);
  return a.at == b.at ? is_shallower : a.at < b.at;
}

static bool is_runnable(const Path *path) { return path->state <= PATH_YIELDED; }

bool paths_take_earliest(Warp *warp, Path *path, const Op **rival) {
  if (warp->path_count == 1 && warp->paths->state == PATH_READY) {
    path->at = warp->paths->at, path->frame = warp->paths->frame, path->lanes = warp->paths->lanes;
    *rival = function_end(path->frame->function);
    return warp->path_count = 0, true;
  }
  const Path *earliest = NULL;
  for (const Path *each = warp->paths; each < warp->paths + warp->path_count; each++)
    if (each->state == PATH_READY && (!earliest || is_earlier(*each, *earliest))) earliest = each;
  if (!earliest) return false;
  *path = *earliest;
  *rival = function_end(path->frame->function);
  size_t kept = 0;
  for (size_t i = 0; i < warp->path_count; i++) {
    Path other = warp->paths[i], mine = *path;
    if (is_runnable(&other) && other.at == path->at && other.frame == path->frame) {
      path->lanes |= other.lanes;
      continue;
    }
    warp->paths[kept++] = other;
    if (other.state != PATH_READY) continue;
    lift(&mine, &other);
    if (other.frame == path->frame && other.at < *rival) *rival = other.at;
  }
  warp->path_count = kept;
  return true;
}

static const Mask *members_of(const Op *op, const Warp *warp) { return input(op, warp, op->inputs - 1U); }

bool paths_has_members(const Warp *warp, const Op *op) {
  const Mask *members = members_of(op, warp);
  Mask absent = warp->live & ~warp->active;
  if (absent)
    FOR_LANES (lane, warp->active)
      if (members[lane] & absent) return false;
  return true;
}

void paths_run_collective(const Op *op, Warp *warp) {
  const Observer *observer = warp->observer;
  if (!observer) return op->inner(op, warp);
  observer->controlling(observer->state, warp, op);
  op->inner(op, warp);
  if (op->outputs) shadows_carry_among_lanes(op, warp);
}

static void copy_lanes(void *to, const void *from, Width width, Mask lanes) {
  size_t bytes = row_bytes(width) / WARP_THREADS;
  if (width == WIDTH_PREDICATE)
    *(Mask *)to = (*(Mask *)to & ~lanes) | (*(const Mask *)from & lanes);
  else
    FOR_LANES (lane, lanes) memcpy((char *)to + lane * bytes, (const char *)from + lane * bytes, bytes);
}

static bool is_same_collective(const Op *a, const Op *b) {
  return a->inner == b->inner && a->flags == b->flags && a->outputs == b->outputs && a->inputs == b->inputs;
}

// Only shuffles, votes and the like can meet from different places in the code; the rest are `.aligned`.
enum { MOST_GATHERED_SLOTS = 6, GATHERED_BYTES = MOST_GATHERED_SLOTS * 2 * ROW_BYTES };

static bool can_meet(const Path *a, const Path *b) {
  if (b->state != PATH_AT_COLLECTIVE) return false;
  if (a->at == b->at && a->frame == b->frame) return true;
  return is_same_collective(a->at, b->at) && a->at->site->flow != FLOW_MEMORY &&
         a->at->outputs + a->at->inputs <= MOST_GATHERED_SLOTS;
}

// Moves operands between each path's own registers and a frame that all of them share.
static void move_operands(Warp *warp, const Path *parts, size_t count, Frame *shared, bool is_outputs) {
  for (const Path *part = parts; part < parts + count; part++) {
    const Op *op = part->at;
    warp_enter(warp, part);
    for (size_t i = is_outputs ? 0 : op->outputs; i < (size_t)op->outputs + (is_outputs ? 0 : op->inputs);
         i++) {
      void *rows[] = {row(warp, op->slots[i]), shared->registers + i * 2 * ROW_BYTES};
      copy_lanes(rows[!is_outputs], rows[is_outputs], op->site->widths[i], part->lanes);
      if (!warp->observer) continue;
      void *shadows[] = {shadow_row(warp, op->slots[i]), (char *)rows[1] + GATHERED_BYTES};
      copy_lanes(shadows[!is_outputs], shadows[is_outputs], WIDTH_32, part->lanes);
    }
  }
}

static void run_gathered(Warp *warp, const Path *parts, size_t count, Mask lanes) {
  static const Function gathering = {.register_bytes = GATHERED_BYTES};
  static const Slot slots[] = {0, 2 * ROW_BYTES, 4 * ROW_BYTES, 6 * ROW_BYTES, 8 * ROW_BYTES, 10 * ROW_BYTES};
  _Alignas(ROW_ALIGNMENT) char memory[sizeof(Frame) + 2 * (size_t)GATHERED_BYTES] = {0};
  Frame *shared = (Frame *)memory;
  *shared = *parts->frame;
  shared->function = &gathering;
  Op op = *parts->at;
  op.slots = slots;
  move_operands(warp, parts, count, shared, false);
  warp_enter(warp, &(Path){&op, shared, lanes});
  paths_run_collective(&op, warp);
  move_operands(warp, parts, count, shared, true);
}

// The lanes, of the paths that can meet this one, for which all their members are there and ready too.
static Mask ready_lanes(Warp *warp, const Path *path) {
  Mask members[WARP_THREADS], ready = 0, before = 0;
  for (const Path *other = warp->paths; other < warp->paths + warp->path_count; other++) {
    if (!can_meet(path, other)) continue;
    warp_enter(warp, other);
    FOR_LANES (lane, other->lanes) members[lane] = members_of(other->at, warp)[lane] & warp->live;
    ready |= other->lanes;
  }
  while (ready != before) {
    before = ready;
    FOR_LANES (lane, before)
      if (members[lane] & ~before) ready &= ~(1U << lane);
  }
  return ready;
}

static bool resolve_collective(Warp *warp, const Path *path) {
  Mask ready = ready_lanes(warp, path);
  if (!ready) return false;
  Path parts[WARP_THREADS];
  size_t count = 0, kept = 0;
  bool is_one_place = true;
  for (size_t i = 0; i < warp->path_count; i++) {
    Path other = warp->paths[i];
    if (other.lanes & ready) {
      parts[count++] = (Path){other.at, other.frame, other.lanes & ready};
      is_one_place &= other.at == parts->at && other.frame == parts->frame;
    }
    if ((other.lanes &= ~ready)) warp->paths[kept++] = other;
  }
  warp->path_count = kept;
  for (size_t i = 0; i < count; i++) paths_add(warp, (Path){parts[i].at + 1, parts[i].frame, parts[i].lanes});
  if (is_one_place && count) {
    warp_enter(warp, &(Path){parts->at, parts->frame, ready});
    paths_run_collective(parts->at, warp);
  } else if (count) {
    run_gathered(warp, parts, count, ready);
  }
  return true;
}

// A warp arrives as a whole, once all its live lanes are at some instruction for the same barrier.
static void resolve_barrier(Warp *warp) {
  if (warp->barrier != NO_BARRIER || !warp->path_count) return;
  uint32_t number = 0, threads = 0;
  Mask votes = 0;
  for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
    if (path->state != PATH_AT_BARRIER) return;
    warp_enter(warp, path);
    uint32_t own = ((const uint32_t *)input(path->at, warp, 0))[first_lane(path->lanes)] % BARRIERS;
    if (path > warp->paths && own != number) return;
    number = own;
    threads = ((const uint32_t *)input(path->at, warp, 1))[first_lane(path->lanes)];
    if (path->at->inputs > 2) votes |= *(const Mask *)input(path->at, warp, 2) & path->lanes;
  }
  block_arrive(warp, warp->paths->at, number, threads, votes);
}

void paths_resolve_waits(Warp *warp) {
  for (size_t i = 0; i < warp->path_count;)
    i = warp->paths[i].state == PATH_AT_COLLECTIVE && resolve_collective(warp, &warp->paths[i]) ? 0 : i + 1;
  resolve_barrier(warp);
}

void warp_leave_barrier(Warp *warp, const Barrier *barrier) {
  warp->barrier = NO_BARRIER;
  for (Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
    const Op *op = path->at++;
    path->state = PATH_READY;
    if (!op->outputs) continue;
    warp_enter(warp, path);
    if (op->flags == BARRIER_COUNT)
      FOR_LANES (lane, path->lanes) set_output_lane(op, warp, 0, lane, barrier->votes);
    else
      set_predicate(
          op, warp, 0,
          (op->flags == BARRIER_ALL ? barrier->votes == barrier->voters : barrier->votes) ? ALL_LANES : 0);
    if (warp->observer) shadows_clear(op, warp);
  }
}
