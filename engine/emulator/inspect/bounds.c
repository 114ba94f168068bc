// Accesses outside their variable, and misaligned ones. They are refused, so that the run can go on unharmed.
#include "engine/emulator/heap.h"
#include "engine/emulator/inspect/checkers.h"

// Where an object lies, counted as its space's addresses are.
typedef struct {
  int64_t start;
  uint64_t bytes;
  bool is_gone; // Its function has returned.
} Bounds;

// Of the frames that the object may be in, it takes the one that the address is, else the innermost.
static Bounds bounds_of(const Inspector *inspector, const Warp *warp, const Object *object, int64_t address) {
  const PtxSymbol *symbol = object->symbol;
  int64_t start = (int64_t)inspector->launch->image->addresses[symbol->index] + object->offset;
  if (symbol->space == SPACE_SHARED)
    return (Bounds){start, symbol->is_extern ? inspector->launch->shape.shared_bytes : object->bytes};
  Bounds bounds = {.is_gone = true};
  for (const Frame *frame = warp->frame; frame; frame = frame->caller)
    if (frame->function->source == symbol->owner &&
        (bounds.is_gone || (uint64_t)(address - start - frame->stack_start) < object->bytes))
      bounds = (Bounds){start + frame->stack_start, object->bytes};
  return bounds;
}

static const Object *object_named(const Inspector *inspector, Shadow shadow, Space space) {
  const Image *image = inspector->launch->image;
  size_t index = shadow & OBJECT_BITS;
  return index && index < image->objects.count && image->objects.items[index].symbol->space == space
             ? &image->objects.items[index]
             : NULL;
}

static bool is_inside(Bounds bounds, int64_t address, uint32_t bytes) {
  return address >= bounds.start && (uint64_t)(address - bounds.start) + bytes <= bounds.bytes;
}

// Returns the hazard, for its datum to be filled in, if it is the first.
static Hazard *report(Inspector *inspector, const Visit *visit, unsigned lane, HazardKind kind,
                      uint64_t variable, int64_t offset) {
  Spot *spot = spot_of_access(inspector, visit->warp, visit->access);
  Hazard *hazard = suspect(inspector, kind, spot, NULL, variable);
  hazard->highest = is_first(hazard) ? offset : MAX(hazard->highest, offset);
  if (!is_first(hazard)) return NULL;
  hazard->actor = actor_at(inspector, visit->warp, lane, spot);
  return hazard;
}

static bool check_object(Inspector *inspector, const Visit *visit, unsigned lane, const Object *object,
                         int64_t address) {
  Bounds bounds = bounds_of(inspector, visit->warp, object, address);
  if (is_inside(bounds, address, visit->access->bytes)) return true;
  Hazard *hazard = report(inspector, visit, lane, HAZARD_STRAY, (uintptr_t)object, address - bounds.start);
  if (!hazard) return false;
  hazard->datum =
      datum_of_object(inspector, visit->warp->block, object, address - bounds.start, visit->access->bytes);
  if (bounds.is_gone) hazard->datum.kind = DATUM_GONE;
  return false;
}

static Mask check_heap(Inspector *inspector, const Visit *visit) {
  Mask refused = 0;
  HeapPiece piece;
  FOR_LANES (lane, visit->allocation->kind == MEMORY_HEAP ? visit->lanes : 0) {
    if (!heap_find_piece(visit->allocation, visit_offset(visit, lane), &piece)) break;
    int64_t offset = (int64_t)visit_offset(visit, lane) - piece.offset;
    if (!piece.is_freed && offset + visit->access->bytes <= piece.bytes) continue;
    refused |= 1U << lane;
    Hazard *hazard = report(inspector, visit, lane, HAZARD_STRAY, piece.is_freed, offset);
    if (hazard)
      hazard->datum =
          (Datum){"a piece from malloc", -1,         -1, piece.is_freed ? DATUM_FREED : DATUM_GLOBAL, offset,
                  visit->access->bytes,  piece.bytes};
  }
  return refused;
}

