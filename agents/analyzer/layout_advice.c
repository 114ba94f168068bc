#include "agents/analyzer/layout_advice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MOST_STRUCT_BYTES = 128 };

static bool is_same_buffer(const SiteTally *a, const SiteTally *b) {
  return a->realm == b->realm && a->variable && b->variable && str_equal(a->variable, b->variable);
}

// How far another site's first request lies from this one's; NO_STEP if their lanes differ.
static int64_t distance_between(const SiteTally *from, const SiteTally *to) {
  const WarpRequest *a = &from->shapes.items->first, *b = &to->shapes.items->first;
  unsigned first = (unsigned)__builtin_ctz(a->lanes), last = 31 - (unsigned)__builtin_clz(a->lanes);
  int64_t distance = (int64_t)(b->offsets[first] - a->offsets[first]);
  return a->lanes == b->lanes && (int64_t)(b->offsets[last] - a->offsets[last]) == distance ? distance
                                                                                            : NO_STEP;
}

static bool has_sibling_within(const Study *study, const SiteTally *site, int64_t most) {
  FOR_EACH (other, study->tally->sites) {
    int64_t distance = is_same_buffer(site, other) ? distance_between(site, other) : NO_STEP;
    if (distance && distance != NO_STEP && llabs(distance) <= most) return true;
  }
  return false;
}

bool takes_neighbours(const Study *study, const SiteTally *site) {
  return site->next_step == site->bytes || has_sibling_within(study, site, site->bytes);
}

// The type of the elements that are `bytes` apart, if they are not the innermost numbers; else NULL.
static const Type *part_of_size(const Type *type, uint64_t bytes) {
  while (type && type->kind == TYPE_ARRAY && type->bytes != bytes) type = type->element;
  return type && type->bytes == bytes ? type : NULL;
}

static bool fits_a_vector(const Study *study, const SiteTally *site, LanePattern pattern) {
  return (pattern.stride == 8 || pattern.stride == 16) && takes_neighbours(study, site);
}

bool strides_over_structs(const Study *study, const AccessUse *use, LanePattern pattern) {
  if (use->realm != REALM_GLOBAL || pattern.layout != LAYOUT_STRIDED || pattern.stride < 0) return false;
  const Type *part = part_of_size(use->type, (uint64_t)pattern.stride);
  if (part && part->kind == TYPE_STRUCT) return true;
  if (!part && fits_a_vector(study, use->worst, pattern)) return false;
  bool loops_over_it = use->worst->next_step > 0 && use->worst->next_step < pattern.stride;
  return pattern.stride <= MOST_STRUCT_BYTES / (part ? 2 : 4) && !loops_over_it &&
         (part || has_sibling_within(study, use->worst, pattern.stride - 1));
}

// With element [i][j] of rows of `pitch` bytes at [j][i].
static double replay_transposed(const SiteTally *site, uint64_t pitch) {
  uint64_t column_bytes = roundup(howmany(site->variable_bytes, pitch) * site->bytes, CACHE_LINE_BYTES);
  double before = 0, after = 0;
  FOR_EACH (shape, site->shapes) {
    WarpRequest request = shape->first;
    for (size_t lane = 0; lane < WARP_THREADS; lane++)
      request.offsets[lane] = request.offsets[lane] % pitch / site->bytes * column_bytes +
                              request.offsets[lane] / pitch * site->bytes;
    before += (double)shape->count * shape->cost.transactions;
    after += (double)shape->count * request_cost(REALM_GLOBAL, site->sharing, &request).transactions;
  }
  return (double)site->transactions * after / before;
}

// The step from one threadIdx.x to the next, if the first request has just one; else NO_STEP.
static int64_t x_step(const SiteTally *site, uint32_t width) {
  const WarpRequest *request = &site->shapes.items->first;
  int64_t step = (request->lanes & 3) == 3 ? (int64_t)(request->offsets[1] - request->offsets[0]) : NO_STEP;
  for (unsigned lane = 2; lane < MIN(width, WARP_THREADS); lane++)
    if (request->lanes >> lane & 1 && step != NO_STEP &&
        request->offsets[lane] != request->offsets[0] + lane * (uint64_t)step)
      return NO_STEP;
  return step;
}

// With the two axes' parts in the index exchanged, and the block's extents too.
static double replay_swapped(const SiteTally *site, const uint32_t block[3]) {
  int64_t step = x_step(site, block[0]);
  if (step == NO_STEP || site->y_step == NO_STEP) return (double)site->transactions;
  WarpRequest request = {UINT32_MAX, site->bytes};
  for (uint64_t lane = 0; lane < WARP_THREADS; lane++)
    request.offsets[lane] = site->shapes.items->first.offsets[0] + lane % block[1] * (uint64_t)site->y_step +
                            lane / block[1] * (uint64_t)step;
  return (double)site->requests * request_cost(REALM_GLOBAL, site->sharing, &request).transactions;
}

static LayoutAdvice try_swapping(const Study *study) {
  const uint32_t *block = study->launch->shape.block;
  LayoutAdvice advice = {.is_for_all = true};
  FOR_EACH (site, study->tally->sites)
    if (site->realm == REALM_GLOBAL)
      advice.sectors_before += study->scale * (double)site->transactions,
          advice.sectors_after += study->scale * replay_swapped(site, block);
  return advice;
}

