#include "engine/emulator/inspect/reports.h"

enum {
  MOST_SPOTS = UINT16_MAX,

  MOST_ORIGINS = ORIGIN_BITS >> ORIGIN_SHIFT,
  MOST_MILD_ORIGINS = MOST_ORIGINS / 2, // The rest are kept for unset values.
};

const PtxPlace *place_of_op(const Inspector *inspector, const Op *op) {
  size_t line = (size_t)op->site->instruction->line;
  return &inspector->inspection.places.items[line < inspector->inspection.places.count ? line : 0];
}

// Leaves the functions that are not the user's.
static const Op *users_op(const Inspector *inspector, const Frame **frame, const Op *op) {
  for (; !place_of_op(inspector, op)->line && (*frame)->call; *frame = (*frame)->caller) op = (*frame)->call;
  return op;
}

static Strength strength_of(const Op *op, Deed deed) {
  AccessForm form = {op->flags};
  if (deed == DEED_NONE || deed == DEED_COPY || form.order == ORDER_WEAK) return STRENGTH_PLAIN;
  return form.order == ORDER_VOLATILE ? STRENGTH_VOLATILE
         : form.scope < SCOPE_GPU     ? STRENGTH_BLOCK
                                      : STRENGTH_DEVICE;
}

Spot *spot_at(Inspector *inspector, const Frame *frame, const Op *op, Deed deed) {
  const Frame *outer = frame;
  const Op *users = users_op(inspector, &outer, op);
  int ptx_line = users->site->instruction->line;
  Spot **latest = &site_notes(inspector, op)->spots[deed];
  if (*latest && (*latest)->ptx_line == ptx_line) return *latest;
  Spot *spot = *latest =
      TABLE_GET(&inspector->spots_by_site, (uintptr_t)op->site, (uint64_t)ptx_line << 8 | deed, Spot);
  if (spot->place) return spot;
  inspector->is_overwhelmed |= inspector->spots.count > MOST_SPOTS;
  *spot = (Spot){(uint16_t)MIN(inspector->spots.count, MOST_SPOTS),
                 ptx_line,
                 place_of_op(inspector, users),
                 deed,
                 strength_of(op, deed),
                 op->site->instruction->opcode && strstr(op->site->instruction->opcode, ".cg"),
                 users->site->discards,
                 .depth = MIN(frame->depth + 1, MOST_SPOT_CALLS)};
  for (op = op->site->op; frame; op = frame->call, frame = frame->caller)
    if (frame->depth < MOST_SPOT_CALLS) spot->calls[frame->depth] = op;
  LIST_PUSH(&inspector->arena, &inspector->spots, spot);
  return spot;
}

Spot *spot_of_access(Inspector *inspector, const Warp *warp, const Access *access) {
  static const Deed deeds[] = {
      [ACCESS_READ] = DEED_READ, [ACCESS_WRITE] = DEED_WRITE, [ACCESS_ATOMIC] = DEED_UPDATE};
  bool is_copy = access->kind == ACCESS_WRITE && access->payload == PAYLOAD_COPY;
  return spot_at(inspector, warp->frame, access->op, is_copy ? DEED_COPY : deeds[access->kind]);
}

static void spread_over(uint32_t position[3], const uint32_t extents[3], uint64_t index) {
  for (size_t axis = 0; axis < 3; index /= extents[axis++])
    position[axis] = (uint32_t)(index % extents[axis]);
}

Actor actor_of_record(const Inspector *inspector, uint32_t ordinal, Record record) {
  const BlockRecord *block = &inspector->blocks.items[ordinal];
  const LaunchShape *shape = &inspector->launches.items[block->launch];
  const Spot *spot = inspector->spots.items[record.spot];
  Actor actor = {spot->ptx_line, .launch = block->launch, .deed = spot->deed, .strength = spot->strength};
  spread_over(actor.thread, shape->block, record.thread & THREAD_BITS);
  spread_over(actor.block, shape->grid, block->index);
  return actor;
}

Actor actor_at(const Inspector *inspector, const Warp *warp, unsigned lane, const Spot *spot) {
  Actor actor = actor_of_record(inspector, block_watch(warp->block)->ordinal,
                                (Record){0, spot->index, thread_of(warp, lane)});
  bool is_outside = false; // Of the function that the spot's line is in.
  for (const Frame *frame = warp->frame; frame->call && !actor.caller_ptx_line; frame = frame->caller) {
    int line = frame->call->site->instruction->line;
    is_outside |= frame == warp->frame && place_of_op(inspector, spot->calls[spot->depth - 1])->line;
    if (is_outside && line != spot->ptx_line && place_of_op(inspector, frame->call)->line)
      actor.caller_ptx_line = line;
    is_outside |= line == spot->ptx_line;
  }
  return actor;
}

Datum datum_of_allocation(Inspector *inspector, const Allocation *allocation, int64_t offset,
                          uint64_t bytes) {
  const char *name =
      str_printf(&inspector->arena, "%s", allocation->symbol ? allocation->symbol : allocation->name);
  return (Datum){name, allocation->buffer, -1, DATUM_GLOBAL, offset, bytes, allocation->bytes};
}

