// Unset values: their way through memory, where they come from, and the uses that make them matter.
#include "engine/emulator/inspect/checkers.h"
#include "engine/emulator/inspect/watches.h"

enum { WORD_BYTES = 4, LINES_IN_SQUARE = 8, WORDS_IN_LINE = 4 };

static bool lacks_origin(Shadow shadow) { return shadow & UNSET_BITS && !(shadow & ORIGIN_BITS); }

// CUB's exclusive sums are its inclusive ones less the input, which may be a tile's unset tail.
bool values_cancel(void *state, const Op *op) { return !place_of_op(state, op)->is_own; }

Shadow values_use_unset(void *state, const Warp *warp, const Op *op, unsigned lane) {
  Spot *spot = spot_at(state, warp->frame, op, DEED_NONE);
  Origin *origin;
  Shadow shadow = origin_for(state, ORIGIN_UNSET, spot, 0, &origin);
  if (origin) origin->actor = actor_at(state, warp, lane, spot);
  return shadow;
}

Shadow values_read_absent(void *state, const Warp *warp, const Op *op, unsigned lane, unsigned from) {
  Inspector *inspector = state;
  Spot *spot = spot_at(inspector, warp->frame, op, DEED_NONE);
  Origin *origin;
  Shadow shadow = origin_for(inspector, ORIGIN_ABSENT_LANE, spot, 0, &origin);
  if (!origin) return shadow;
  origin->actor = actor_at(inspector, warp, lane, spot), origin->lane = from;
  origin->absence = thread_of(warp, from) >= volume_of(inspector->launch->shape.block) ? ABSENT_NEVER_WAS
                    : warp->live >> from & 1                                           ? ABSENT_UNNAMED
                                                                                       : ABSENT_EXITED;
  return shadow;
}

Shadow values_not_finite(void *state, const Warp *warp, const Op *op, unsigned lane, bool is_nan,
                         Shadow before) {
  Inspector *inspector = state;
  const Origin earlier = inspector->origins.items[shadow_origin(before)];
  OriginKind kind = is_nan ? ORIGIN_NAN : ORIGIN_INFINITY;
  if (earlier.kind == kind) return before & ORIGIN_BITS;
  Spot *spot = spot_at(inspector, warp->frame, op, DEED_NONE);
  Origin *origin;
  Shadow shadow =
      origin_for(inspector, kind, spot, earlier.kind == ORIGIN_INFINITY ? shadow_origin(before) : 0, &origin);
  if (!origin) return shadow;
  origin->actor = actor_at(inspector, warp, lane, spot);
  if (earlier.kind == ORIGIN_INFINITY) origin->earlier_ptx_line = earlier.actor.ptx_line;
  return shadow;
}

void values_sink(Inspector *inspector, const Warp *warp, unsigned lane, Spot *spot, Shadow shadow,
                 Sink sink) {
  if (lacks_origin(shadow)) shadow |= values_use_unset(inspector, warp, spot->calls[spot->depth - 1], lane);
  Hazard *hazard = suspect(inspector, HAZARD_TAINT, spot, NULL, shadow_origin(shadow));
  if (!is_first(hazard)) return;
  hazard->actor = actor_at(inspector, warp, lane, spot);
  hazard->origin = inspector->origins.items[shadow_origin(shadow)], hazard->sink = sink;
}

static Shadow unset_in(Shadow shadow, uint32_t bytes) { return shadow & ((1U << bytes) - 1) << UNSET_SHIFT; }

Mask values_check_addresses(Inspector *inspector, const Warp *warp, const Access *access) {
  const Shadow *shadows = access_address_shadows(warp, access);
  Shadow any = 0;
  for (size_t lane = 0; lane < WARP_THREADS; lane++) any |= shadows[lane];
  Mask unset = 0;
  FOR_LANES (lane, any & UNSET_BITS ? access->lanes : 0) {
    if (!unset_in(shadows[lane], access->is_narrow ? 4 : 8)) continue;
    unset |= 1U << lane;
    // A library's table lookup only passes the value on.
    if (access->kind == ACCESS_READ && !place_of_op(inspector, access->op)->line && warp->frame->call)
      values_give(inspector, warp, access, 1U << lane, UNSET_BITS | (shadows[lane] & ORIGIN_BITS));
    else
      values_sink(inspector, warp, lane, spot_of_access(inspector, warp, access), shadows[lane],
                  SINK_ADDRESS),
          values_give(inspector, warp, access, 1U << lane, 0);
  }
  return unset;
}

