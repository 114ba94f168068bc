#include "agents/analyzer/bank_advice.h"

#include "agents/analyzer/lanes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { ROW_OF_BANKS = BANKS * BANK_BYTES, MOST_REPLAYED_SHAPES = 2048 };

// A remedy must remove this much of the conflicts.
static const double WORTHWHILE_SHARE = 0.5;

WarpRequest remedied_request(const Remedy *remedy, WarpRequest request) {
  for (size_t lane = 0; lane < WARP_THREADS; lane++) {
    if (!(request.lanes >> lane & 1)) continue;
    uint64_t offset = request.offsets[lane] - remedy->start, row = offset / remedy->pitch;
    request.offsets[lane] =
        remedy->kind == REMEDY_PADDING
            ? offset + row * remedy->unit
            : row * remedy->pitch +
                  (offset % remedy->pitch ^ (row >> remedy->row_shift & remedy->mask) * remedy->unit);
  }
  return request;
}

// Accesses that the assembler merged come apart again if the remedy parts them or spoils their alignment.
static double replay_shape(const Remedy *remedy, const SiteTally *site, const Shape *shape) {
  WarpRequest piece = shape->first;
  piece.bytes = MAX(site->source_bytes, MIN(site->bytes, remedy->unit & -remedy->unit));
  double wavefronts = 0;
  for (uint32_t done = 0; done < site->bytes; done += piece.bytes) {
    WarpRequest moved = remedied_request(remedy, piece);
    wavefronts += request_cost(REALM_SHARED, site->sharing, &moved).transactions;
    for (size_t lane = 0; lane < WARP_THREADS; lane++) piece.offsets[lane] += piece.bytes;
  }
  return wavefronts;
}

// Shapes past the limit, and those that were not recorded, are taken to fare like the rest.
static double replay(const Remedy *remedy, const SharedArray *array, double scale) {
  size_t shapes = 0;
  FOR_EACH (site, array->sites) shapes += (*site)->shapes.count;
  double wavefronts = 0;
  FOR_EACH (each, array->sites) {
    const SiteTally *site = *each;
    double before = 0, after = 0;
    for (size_t i = 0; i < site->shapes.count; i += howmany(shapes, MOST_REPLAYED_SHAPES) | 1) {
      const Shape *shape = &site->shapes.items[i];
      before += (double)shape->count * shape->cost.transactions,
          after += (double)shape->count * replay_shape(remedy, site, shape);
    }
    wavefronts += scale * (double)site->transactions * after / before;
  }
  return wavefronts;
}

// The first of equals wins, so the simplest is tried first.
static void try_remedy(SharedArray *array, Remedy remedy, double scale) {
  Remedy *best = remedy.kind == REMEDY_PADDING ? &array->padding : &array->swizzle;
  if (best->kind && best->wavefronts <= array->ideal) return;
  remedy.start = array->start, remedy.wavefronts = replay(&remedy, array, scale);
  if (remedy.kind == REMEDY_PADDING)
    remedy.added_bytes = howmany(array->end - array->start, remedy.pitch) * remedy.unit;
  if (remedy.wavefronts < (best->kind
                               ? 0.98 * best->wavefronts
                               : array->wavefronts - WORTHWHILE_SHARE * (array->wavefronts - array->ideal)))
    *best = remedy;
}

static void try_pitch(SharedArray *array, uint64_t pitch, uint32_t narrowest, double scale) {
  if (pitch % narrowest || pitch >= array->end - array->start) return;
  for (uint32_t padding = narrowest; padding < MIN(2 * pitch, ROW_OF_BANKS);
       padding += padding < BANK_BYTES ? narrowest : MAX(narrowest, BANK_BYTES))
    try_remedy(array, (Remedy){REMEDY_PADDING, .pitch = pitch, .unit = padding}, scale);
  unsigned row_shift = pitch < ROW_OF_BANKS ? (unsigned)__builtin_ctzl(ROW_OF_BANKS / (pitch & -pitch)) : 0;
  for (uint32_t unit = MAX(narrowest, BANK_BYTES); unit <= SECTOR_BYTES && 2 * unit <= (pitch & -pitch);
       unit *= 2)
    for (unsigned shift = 0; shift <= row_shift + 2; shift++)
      try_remedy(array,
                 (Remedy){REMEDY_SWIZZLE, 0, pitch, unit, shift,
                          (unsigned)(MIN(pitch & -pitch, ROW_OF_BANKS) / unit - 1)},
                 scale);
}

// The type of a row, if it is declared with two extents or more; else NULL.
static const Type *row_type(const SharedArray *array) {
  const Type *row = NULL;
  for (const Type *type = array->use->type;
       type && type->kind == TYPE_ARRAY && type->element->kind == TYPE_ARRAY; type = type->element)
    row = type->element;
  return row;
}

size_t shared_element_bytes(const SharedArray *array) {
  const Type *type = array->use->type;
  return type && type->kind == TYPE_ARRAY ? MAX(1, type_innermost(type, &(size_t){0})->bytes)
                                          : array->worst->source_bytes;
}

