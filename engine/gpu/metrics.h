// The schedule by which one chip collects the counters. Making it needs CUPTI, but no GPU.
#pragma once

#include "engine/device/evidence.h"
#include "engine/gpu/cupti_library.h"

typedef struct {
  CUpti_Profiler_Host_Object *host;
  Strings metrics;        // Those that the chip has, as it spells them.
  LIST(Counter) counters; // For each of them, unless they were named.
  Bytes configuration;
  size_t passes;
} MetricSchedule;

// For the metrics that are `named`, or with none for the usual counters. `availability` may be NULL. The
// schedule lives in `lasting`, and until metrics_release.
bool metrics_schedule(Task *task, Arena *lasting, const char *chip, const uint8_t *availability,
                      Strings named, MetricSchedule *schedule);
// One value for each of the schedule's metrics.
bool metrics_evaluate(Task *task, const MetricSchedule *schedule, Bytes data, double *values);
void metrics_release(MetricSchedule *schedule);
