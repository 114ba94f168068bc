// What holds a kernel back, from its counters and stalls.
#pragma once

#include "agents/report.h"

typedef struct {
  const char *name;
  double percent; // Of its peak rate, over the whole launch.
} UnitLoad;

// The profile must have counters.
UnitLoad busiest_memory_unit(const Counters *counters);
UnitLoad busiest_compute_unit(const Counters *counters);
void judge_bottleneck(Arena *arena, Profile *profile);
