// How busy a launch keeps each part of a GPU: by its counters, or by a model of its counts.
#pragma once

#include "agents/analyzer/study.h"

// About the most that any unit sustains.
enum { PRACTICAL_PEAK_PERCENT = 90 };

typedef struct {
  const char *name;
  double percent;
} UnitLoad;

UnitLoad busiest_memory_unit(const Loads *loads);
UnitLoad busiest_compute_unit(const Loads *loads);

typedef enum {
  SIZE_AS_GIVEN,
  SIZE_TO_FILL, // As if the grid were large enough to hide all latency.
} SizeTaken;

// With a `us` of 0 the time is estimated too.
Loads loads_estimate(const Study *study, const GpuModel *model, SizeTaken size, double us);
// What counters do not show comes from the estimate.
Loads loads_measure(const Study *study, const GpuModel *model, const Counters *counters, double us);
// The time that its busiest unit needs, from a cold L2.
double least_time_us(const Study *study, const GpuModel *model);

// Of all the launches; 0 if one of them was not counted.
double estimated_us(const Survey *survey, const GpuModel *model);

Ceilings nominal_ceilings(const GpuModel *model);
// `flops` is the script's own count, or 0. The counters may be NULL.
Roofline roofline_of(const Study *study, const Ceilings *ceilings, const Counters *counters, double flops,
                     double us);
