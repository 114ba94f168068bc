// Finds an indexing or a layout that coalesces accesses to global memory, by replaying the recorded
// addresses.
#pragma once

#include "agents/analyzer/lanes.h"
#include "agents/analyzer/study.h"

typedef struct {
  const char *text;
  double sectors_before, sectors_after; // Of all that it changes, in one launch; 0 if it could not be tried.
  bool is_for_all;                      // It is about the kernel, and not about one buffer.
} LayoutAdvice;

// Whether the use's stride steps from one struct to the next.
bool strides_over_structs(const Study *study, const AccessUse *use, LanePattern pattern);
// Whether each thread goes on to use the next bytes too.
bool takes_neighbours(const Study *study, const SiteTally *site);
LayoutAdvice find_layout_advice(Arena *arena, const Study *study, const AccessUse *use);