static LayoutAdvice try_transposing(const Study *study, const SiteTally *worst, uint64_t pitch) {
  LayoutAdvice advice = {0};
  FOR_EACH (site, study->tally->sites)
    if (is_same_buffer(site, worst))
      advice.sectors_before += study->scale * (double)site->transactions,
          advice.sectors_after += study->scale * replay_transposed(site, pitch);
  return advice;
}

static double ideal_sectors(const Study *study) {
  double sectors = 0;
  FOR_EACH (use, study->uses) sectors += use->realm == REALM_GLOBAL ? use->ideal : 0;
  return sectors;
}

static bool helps(LayoutAdvice advice) { return advice.sectors_after < 0.7 * advice.sectors_before; }

static const char *transposed_text(Arena *arena, const Study *study, const AccessUse *use,
                                   LanePattern pattern) {
  const SiteTally *site = use->worst;
  const char *name = use->name;
  uint64_t pitch = (uint64_t)llabs(pattern.stride), columns = pitch / site->bytes,
           rows = howmany(site->variable_bytes, pitch);
  const char *layout = str_printf(arena, "%s[j * %" PRIu64 " + i] in place of %s[i * %" PRIu64 " + j]", name,
                                  rows, name, columns);
  if (fits_a_vector(study, site, pattern))
    return str_printf(arena,
                      "move each thread's %" PRIu64
                      " bytes in one access, through a vector type such as %s; or give neighbouring threads "
                      "neighbouring elements, with %s",
                      pitch, pitch == 8 ? "float2" : "float4", layout);
  if (strides_over_structs(study, use, pattern) || (pitch <= SECTOR_BYTES && !takes_neighbours(study, site)))
    return str_printf(
        arena, "use a struct of arrays, with an array for each member: for member j of item i, %s", layout);
  if (takes_neighbours(study, site))
    return str_printf(
        arena,
        "each thread walks a run of its own. Let a warp share each run, as in `for (j = lane; j < %" PRIu64
        "; j += 32)`, or store it transposed, with %s",
        columns, layout);
  return str_printf(arena,
                    "give neighbouring threads neighbouring elements: make threadIdx.x the last index, or "
                    "store the elements in the order in which they are used, with %s",
                    layout);
}

LayoutAdvice find_layout_advice(Arena *arena, const Study *study, const AccessUse *use) {
  static const LayoutAdvice UNTRIED = {
      "have consecutive threads (threadIdx.x) use consecutive addresses: swap the axes, use a struct of "
      "arrays, or stage through shared memory"};
  const SiteTally *site = use->worst;
  if (!site) return UNTRIED;
  LanePattern pattern = lane_pattern(site);
  if (pattern.layout == LAYOUT_PACKED)
    return (LayoutAdvice){str_printf(
        arena,
        "start each warp at a multiple of 32 bytes: pad the rows of %s, or treat the first %u bytes apart",
        use->name, SECTOR_BYTES - pattern.slip)};
  if (pattern.layout == LAYOUT_RUNS && pattern.stride && pattern.run * site->bytes >= SECTOR_BYTES)
    return (LayoutAdvice){str_printf(arena,
                                     "start each run of %u lanes at a multiple of 32 bytes, by padding the "
                                     "rows of %s; or use blocks that are 32 threads wide",
                                     pattern.run, use->name)};
  if (pattern.layout == LAYOUT_RUNS && pattern.stride && pattern.run == study->launch->shape.block[0])
    return (LayoutAdvice){str_printf(
        arena,
        "a block that is %u threads wide uses only part of each sector: make it 32 wide, and less tall",
        pattern.run)};
  if (pattern.layout == LAYOUT_SCATTERED || !pattern.stride)
    return (LayoutAdvice){"the addresses depend on the data: sort or group the indices so that a warp's are "
                          "neighbours, or give each index a whole sector's worth to move"};
  LayoutAdvice swapped = try_swapping(study),
               transposed = try_transposing(study, site, (uint64_t)llabs(pattern.stride));
  const uint32_t *block = study->launch->shape.block;
  if (site->y_step == site->bytes && helps(swapped) && swapped.sectors_after < 1.25 * ideal_sectors(study)) {
    swapped.text = str_printf(
        arena,
        "swap the axes, so that threadIdx.x picks the column and threadIdx.y the row: %s[y * %" PRId64
        " + x] in place of %s[x * %" PRId64 " + y]%s",
        use->name, pattern.stride / site->bytes, use->name, pattern.stride / site->bytes,
        block[0] != block[1] ? ", with the extents of the block and of the grid exchanged" : "");
    return swapped;
  }
  if (!helps(transposed)) return UNTRIED;
  transposed.text = site->y_step != site->bytes
                        ? transposed_text(arena, study, use, pattern)
                        : str_printf(arena,
                                     "other accesses want the present axes, so go through a shared "
                                     "tile[32][33]: fill it by rows, call __syncthreads(), and take it out "
                                     "by columns, so that threadIdx.x is the last index of %s too",
                                     use->name);
  return transposed;
}