// The shadow of one word of what a lane moves, for the payloads that have words.
static Shadow *payload_word(Inspector *inspector, const Warp *warp, const Access *access, unsigned lane,
                            unsigned word) {
  if (access->payload == PAYLOAD_COPY) return &inspector->copied[lane][word];
  Slot square = access->op->slots[(access->kind == ACCESS_WRITE) + lane / LINES_IN_SQUARE];
  return &shadow_row(warp, square)[lane % LINES_IN_SQUARE * WORDS_IN_LINE + word];
}

void values_give(Inspector *inspector, const Warp *warp, const Access *access, Mask lanes, Shadow shadow) {
  if (access->kind == ACCESS_WRITE || access->payload == PAYLOAD_NONE) return;
  for (size_t i = 0; i < (access->payload ? access->bytes / WORD_BYTES : access->op->outputs); i++) {
    if (access->payload) {
      FOR_LANES (lane, lanes) *payload_word(inspector, warp, access, lane, (unsigned)i) = shadow;
      continue;
    }
    Shadow *row = shadow_row(warp, access->op->slots[i]);
    if (lanes == ALL_LANES)
      for (size_t lane = 0; lane < WARP_THREADS; lane++) row[lane] = shadow;
    else
      FOR_LANES (lane, lanes) row[lane] = shadow;
  }
}

static inline Shadow read_word(const Visit *visit, unsigned lane, uint64_t offset) {
  return visit->watch ? watch_shadow(visit->watch, offset)
                      : *stack_shadow(visit->warp, lane, (uint32_t)offset);
}

static inline void write_word(const Visit *visit, unsigned lane, uint64_t offset, Shadow shadow) {
  Watch *watch = visit->watch;
  if (!watch)
    *stack_shadow(visit->warp, lane, (uint32_t)offset) = shadow;
  else if (watch->shadows)
    watch->shadows[offset / WORD_BYTES] = shadow ^ watch->fresh;
  else if (shadow != watch->fresh)
    watch_shadows(watch)[offset / WORD_BYTES] = shadow ^ watch->fresh;
}

static Shadow blame_load(Inspector *inspector, const Visit *visit, unsigned lane, uint32_t skipped,
                         uint32_t bytes, Shadow shadow) {
  const Allocation *allocation = visit->allocation;
  if (allocation && memory_is_unknown(allocation, visit_offset(visit, lane) + skipped, bytes)) return 0;
  Spot *spot = spot_of_access(inspector, visit->warp, visit->access);
  Origin *origin;
  shadow |= origin_for(inspector, ORIGIN_UNSET, spot, variable_visited(inspector, visit, lane) + 1, &origin);
  if (!origin) return shadow;
  uint32_t set_bytes = first_lane(shadow >> UNSET_SHIFT);
  origin->actor = actor_at(inspector, visit->warp, lane, spot);
  origin->datum = datum_visited(inspector, visit, lane, skipped + set_bytes, bytes - set_bytes);
  return shadow;
}

static inline Shadow load(Inspector *inspector, const Visit *visit, unsigned lane, uint32_t skipped,
                          uint32_t bytes) {
  uint64_t offset = visit_offset(visit, lane) + skipped;
  Shadow shadow = read_word(visit, lane, offset);
  if (bytes > WORD_BYTES) shadow = shadow_of_words(shadow, read_word(visit, lane, offset + WORD_BYTES));
  if (bytes < WORD_BYTES) {
    Shadow unset = unset_in((shadow & UNSET_WORD) >> offset % WORD_BYTES, bytes);
    shadow = unset || !(shadow & UNSET_WORD) ? unset | (shadow & ORIGIN_BITS) : 0;
  }
  return lacks_origin(shadow) ? blame_load(inspector, visit, lane, skipped, bytes, shadow) : shadow;
}

