// What holds a kernel back, from its counters and stalls.
#pragma once

#include "agents/report.h"

typedef struct {
  const char *name;
  double percent; // Of its peak rate, over the whole launch.
} UnitLoad;

// The profile must have counters.
// Of the most that atomics on one address can do; 0 if they are spread out.
double contended_atomics_percent(const Counters *counters);
UnitLoad busiest_memory_unit(const Counters *counters);
UnitLoad busiest_compute_unit(const Counters *counters);
void judge_bottleneck(Arena *arena, Profile *profile);
