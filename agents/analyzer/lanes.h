// How a warp's addresses lie, and that in words.
#pragma once

#include "engine/device/tally.h"

typedef enum {
  LAYOUT_ONE_LANE,
  LAYOUT_SAME,
  LAYOUT_PACKED,
  LAYOUT_STRIDED,
  LAYOUT_RUNS,
  LAYOUT_SCATTERED
} LaneLayout;

typedef struct {
  LaneLayout layout;
  const Shape *shape;
  int64_t stride; // Between lanes; for runs, between those.
  unsigned run;   // Lanes that are neighbours, or share an address.
  unsigned slip;  // Bytes from a sector's start to the lowest address.
} LanePattern;

// Of the site's shape that wastes most, or else of its commonest.
LanePattern lane_pattern(const SiteTally *site);
// `is_struct` says that a stride steps over the members of a struct.
const char *lane_pattern_text(Arena *arena, const SiteTally *site, LanePattern pattern, bool is_struct);