static inline void store(Inspector *inspector, const Visit *visit, unsigned lane, uint32_t skipped,
                         uint32_t bytes, Shadow shadow) {
  uint64_t offset = visit_offset(visit, lane) + skipped;
  if (shadow & UNSET_BITS && !unset_in(shadow, bytes)) shadow &= OBJECT_BITS;
  if (visit->watch && lacks_origin(shadow))
    shadow |= values_use_unset(inspector, visit->warp, visit->access->op, lane);
  if (bytes > WORD_BYTES) write_word(visit, lane, offset + WORD_BYTES, shadow_word(shadow, 1));
  if (bytes >= WORD_BYTES) return write_word(visit, lane, offset, shadow_word(shadow, 0));
  Shadow old = read_word(visit, lane, offset), own = unset_in(shadow, bytes) << offset % WORD_BYTES;
  Shadow others = old & UNSET_WORD & ~(unset_in(UNSET_BITS, bytes) << offset % WORD_BYTES);
  // A word has one origin, and an unset byte's comes first.
  Shadow origin = own ? shadow : others ? old : shadow & ORIGIN_BITS || old & UNSET_WORD ? shadow : old;
  write_word(visit, lane, offset, own | others | (origin & ORIGIN_BITS));
}

// The common case: whole words of global or shared memory, all of them set or with their origin known.
static bool load_words(const Visit *visit, Shadow *row, uint32_t skipped) {
  const Watch *watch = visit->watch;
  if (!watch || !watch->shadows || visit->lanes != ALL_LANES) return false;
  const Shadow *words = watch->shadows + (visit->bias + skipped) / WORD_BYTES, fresh = watch->fresh;
  Shadow loaded[WARP_THREADS], any = 0, first = words[*visit->offsets / WORD_BYTES] ^ fresh;
  if (visit->pattern == PATTERN_SAME)
    for (size_t lane = 0; lane < WARP_THREADS; lane++) loaded[lane] = first;
  else if (visit->pattern == PATTERN_CONSECUTIVE && visit->access->bytes == WORD_BYTES)
    for (size_t lane = 0, at = *visit->offsets / WORD_BYTES; lane < WARP_THREADS; lane++)
      loaded[lane] = words[at + lane] ^ fresh;
  else
    for (size_t lane = 0; lane < WARP_THREADS; lane++)
      loaded[lane] = words[visit->offsets[lane] / WORD_BYTES] ^ fresh;
  for (size_t lane = 0; lane < WARP_THREADS; lane++) any |= loaded[lane];
  return !(any & UNSET_BITS) && memcpy(row, loaded, sizeof loaded);
}

static void load_registers(Inspector *inspector, const Visit *visit) {
  const Op *op = visit->access->op;
  uint32_t bytes = element_bytes(visit->access);
  for (uint32_t i = 0; i < op->outputs; i++) {
    Shadow *row = shadow_row(visit->warp, op->slots[i]);
    if (bytes != WORD_BYTES || !load_words(visit, row, i * bytes))
      FOR_LANES (lane, visit->lanes) row[lane] = load(inspector, visit, lane, i * bytes, bytes);
  }
}

static void store_registers(Inspector *inspector, const Visit *visit) {
  const Op *op = visit->access->op;
  uint32_t bytes = element_bytes(visit->access);
  for (uint32_t i = 0; i + 1 < op->inputs; i++) {
    const Shadow *row = input_shadows(op, visit->warp, 1 + i);
    FOR_LANES (lane, visit->lanes) store(inspector, visit, lane, i * bytes, bytes, row[lane]);
  }
}

