#include "agents/analyzer/lanes.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

static const Shape *telling_shape(const SiteTally *site) {
  const Shape *best = site->shapes.items;
  assert(best);
  FOR_EACH (shape, site->shapes) {
    uint64_t waste = shape->count * (shape->cost.transactions - shape->cost.ideal),
             most = best->count * (best->cost.transactions - best->cost.ideal);
    if (waste > most || (waste == most && shape->count * shape->cost.bytes > best->count * best->cost.bytes))
      best = shape;
  }
  return best;
}

// The step between neighbouring lanes that occurs most, with how often. Steps up to `ignored` are left out.
static int64_t commonest_step(const int64_t *steps, size_t count, int64_t ignored, size_t *most) {
  int64_t commonest = 0;
  *most = 0;
  for (size_t i = 0; i < count; i++) {
    size_t alike = 0;
    for (size_t j = 0; llabs(steps[i]) > ignored && j < count; j++) alike += steps[j] == steps[i];
    if (alike > *most) *most = alike, commonest = steps[i];
  }
  return commonest;
}

LanePattern lane_pattern(const SiteTally *site) {
  LanePattern pattern = {.shape = telling_shape(site), .run = 1};
  const WarpRequest *request = &pattern.shape->first;
  int64_t steps[WARP_THREADS], bytes = request->bytes;
  size_t count = 0, near = 0, most;
  uint64_t lowest = UINT64_MAX, highest = 0, last = 0;
  for (unsigned lane = 0; lane < WARP_THREADS; lane++) {
    if (!(request->lanes >> lane & 1)) continue;
    uint64_t offset = request->offsets[lane];
    if (lowest != UINT64_MAX) near += llabs(steps[count++] = (int64_t)(offset - last)) <= bytes;
    lowest = MIN(lowest, offset), highest = MAX(highest, offset), last = offset;
  }
  pattern.slip = (unsigned)(lowest % SECTOR_BYTES);
  pattern.stride = commonest_step(steps, count, bytes, &most);
  if (lowest == highest) return pattern.layout = count ? LAYOUT_SAME : LAYOUT_ONE_LANE, pattern;
  if (site->realm == REALM_LOCAL) return pattern.layout = LAYOUT_SCATTERED, pattern;
  if (highest - lowest < pattern.shape->cost.bytes) return pattern.layout = LAYOUT_PACKED, pattern;
  pattern.run = (unsigned)howmany(count + 1, count - near + 1);
  pattern.layout = 4 * most >= 3 * count ? LAYOUT_STRIDED
                   : 2 * near >= count   ? LAYOUT_RUNS
                                         : LAYOUT_SCATTERED;
  if (pattern.layout == LAYOUT_RUNS && 4 * most < 3 * (count - near)) pattern.stride = 0;
  for (size_t i = 0; pattern.layout == LAYOUT_RUNS && pattern.stride && i < count && llabs(steps[i]) <= bytes;
       i++)
    pattern.stride += steps[i];
  return pattern;
}

static const char *layout_text(Arena *arena, const SiteTally *site, LanePattern pattern, bool is_struct) {
  const RequestCost *cost = &pattern.shape->cost;
  bool has_slip = site->realm == REALM_GLOBAL && pattern.slip && cost->transactions > cost->ideal;
  switch (pattern.layout) {
  case LAYOUT_ONE_LANE: return "one lane";
  case LAYOUT_SAME:
    return site->realm == REALM_LOCAL ? "one index in all lanes"
           : site->verb == VERB_LOAD  ? "broadcast"
                                      : "one address";
  case LAYOUT_PACKED:
    return has_slip ? str_printf(arena, "consecutive, at an offset of %u bytes from alignment", pattern.slip)
           : cost->queue > 1 ? "consecutive, with broadcast"
                             : "consecutive";
  case LAYOUT_STRIDED:
    return str_printf(arena, "%sa stride of %" PRId64 " bytes", is_struct ? "array of structs, with " : "",
                      pattern.stride);
  case LAYOUT_RUNS: {
    const char *runs =
        str_printf(arena, cost->queue >= pattern.run ? "broadcast to groups of %u lanes" : "runs of %u lanes",
                   pattern.run);
    return pattern.stride ? str_printf(arena, "%s, with a stride of %" PRId64 " bytes", runs, pattern.stride)
                          : str_printf(arena, "%s, scattered", runs);
  }
  default: return site->realm == REALM_LOCAL ? "the index differs between lanes" : "scattered";
  }
}

const char *lane_pattern_text(Arena *arena, const SiteTally *site, LanePattern pattern, bool is_struct) {
  const RequestCost *cost = &pattern.shape->cost;
  Text text = {arena};
  text_add(&text, layout_text(arena, site, pattern, is_struct));
  if (site->realm == REALM_SHARED && cost->transactions > cost->ideal)
    text_printf(&text, "; %u-way conflict", howmany(cost->transactions, cost->ideal));
  if (site->bytes > site->source_bytes) text_printf(&text, "; merged into %u bytes a lane", site->bytes);
  return text.data;
}
