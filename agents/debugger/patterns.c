#include "agents/debugger/patterns.h"

#include "engine/base/bits.h"

#include <inttypes.h>

typedef struct {
  uint64_t first, end;
} Run;

typedef LIST(Run) Runs;

// `bits` has one for each index.
static Runs runs_of(Arena *arena, const uint8_t *bits, uint64_t count) {
  Runs runs = {0};
  for (uint64_t i = 0; i < count; i++) {
    if (!isset(bits, i)) continue;
    if (!runs.count || LIST_LAST(runs)->end != i) LIST_PUSH(arena, &runs, {i});
    LIST_LAST(runs)->end = i + 1;
  }
  return runs;
}

static const char *run_text(Arena *arena, Run run) {
  return run.end - run.first == 1 ? str_printf(arena, "%" PRIu64, run.first)
                                  : str_printf(arena, "%" PRIu64 " to %" PRIu64, run.first, run.end - 1);
}

static bool is_in_period(uint64_t index, uint64_t period, const uint8_t *residues) {
  return isset(residues, index % period);
}

// The shortest period, of the runs' own, at which the set leaves a part of each out and fills most of the
// rest.
static const char *periodic_text(Arena *arena, Runs runs, uint64_t count, const uint8_t *bits) {
  enum { FEWEST_REPEATS = 3, PERIODS_TRIED = 4 };
  for (size_t i = 1; i + 1 < runs.count && i <= PERIODS_TRIED && runs.count >= FEWEST_REPEATS; i++) {
    uint64_t period = runs.items[i + 1].first - runs.items[1].first, wrong = 0, places = 0;
    uint8_t *residues = arena_alloc(arena, period / 8 + 1);
    for (uint64_t at = 0; at < count; at++)
      if (isset(bits, at)) bit_set(residues, at % period), wrong++;
    for (uint64_t at = 0; at < count; at++) places += is_in_period(at, period, residues);
    Runs parts = runs_of(arena, residues, period);
    if (!parts.count || parts.count > 2 || places == count || 4 * wrong < 3 * places ||
        count < (FEWEST_REPEATS - 1) * period)
      continue;
    return str_printf(arena, "%s%s%s modulo %" PRIu64, run_text(arena, *parts.items),
                      parts.count > 1 ? " or " : "", parts.count > 1 ? run_text(arena, parts.items[1]) : "",
                      period);
  }
  return NULL;
}

// What the indices that have a bit have in common; "" if that is all of them.
static const char *indices_text(Arena *arena, const uint8_t *bits, uint64_t count) {
  Runs runs = runs_of(arena, bits, count);
  if (!runs.count || runs.count > 2) return periodic_text(arena, runs, count, bits);
  Run first = *runs.items, last = *LIST_LAST(runs);
  const char *edge = !first.first && last.end == count ? " (both edges)"
                     : last.end == count               ? " (the tail)"
                     : !first.first                    ? " (the start)"
                                                       : "";
  if (runs.count == 2)
    return str_printf(arena, "%s or %s%s", run_text(arena, first), run_text(arena, last),
                      !first.first && last.end == count ? edge : "");
  return first.end - first.first == count ? "" : str_printf(arena, "%s%s", run_text(arena, first), edge);
}

// For each dimension: the indices at which the whole slice is in the set, and those at which any of it is.
typedef struct {
  uint8_t *whole[MOST_RANK], *any[MOST_RANK];
} Slices;

static uint64_t index_in(const BufferShape *shape, uint64_t element, size_t dimension) {
  for (size_t inner = shape->rank - 1; inner > dimension; inner--) element /= shape->extents[inner];
  return element % shape->extents[dimension];
}

static Slices slices_of(Arena *arena, const BufferShape *shape, const uint8_t *elements) {
  Slices slices = {0};
  for (size_t dimension = 0; dimension < shape->rank; dimension++) {
    size_t bytes = shape->extents[dimension] / 8 + 1;
    slices.any[dimension] = arena_alloc(arena, bytes),
    slices.whole[dimension] = memset(arena_alloc(arena, bytes), 0xff, bytes);
    for (uint64_t i = 0; i < shape->count; i++) {
      uint64_t index = index_in(shape, i, dimension);
      if (isset(elements, i)) bit_set(slices.any[dimension], index);
      if (!isset(elements, i)) slices.whole[dimension][index / 8] &= (uint8_t) ~(1U << index % 8);
    }
  }
  return slices;
}

// Whether each member lies in a slice that is wholly in the set, as edges do.
static bool is_made_of_slices(const BufferShape *shape, const uint8_t *elements, const Slices *slices) {
  for (uint64_t i = 0; i < shape->count; i++) {
    bool is_covered = !isset(elements, i);
    for (size_t dimension = 0; dimension < shape->rank; dimension++)
      is_covered |= isset(slices->whole[dimension], index_in(shape, i, dimension)) != 0;
    if (!is_covered) return false;
  }
  return true;
}

const char *pattern_text(Arena *arena, const BufferShape *shape, Bytes elements) {
  static const char *const ordinals[MOST_RANK] = {"first ",  "second ", "third ",
                                                  "fourth ", "fifth ",  "sixth "};
  Slices slices = slices_of(arena, shape, elements.data);
  bool is_slices = is_made_of_slices(shape, elements.data, &slices);
  Text text = {arena};
  for (size_t dimension = 0; dimension < shape->rank; dimension++) {
    const char *indices =
        indices_text(arena, (is_slices ? slices.whole : slices.any)[dimension], shape->extents[dimension]);
    if (indices && *indices)
      text_item(&text, is_slices ? " or " : " and ", "whose %sindex is %s",
                shape->rank > 1 ? ordinals[dimension] : "", indices);
  }
  if (text.size)
    return str_printf(arena, "%s %s", is_slices ? "they are those" : "they are among those", text.data);
  const char *flat = shape->rank > 1 ? indices_text(arena, elements.data, shape->count) : NULL;
  return flat && *flat ? str_printf(arena, "counted through the whole buffer, they are at %s", flat) : NULL;
}