static void find_remedies(SharedArray *array, double scale) {
  uint32_t narrowest = (uint32_t)shared_element_bytes(array);
  FOR_EACH (site, array->sites) narrowest = (uint32_t)roundup(narrowest, (*site)->source_bytes);
  LanePattern pattern = lane_pattern(array->worst);
  uint64_t stride = pattern.layout == LAYOUT_SCATTERED ? 0 : (uint64_t)llabs(pattern.stride);
  if (row_type(array)) return try_pitch(array, row_type(array)->bytes, narrowest, scale);
  // A long stride is probably the length of a row.
  bool is_row = stride > SECTOR_BYTES && stride != ROW_OF_BANKS;
  if (is_row) try_pitch(array, stride, narrowest, scale);
  try_pitch(array, ROW_OF_BANKS, narrowest, scale);
}

static bool overlaps(const SharedArray *array, const SiteTally *site) {
  const SiteTally *own = *array->sites.items;
  if (!own->variable || !site->variable ? own->variable != site->variable
                                        : !str_equal(own->variable, site->variable))
    return false;
  const Type *type = array->use->type;
  return (site->variable_bytes && type && type->kind == TYPE_ARRAY) ||
         (site->lowest < array->end && site->highest >= array->start);
}

typedef struct {
  const SiteTally *site;
  const AccessUse *use;
} Member;

static int by_lowest(const void *a, const void *b) {
  uint64_t first = ((const Member *)a)->site->lowest, second = ((const Member *)b)->site->lowest;
  return (first > second) - (first < second);
}

static void add_member(Arena *arena, SharedArrays *arrays, Member member, double scale) {
  const SiteTally *site = member.site;
  SharedArray *array = NULL;
  FOR_EACH (other, *arrays)
    if (overlaps(other, site)) array = other;
  bool is_whole = site->variable_bytes && member.use->type && member.use->type->kind == TYPE_ARRAY;
  if (!array) {
    LIST_PUSH(arena, arrays, {.use = member.use, .worst = site, .start = is_whole ? 0 : site->lowest});
    array = LIST_LAST(*arrays);
  }
  LIST_PUSH(arena, &array->sites, site);
  array->end = is_whole ? site->variable_bytes : MAX(array->end, site->highest + site->bytes);
  array->wavefronts += scale * (double)site->transactions, array->ideal += scale * (double)site->ideal;
  if (site->transactions - site->ideal > array->worst->transactions - array->worst->ideal)
    array->worst = site, array->use = member.use;
}

SharedArrays find_bank_remedies(Arena *arena, const Study *study) {
  LIST(Member) members = {0};
  FOR_EACH (use, study->uses)
    FOR_EACH (site, use->sites)
      if (use->realm == REALM_SHARED && use->verb != VERB_ATOMIC) LIST_PUSH(arena, &members, {*site, use});
  if (members.count) qsort(members.items, members.count, sizeof(Member), by_lowest);
  SharedArrays arrays = {0}, conflicted = {0};
  FOR_EACH (member, members) add_member(arena, &arrays, *member, study->scale);
  FOR_EACH (array, arrays) {
    if (array->worst->transactions == array->worst->ideal) continue;
    find_remedies(array, study->scale);
    LIST_PUSH(arena, &conflicted, *array);
  }
  return conflicted;
}

static const char *padded_declaration(Arena *arena, const SharedArray *array, size_t padding) {
  Text text = {arena};
  text_add(&text, array->use->name);
  for (const Type *type = array->use->type; type->kind == TYPE_ARRAY; type = type->element)
    text_printf(&text, "[%zu]", type->count + (type->element->kind == TYPE_ARRAY ? 0 : padding));
  return text.data;
}

const char *remedy_text(Arena *arena, const SharedArray *array, const Remedy *remedy) {
  const char *name = array->use->name ? array->use->name : "it";
  size_t element = shared_element_bytes(array), row = remedy->pitch / element, unit = remedy->unit / element;
  const char *part =
      array->start ? str_printf(arena, "the part of %s from byte %" PRIu64, name, array->start) : name;
  if (remedy->kind == REMEDY_PADDING && row_type(array))
    return str_printf(arena, "pad its rows: declare it as %s", padded_declaration(arena, array, unit));
  if (remedy->kind == REMEDY_PADDING)
    return str_printf(
        arena,
        "pad %s to rows of %zu elements in place of %zu: wherever it is used, index i becomes i + i / %zu%s",
        part, row + unit, row, row, unit > 1 ? str_printf(arena, " * %zu", unit) : "");
  size_t divisor = (row_type(array) ? 1 : row) << remedy->row_shift;
  const char *index = row_type(array) ? "r" : "i",
             *term = str_printf(arena, "%s%s %% %u%s", index,
                                divisor > 1 ? str_printf(arena, " / %zu", divisor) : "", remedy->mask + 1,
                                unit > 1 ? str_printf(arena, " * %zu", unit) : "");
  return row_type(array)
             ? str_printf(arena, "swizzle it: wherever it is used, %s[r][c] becomes %s[r][c ^ (%s)]", name,
                          name, term)
             : str_printf(arena, "swizzle %s: wherever it is used, index i becomes i ^ (%s)", part, term);
}
