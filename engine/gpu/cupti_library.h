// CUPTI, loaded at run time. Timing needs only its activity functions.
#pragma once

#include "engine/base/library.h"

#include <cupti_activity.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>

#define CUPTI_FUNCTIONS(X)                                                                                   \
  X(cuptiGetResultString, true)                                                                              \
  X(cuptiActivityRegisterCallbacks, true)                                                                    \
  X(cuptiActivityEnable, true)                                                                               \
  X(cuptiActivityDisable, true)                                                                              \
  X(cuptiActivityFlushAll, true)                                                                             \
  X(cuptiActivityGetNextRecord, true)                                                                        \
  X(cuptiProfilerInitialize, false)                                                                          \
  X(cuptiDeviceGetChipName, false)                                                                           \
  X(cuptiProfilerGetCounterAvailability, false)                                                              \
  X(cuptiProfilerHostInitialize, false)                                                                      \
  X(cuptiProfilerHostDeinitialize, false)                                                                    \
  X(cuptiProfilerHostGetBaseMetrics, false)                                                                  \
  X(cuptiProfilerHostConfigAddMetrics, false)                                                                \
  X(cuptiProfilerHostGetConfigImageSize, false)                                                              \
  X(cuptiProfilerHostGetConfigImage, false)                                                                  \
  X(cuptiProfilerHostGetNumOfPasses, false)                                                                  \
  X(cuptiProfilerHostEvaluateToGpuValues, false)                                                             \
  X(cuptiRangeProfilerEnable, false)                                                                         \
  X(cuptiRangeProfilerDisable, false)                                                                        \
  X(cuptiRangeProfilerGetCounterDataSize, false)                                                             \
  X(cuptiRangeProfilerCounterDataImageInitialize, false)                                                     \
  X(cuptiRangeProfilerSetConfig, false)                                                                      \
  X(cuptiRangeProfilerStart, false)                                                                          \
  X(cuptiRangeProfilerStop, false)                                                                           \
  X(cuptiRangeProfilerDecodeData, false)                                                                     \
  X(cuptiPCSamplingEnable, false)                                                                            \
  X(cuptiPCSamplingDisable, false)                                                                           \
  X(cuptiPCSamplingGetNumStallReasons, false)                                                                \
  X(cuptiPCSamplingGetStallReasons, false)                                                                   \
  X(cuptiPCSamplingSetConfigurationAttribute, false)                                                         \
  X(cuptiPCSamplingStart, false)                                                                             \
  X(cuptiPCSamplingStop, false)                                                                              \
  X(cuptiPCSamplingGetData, false)                                                                           \
  X(cuptiSassMetricsGetProperties, false)                                                                    \
  X(cuptiSassMetricsSetConfig, false)                                                                        \
  X(cuptiSassMetricsEnable, false)                                                                           \
  X(cuptiSassMetricsGetDataProperties, false)                                                                \
  X(cuptiSassMetricsFlushData, false)

typedef struct {
  CUPTI_FUNCTIONS(LIBRARY_FIELD)
} Cupti;

extern Cupti cupti;

bool cupti_load(Task *task);
// The failure says how to get permission, where that is what is missing.
bool cupti_check(Task *task, CUptiResult result, const char *function);

#define CUPTI(task, function, ...)                                                                           \
  cupti_check(task, cupti.function ? cupti.function(__VA_ARGS__) : CUPTI_ERROR_API_NOT_IMPLEMENTED, #function)

// CUPTI's two conventions for a struct of parameters that holds its own size.
#define PROFILER_PARAMETERS(type, ...) ((type){.structSize = type##_STRUCT_SIZE, __VA_ARGS__})
#define SAMPLING_PARAMETERS(type, ...) ((type){.size = type##Size, __VA_ARGS__})
