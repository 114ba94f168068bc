#include "engine/gpu/metrics.h"

#define SPELLINGS(name, metric, alternative) {metric, alternative},
static const char *const spellings[][2] = {COUNTERS(SPELLINGS)};

static bool list_base_metrics(Task *task, const MetricSchedule *schedule, Strings *names) {
  for (CUpti_MetricType type = 0; type < CUPTI_METRIC_TYPE__COUNT; type++) {
    CUpti_Profiler_Host_GetBaseMetrics_Params list = PROFILER_PARAMETERS(
        CUpti_Profiler_Host_GetBaseMetrics_Params, .pHostObject = schedule->host, .metricType = type);
    if (!CUPTI(task, cuptiProfilerHostGetBaseMetrics, &list)) return false;
    for (size_t i = 0; i < list.numMetrics; i++)
      LIST_PUSH(task->arena, names, str_printf(task->arena, "%s", list.ppMetricNames[i]));
  }
  return true;
}

// One unknown name would spoil the whole schedule.
static bool choose_metrics(Task *task, Arena *lasting, MetricSchedule *schedule) {
  Strings known = {0};
  if (!list_base_metrics(task, schedule, &known)) return false;
  for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
    for (size_t i = 0; i < COUNT_OF(*spellings); i++) {
      const char *metric = spellings[counter][i];
      if (!metric || strings_find(known, str_copy(task->arena, metric, strcspn(metric, "."))) < 0) continue;
      LIST_PUSH(lasting, &schedule->metrics, metric);
      LIST_PUSH(lasting, &schedule->counters, counter);
      break;
    }
  }
  return true;
}

static bool accept_metrics(Task *task, Strings named, MetricSchedule *schedule) {
  Strings known = {0};
  if (!list_base_metrics(task, schedule, &known)) return false;
  FOR_EACH (metric, named) {
    const char *base = str_copy(task->arena, *metric, strcspn(*metric, ".")),
               *nearest = str_nearest(base, known);
    if (strings_find(known, base) < 0)
      return FAIL(task, "`metrics` has \"%.200s\", which this GPU lacks; %s", *metric,
                  nearest ? str_printf(task->arena, "did you mean %s?", nearest)
                          : "`ncu --query-metrics` lists its metrics");
    if (!strchr(*metric, '.'))
      return FAIL(task,
                  "`metrics` has %s, which needs an ending such as .sum, .avg, .pct or "
                  ".avg.pct_of_peak_sustained_elapsed",
                  base);
  }
  schedule->metrics = named;
  return true;
}

static bool make_configuration(Task *task, Arena *lasting, MetricSchedule *schedule) {
  // Added in one call, since metrics that are added singly do not share passes.
  CUpti_Profiler_Host_ConfigAddMetrics_Params add =
      PROFILER_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = schedule->host,
                          .ppMetricNames = schedule->metrics.items, .numMetrics = schedule->metrics.count);
  CUpti_Profiler_Host_GetConfigImageSize_Params size =
      PROFILER_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = schedule->host);
  if (!CUPTI(task, cuptiProfilerHostConfigAddMetrics, &add))
    return schedule->counters.count
               ? false
               : FAIL(task, "CUPTI refused `metrics`; check each one's ending, such as .sum or .pct (%s)",
                      task_take_failure(task).message);
  if (!CUPTI(task, cuptiProfilerHostGetConfigImageSize, &size)) return false;
  uint8_t *image = arena_alloc(lasting, size.configImageSize);
  schedule->configuration = (Bytes){image, size.configImageSize};
  CUpti_Profiler_Host_GetConfigImage_Params get =
      PROFILER_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = schedule->host,
                          .configImageSize = size.configImageSize, .pConfigImage = image);
  CUpti_Profiler_Host_GetNumOfPasses_Params passes =
      PROFILER_PARAMETERS(CUpti_Profiler_Host_GetNumOfPasses_Params, .configImageSize = size.configImageSize,
                          .pConfigImage = image);
  if (!CUPTI(task, cuptiProfilerHostGetConfigImage, &get) ||
      !CUPTI(task, cuptiProfilerHostGetNumOfPasses, &passes))
    return false;
  schedule->passes = passes.numOfPasses;
  return true;
}

bool metrics_schedule(Task *task, Arena *lasting, const char *chip, const uint8_t *availability,
                      Strings named, MetricSchedule *schedule) {
  CUpti_Profiler_Host_Initialize_Params start = PROFILER_PARAMETERS(
      CUpti_Profiler_Host_Initialize_Params, .pChipName = chip, .pCounterAvailabilityImage = availability);
  if (!cupti_load(task) || !CUPTI(task, cuptiProfilerHostInitialize, &start)) return false;
  *schedule = (MetricSchedule){.host = start.pHostObject};
  if ((named.count ? accept_metrics(task, named, schedule) : choose_metrics(task, lasting, schedule)) &&
      make_configuration(task, lasting, schedule))
    return true;
  metrics_release(schedule);
  return false;
}

bool metrics_evaluate(Task *task, const MetricSchedule *schedule, Bytes data, double *values) {
  CUpti_Profiler_Host_EvaluateToGpuValues_Params evaluation =
      PROFILER_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = schedule->host,
                          .pCounterDataImage = data.data, .counterDataImageSize = data.size,
                          .ppMetricNames = schedule->metrics.items, .numMetrics = schedule->metrics.count);
  evaluation.pMetricValues = values;
  return CUPTI(task, cuptiProfilerHostEvaluateToGpuValues, &evaluation);
}

void metrics_release(MetricSchedule *schedule) {
  cupti.cuptiProfilerHostDeinitialize(
      &PROFILER_PARAMETERS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = schedule->host));
  *schedule = (MetricSchedule){0};
}
