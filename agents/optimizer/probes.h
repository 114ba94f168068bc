// Other, small sizes, at which a change must pass the checks and the debugger as the original does.
#pragma once

#include "agents/subject.h"

typedef struct {
  Settings set;              // Empty for the sizes given, where no others would do.
  bool is_ragged, is_coarse; // No multiples of a warp; multiples of any block.
  Verdict verdict;           // The original's, which is no failure.
} Probe;

typedef LIST(Probe) Probes;

// Where the original fails at every size, there are none, and the report has its errors.
bool probes_find(const Subject *original, Probes *probes);

typedef struct {
  const char *complaint; // NULL if it passed.
  const char *narrowed;  // The sizes at which only its larger block kept it from passing; or NULL.
} ProbeOutcome;

bool probes_try(Task *task, Probes probes, const Request *changed, bool is_larger_block,
                ProbeOutcome *outcome);