Mask bounds_check_objects(Inspector *inspector, const Visit *visit) {
  if (visit->allocation) return check_heap(inspector, visit);
  const Shadow *shadows = access_address_shadows(visit->warp, visit->access);
  uint32_t first = first_lane(visit->lanes),
           shift = visit->space == SPACE_SHARED ? visit->warp->block->shared_start : 0;
  const Object *object = object_named(inspector, shadows[first], visit->space);
  Bounds bounds = object ? bounds_of(inspector, visit->warp, object, visit->offsets[first] + shift)
                         : (Bounds){0, UINT32_MAX};
  uint32_t start = (uint32_t)bounds.start - (object ? shift : 0),
           last = (uint32_t)bounds.bytes - visit->access->bytes;
  uint32_t doubtful = bounds.bytes < visit->access->bytes;
  if (visit->lanes == ALL_LANES)
    for (size_t lane = 0; lane < WARP_THREADS; lane++)
      doubtful |= (shadows[lane] != shadows[first]) | (visit->offsets[lane] - start > last);
  else
    FOR_LANES (lane, visit->lanes)
      doubtful |= (shadows[lane] != shadows[first]) | (visit->offsets[lane] - start > last);
  Mask refused = 0;
  FOR_LANES (lane, doubtful ? visit->lanes : 0) {
    object = object_named(inspector, shadows[lane], visit->space);
    refused |= (Mask)(object && !check_object(inspector, visit, lane, object, visit->offsets[lane] + shift))
               << lane;
  }
  return refused;
}

// Where the address is in no buffer's window, a 32-bit index has probably wrapped, and the pointer tells
// whose.
static const Allocation *intended_allocation(Address address, Shadow shadow) {
  const Allocation *near = memory_near(address);
  size_t object = shadow & OBJECT_BITS;
  const Allocation *named = object >= FIRST_GLOBAL_OBJECT && object != MIXED_OBJECTS
                                ? memory_windows[object - FIRST_GLOBAL_OBJECT]
                                : NULL;
  if (near && near->is_readable && (!named || address - near->start < near->bytes)) return near;
  return named && named->is_readable ? named : NULL;
}

static void report_stray(Inspector *inspector, const Visit *visit, unsigned lane, const Stretch *stretch,
                         Address address) {
  const Access *access = visit->access;
  bool is_global = stretch->space != SPACE_SHARED && stretch->space != SPACE_LOCAL;
  const Allocation *allocation =
      is_global ? intended_allocation(address, access_address_shadows(visit->warp, access)[lane]) : NULL;
  int64_t offset = (int64_t)(address - (allocation ? allocation->start : is_global ? 0 : stretch->start));
  Hazard *hazard =
      report(inspector, visit, lane, HAZARD_STRAY, allocation ? allocation->start : stretch->space, offset);
  if (!hazard) return;
  if (allocation)
    hazard->datum = datum_of_allocation(inspector, allocation, offset, access->bytes);
  else
    hazard->datum = (Datum){NULL,
                            -1,
                            -1,
                            is_global                        ? DATUM_NONE
                            : stretch->space == SPACE_SHARED ? DATUM_SHARED
                                                             : DATUM_LOCAL,
                            offset,
                            access->bytes,
                            stretch->bytes};
}

bool bounds_check_lane(Inspector *inspector, Visit *visit, unsigned lane) {
  const Access *access = visit->access;
  Address address = access_address(access, lane);
  if (access->space == SPACE_SHARED || access->space == SPACE_LOCAL)
    address = (Address)(int64_t)(int32_t)address;
  Stretch stretch = stretch_near(visit->warp, access->space, access->kind, address);
  uint64_t offset = address - stretch.start;
  const Object *object =
      object_named(inspector, access_address_shadows(visit->warp, access)[lane], stretch.space);
  uint32_t shift = stretch.space == SPACE_SHARED ? visit->warp->block->shared_start : 0;
  if (object && !check_object(inspector, visit, lane, object, (int64_t)offset + shift)) return false;
  if (offset >= stretch.bytes || offset + access->bytes > stretch.bytes)
    return report_stray(inspector, visit, lane, &stretch, address), false;
  visit->space = stretch.space, visit->allocation = stretch.allocation, visit->memory = stretch.base,
  visit->bias = offset;
  if (!(offset % access->bytes)) return !visit->allocation || !check_heap(inspector, visit);
  Hazard *hazard =
      report(inspector, visit, lane, HAZARD_MISALIGNED, variable_visited(inspector, visit, lane), 0);
  if (hazard) hazard->datum = datum_visited(inspector, visit, lane, 0, access->bytes);
  return false;
}
