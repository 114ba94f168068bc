// The schedule by which one chip collects the counters. Making it needs CUPTI, but no GPU.
#pragma once

#include "engine/device/evidence.h"
#include "engine/gpu/cupti_library.h"

typedef struct {
  CUpti_Profiler_Host_Object *host;
  Strings metrics;        // Those that the chip has, as it spells them.
  LIST(Counter) counters; // For each of them.
  Bytes configuration;
  size_t passes;
} MetricSchedule;

// `availability` may be NULL. The schedule lives in `lasting`, and until metrics_release.
bool metrics_schedule(Task *task, Arena *lasting, const char *chip, const uint8_t *availability,
                      MetricSchedule *schedule);
bool metrics_evaluate(Task *task, const MetricSchedule *schedule, Bytes data, Counters *counters);
void metrics_release(MetricSchedule *schedule);