// An exchange is a load and a store. The others work with what they find and what they are given.
static void update(Inspector *inspector, const Visit *visit) {
  const Access *access = visit->access;
  const Op *op = access->op;
  AccessForm form = {op->flags};
  uint32_t bytes = bits_in(form.type) / 8, count = access->bytes / bytes;
  Spot *spot = spot_of_access(inspector, visit->warp, access);
  FOR_LANES (lane, visit->lanes) {
    Shadow given = 0;
    for (size_t i = 1; i < op->inputs; i++) {
      Shadow shadow = input_shadows(op, visit->warp, i)[lane];
      if (unset_in(shadow, bytes)) values_sink(inspector, visit->warp, lane, spot, shadow, SINK_OPERAND);
      if (!(shadow & UNSET_BITS)) given = MAX(given, shadow & ORIGIN_BITS);
    }
    for (uint32_t i = 0; i < count; i++) {
      Shadow found = load(inspector, visit, lane, i * bytes, bytes);
      if (found & UNSET_BITS && form.action != ACTION_EXCHANGE)
        values_sink(inspector, visit->warp, lane, spot, found, SINK_TARGET), found = 0;
      store(inspector, visit, lane, i * bytes, bytes,
            found & UNSET_BITS || !found ? given : found & ORIGIN_BITS);
      if (op->outputs) shadow_row(visit->warp, op->slots[i])[lane] = found & ~OBJECT_BITS;
    }
  }
}

// A pointer among the kernel's arguments belongs to its buffer.
static void load_constants(Inspector *inspector, const Visit *visit) {
  const Access *access = visit->access;
  values_give(inspector, visit->warp, access, visit->lanes, 0);
  if (access->payload || access->bytes != sizeof(Address) || access->op->outputs != 1) return;
  FOR_LANES (lane, visit->lanes) {
    Address pointer;
    memcpy(&pointer, visit->memory + visit_offset(visit, lane), sizeof pointer);
    uint64_t object = FIRST_GLOBAL_OBJECT + (pointer >> WINDOW_SHIFT);
    if (memory_near(pointer) && object < MIXED_OBJECTS)
      shadow_row(visit->warp, *access->op->slots)[lane] = (Shadow)object;
  }
}

// Follows a volatile load of shared memory, to learn whether it polls.
static void mark_volatile(Inspector *inspector, const Visit *visit) {
  const Op *op = visit->access->op;
  Shadow mark = origin_for(inspector, ORIGIN_VOLATILE, spot_of_access(inspector, visit->warp, visit->access),
                           0, &(Origin *){0});
  for (size_t i = 0; i < op->outputs; i++) {
    Shadow *row = shadow_row(visit->warp, op->slots[i]);
    FOR_LANES (lane, visit->lanes)
      if (!(row[lane] & UNSET_BITS) &&
          (!shadow_origin(row[lane]) ||
           inspector->origins.items[shadow_origin(row[lane])].kind == ORIGIN_VOLATILE))
        row[lane] = (row[lane] & OBJECT_BITS) | mark;
  }
}

static void move_words(Inspector *inspector, const Visit *visit) {
  const Access *access = visit->access;
  FOR_LANES (lane, visit->lanes) {
    for (unsigned word = 0; word < access->bytes / WORD_BYTES; word++) {
      Shadow *shadow = payload_word(inspector, visit->warp, access, lane, word);
      if (access->kind == ACCESS_READ) *shadow = load(inspector, visit, lane, word * WORD_BYTES, WORD_BYTES);
      if (access->kind == ACCESS_WRITE) store(inspector, visit, lane, word * WORD_BYTES, WORD_BYTES, *shadow);
      // A copy that is cut short reads its bytes some other way, and counts as set.
      if (access->kind == ACCESS_WRITE && access->payload == PAYLOAD_COPY) *shadow = 0;
    }
  }
}

void values_move(Inspector *inspector, const Visit *visit) {
  const Access *access = visit->access;
  const Watch *watch = visit->watch;
  if (access->payload == PAYLOAD_NONE) return;
  if (visit->allocation && !watch) return load_constants(inspector, visit);
  if (access->kind == ACCESS_ATOMIC) return update(inspector, visit);
  if (access->kind == ACCESS_READ && watch && !watch->shadows && !watch->fresh)
    return values_give(inspector, visit->warp, access, visit->lanes, 0);
  if (access->payload) return move_words(inspector, visit);
  if (access->kind == ACCESS_WRITE) return store_registers(inspector, visit);
  load_registers(inspector, visit);
  if (visit->space == SPACE_SHARED && ((AccessForm){access->op->flags}).order == ORDER_VOLATILE)
    mark_volatile(inspector, visit);
}