Datum datum_of_object(Inspector *inspector, const Block *block, const Object *object, int64_t offset,
                      uint64_t bytes) {
  const PtxSymbol *symbol = object->symbol;
  Datum datum = {str_printf(&inspector->arena, "%s", symbol->name),
                 -1,
                 object->local,
                 symbol->space == SPACE_LOCAL ? DATUM_LOCAL : DATUM_SHARED,
                 offset,
                 bytes,
                 object->bytes};
  if (symbol->is_extern)
    datum.kind = DATUM_DYNAMIC_SHARED, datum.extent = block->warps->executor->launch->shape.shared_bytes;
  return datum;
}

// The object that holds the lane's first byte, or NULL. Several may share the dynamic part.
static const Object *object_visited(const Inspector *inspector, const Visit *visit, unsigned lane,
                                    int64_t *offset) {
  const Image *image = inspector->launch->image;
  const Access *access = visit->access;
  const Object *found = NULL;
  for (size_t i = 1; i < image->objects.count; i++) {
    const Object *object = &image->objects.items[i];
    if (object->symbol->space != visit->space) continue;
    const Frame *frame = visit->warp->frame;
    uint64_t at = visit_offset(visit, lane);
    while (visit->space == SPACE_LOCAL && frame->stack_start > at) frame = frame->caller;
    if (visit->space == SPACE_LOCAL && frame->function->source != object->symbol->owner) continue;
    at += visit->space == SPACE_LOCAL ? -(uint64_t)frame->stack_start : visit->warp->block->shared_start;
    at -= image->addresses[object->symbol->index] + object->offset;
    if (at >= (object->symbol->is_extern ? UINT32_MAX : object->bytes)) continue;
    if (!found || (access_address_shadows(visit->warp, access)[lane] & OBJECT_BITS) == i)
      found = object, *offset = (int64_t)at;
  }
  return found;
}

Datum datum_visited(Inspector *inspector, const Visit *visit, unsigned lane, uint32_t skipped,
                    uint32_t bytes) {
  int64_t offset = (int64_t)visit_offset(visit, lane);
  if (visit->allocation) return datum_of_allocation(inspector, visit->allocation, offset + skipped, bytes);
  const Object *object = object_visited(inspector, visit, lane, &offset);
  if (object) return datum_of_object(inspector, visit->warp->block, object, offset + skipped, bytes);
  return (Datum){NULL, -1, -1, visit->space == SPACE_LOCAL ? DATUM_LOCAL : DATUM_SHARED, offset + skipped,
                 bytes};
}

uint32_t variable_visited(const Inspector *inspector, const Visit *visit, unsigned lane) {
  if (visit->allocation) return FIRST_GLOBAL_OBJECT + (uint32_t)(visit->allocation->start >> WINDOW_SHIFT);
  const Object *object = object_visited(inspector, visit, lane, &(int64_t){0});
  return object ? (uint32_t)(object - inspector->launch->image->objects.items) : 0;
}

Hazard *suspect(Inspector *inspector, HazardKind kind, const Spot *spot, const Spot *other,
                uint64_t variety) {
  uint64_t key = (uint64_t)kind << 32 | (uint64_t)(spot ? spot->index : 0) << 16 | (other ? other->index : 0);
  Suspicion *suspicion = TABLE_GET(&inspector->suspicions_by_kind, key, variety, Suspicion);
  if (suspicion->hazard.count++) return &suspicion->hazard;
  *suspicion = (Suspicion){{kind, 1}, {spot, other}};
  LIST_PUSH(&inspector->arena, &inspector->suspicions, suspicion);
  return &suspicion->hazard;
}

Shadow origin_for(Inspector *inspector, OriginKind kind, Spot *spot, uint32_t variety, Origin **undescribed) {
  // Unrolled code has many instructions for a line, but only a load's own can be said to poll.
  uint64_t where = kind == ORIGIN_VOLATILE ? spot->index : spot->place->line;
  Shadow *shadow = TABLE_GET(&inspector->origins_by_line, (uint64_t)kind << 32 | where, variety, Shadow);
  *undescribed = NULL;
  if (*shadow) return *shadow;
  if (inspector->origins.count > (kind <= ORIGIN_ABSENT_LANE ? MOST_ORIGINS : MOST_MILD_ORIGINS)) {
    inspector->is_overwhelmed |= kind <= ORIGIN_ABSENT_LANE;
    return 0;
  }
  *shadow = (Shadow)inspector->origins.count << ORIGIN_SHIFT;
  LIST_PUSH(&inspector->arena, &inspector->origins, {kind});
  LIST_PUSH(&inspector->arena, &inspector->origin_spots, spot);
  *undescribed = LIST_LAST(inspector->origins);
  return *shadow;
}

// Whether a read races is known only once it has been seen what becomes of its value.
static bool is_excused(const Spot *read, const Spot *write) {
  // An atomic on a byte or a short is made of these two, which leave the rest of their word as they find it.
  if ((read->peeks || read->swaps) && write->bytes < MIN(read->bytes, sizeof(uint32_t))) return true;
  if (read->deed != DEED_READ || write->strength == STRENGTH_PLAIN) return false;
  return read->strength == STRENGTH_PLAIN ? read->peeks : read->polls && write->strength == STRENGTH_VOLATILE;
}

Hazards hazards_found(const Inspector *inspector, Arena *arena) {
  Hazards hazards = {0};
  FOR_EACH (each, inspector->suspicions) {
    const Spot *const *spots = (*each)->spots;
    Hazard hazard = (*each)->hazard;
    if (hazard.kind == HAZARD_RACE && (is_excused(spots[0], spots[1]) || is_excused(spots[1], spots[0])))
      continue;
    LIST_PUSH(arena, &hazards, hazard);
  }
  return hazards;
}
