// Hardware counters from CUPTI's range profiler.
#include "engine/gpu/measure.h"
#include "engine/gpu/metrics.h"
#include "engine/gpu/session.h"

static Arena lasting;
static MetricSchedule usual;
static const uint8_t *availability;

bool gpu_name_chip(Task *task, const char **chip) {
  CUpti_Device_GetChipName_Params named =
      PROFILER_PARAMETERS(CUpti_Device_GetChipName_Params, .deviceIndex = (size_t)session.gpu.index);
  bool ok = cupti_load(task) &&
            CUPTI(task, cuptiProfilerInitialize, &PROFILER_PARAMETERS(CUpti_Profiler_Initialize_Params)) &&
            CUPTI(task, cuptiDeviceGetChipName, &named);
  *chip = named.pChipName;
  return ok;
}

static bool make_schedule(Task *task, Arena *arena, Strings named, MetricSchedule *schedule) {
  static const char *chip;
  CUpti_Profiler_GetCounterAvailability_Params available =
      PROFILER_PARAMETERS(CUpti_Profiler_GetCounterAvailability_Params, .ctx = session.context);
  if (!availability) {
    if (!gpu_name_chip(task, &chip) || !CUPTI(task, cuptiProfilerGetCounterAvailability, &available))
      return false;
    available.pCounterAvailabilityImage = arena_alloc(&lasting, available.counterAvailabilityImageSize);
    if (!CUPTI(task, cuptiProfilerGetCounterAvailability, &available)) return false;
    availability = available.pCounterAvailabilityImage;
  }
  return metrics_schedule(task, arena, chip, availability, named, schedule);
}

bool gpu_prepare_counters(Task *task) {
  return usual.host || make_schedule(task, &lasting, (Strings){0}, &usual);
}

static bool configure(Task *task, const MetricSchedule *schedule, CUpti_RangeProfiler_Object *profiler,
                      Bytes *data) {
  CUpti_RangeProfiler_GetCounterDataSize_Params size =
      PROFILER_PARAMETERS(CUpti_RangeProfiler_GetCounterDataSize_Params, .pRangeProfilerObject = profiler,
                          .pMetricNames = schedule->metrics.items, .numMetrics = schedule->metrics.count,
                          .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1);
  if (!CUPTI(task, cuptiRangeProfilerGetCounterDataSize, &size)) return false;
  uint8_t *image = arena_alloc(task->arena, size.counterDataSize);
  *data = (Bytes){image, size.counterDataSize};
  // We replay, not CUPTI, so that each pass starts from the first contents and a cold L2.
  return CUPTI(task, cuptiRangeProfilerCounterDataImageInitialize,
               &PROFILER_PARAMETERS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
                                    .pRangeProfilerObject = profiler, .counterDataSize = data->size,
                                    .pCounterData = image)) &&
         CUPTI(task, cuptiRangeProfilerSetConfig,
               &PROFILER_PARAMETERS(
                   CUpti_RangeProfiler_SetConfig_Params, .pRangeProfilerObject = profiler,
                   .configSize = schedule->configuration.size, .pConfig = schedule->configuration.data,
                   .counterDataImageSize = data->size, .pCounterDataImage = image, .range = CUPTI_AutoRange,
                   .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1, .numNestingLevels = 1,
                   .minNestingLevel = 1, .targetNestingLevel = 1));
}

static bool run_passes(Task *task, const MetricSchedule *schedule, CUpti_RangeProfiler_Object *profiler,
                       size_t launch) {
  Runner *runner = &session.runner;
  for (size_t pass = 0; pass <= schedule->passes; pass++) {
    CUpti_RangeProfiler_Stop_Params stop =
        PROFILER_PARAMETERS(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = profiler);
    if (!session_reset_cold(task) || !runner_start_before(task, runner, launch) ||
        !runner_finish(task, runner) ||
        !CUPTI(task, cuptiRangeProfilerStart,
               &PROFILER_PARAMETERS(CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = profiler)) ||
        !runner_start(task, runner, launch) || !CUPTI(task, cuptiRangeProfilerStop, &stop) ||
        !runner_finish(task, runner))
      return false;
    if (stop.isAllPassSubmitted)
      return CUPTI(
          task, cuptiRangeProfilerDecodeData,
          &PROFILER_PARAMETERS(CUpti_RangeProfiler_DecodeData_Params, .pRangeProfilerObject = profiler));
  }
  return FAIL_AS(task, FAILURE_ENVIRONMENT, "CUPTI wanted more than the %zu passes that it had planned",
                 schedule->passes);
}

static bool collect(Task *task, const MetricSchedule *schedule, size_t launch, double *values) {
  CUpti_RangeProfiler_Enable_Params enable =
      PROFILER_PARAMETERS(CUpti_RangeProfiler_Enable_Params, .ctx = session.context);
  if (!CUPTI(task, cuptiRangeProfilerEnable, &enable)) return false;
  CUpti_RangeProfiler_Object *profiler = enable.pRangeProfilerObject;
  Bytes data;
  bool ok = configure(task, schedule, profiler, &data) && run_passes(task, schedule, profiler, launch) &&
            metrics_evaluate(task, schedule, data, values);
  cupti.cuptiRangeProfilerDisable(
      &PROFILER_PARAMETERS(CUpti_RangeProfiler_Disable_Params, .pRangeProfilerObject = profiler));
  return ok;
}

bool gpu_count(Task *task, size_t launch, Counters *counters) {
  double values[COUNTER_COUNT];
  if (!gpu_prepare_counters(task) || !collect(task, &usual, launch, values)) return false;
  for (Counter counter = 0; counter < COUNTER_COUNT; counter++) counters->values[counter] = NAN;
  for (size_t i = 0; i < usual.counters.count; i++) counters->values[usual.counters.items[i]] = values[i];
  return true;
}

bool gpu_read_metrics(Task *task, size_t launch, Strings names, Readings *readings) {
  MetricSchedule schedule;
  if (!make_schedule(task, task->arena, names, &schedule)) return false;
  readings->items = NEW_ARRAY(task->arena, double, readings->count = names.count);
  bool ok = collect(task, &schedule, launch, readings->items);
  metrics_release(&schedule);
  return ok;
}
