// Each instruction's sectors and wavefronts, from CUPTI's SASS metrics, which patch the code.
#include "engine/gpu/cupti_library.h"
#include "engine/gpu/measure.h"
#include "engine/gpu/session.h"

typedef enum { FIGURE_REQUESTS, FIGURE_TRANSACTIONS, FIGURE_IDEAL } Figure;

static const struct {
  const char *name;
  Figure figure;
  Realm realm;
} metrics[] = {
    {"smsp__sass_inst_executed", FIGURE_REQUESTS},
    {"smsp__sass_sectors_mem_global", FIGURE_TRANSACTIONS, REALM_GLOBAL},
    {"smsp__sass_sectors_mem_global_ideal", FIGURE_IDEAL, REALM_GLOBAL},
    {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared", FIGURE_TRANSACTIONS, REALM_SHARED},
    {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal", FIGURE_IDEAL, REALM_SHARED},
    {"smsp__sass_sectors_mem_local", FIGURE_TRANSACTIONS, REALM_LOCAL},
};

static CUpti_SassMetrics_Config configurations[COUNT_OF(metrics)];
static size_t rows[COUNT_OF(metrics)], configured; // Of the table, for each that the chip has.

bool gpu_prepare_instruction_counts(Task *task) {
  const char *chip;
  if (configured) return true;
  if (!gpu_name_chip(task, &chip)) return false;
  size_t count = 0;
  for (size_t i = 0; i < COUNT_OF(metrics); i++) {
    CUpti_SassMetrics_GetProperties_Params known = PROFILER_PARAMETERS(
        CUpti_SassMetrics_GetProperties_Params, .pChipName = chip, .pMetricName = metrics[i].name);
    if (CUPTI(task, cuptiSassMetricsGetProperties, &known))
      rows[count] = i,
      configurations[count++] =
          (CUpti_SassMetrics_Config){known.metric.metricId, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU};
    else if (metrics[i].figure == FIGURE_REQUESTS)
      return false;
    else
      task_take_failure(task);
  }
  if (!CUPTI(task, cuptiSassMetricsSetConfig,
             &PROFILER_PARAMETERS(CUpti_SassMetricsSetConfig_Params, .numOfMetricConfig = count,
                                  .pConfigs = configurations, .deviceIndex = (uint32_t)session.gpu.index)))
    return false;
  configured = count;
  return true;
}

static void add_value(InstructionCount *count, CUpti_SassMetrics_InstanceValue value) {
  for (size_t i = 0; i < configured; i++) {
    if (configurations[i].metricId != value.metricId) continue;
    Realm realm = metrics[rows[i]].realm;
    uint64_t *const figures[] = {&count->requests, &count->transactions[realm], &count->ideal[realm]};
    *figures[metrics[rows[i]].figure] += value.value;
  }
}

static bool read_counts(Task *task, InstructionCounts *counts) {
  CUpti_SassMetricsGetDataProperties_Params size =
      PROFILER_PARAMETERS(CUpti_SassMetricsGetDataProperties_Params, .ctx = session.context);
  if (!CUPTI(task, cuptiSassMetricsGetDataProperties, &size)) return false;
  size_t records = size.numOfPatchedInstructionRecords;
  if (!records) return FAIL_AS(task, FAILURE_ENVIRONMENT, "CUPTI counted no instruction");
  CUpti_SassMetrics_Data *data = NEW_ARRAY(task->arena, CUpti_SassMetrics_Data, records);
  for (size_t i = 0; i < records; i++)
    data[i].pInstanceValues = NEW_ARRAY(task->arena, CUpti_SassMetrics_InstanceValue, size.numOfInstances);
  if (!CUPTI(task, cuptiSassMetricsFlushData,
             &PROFILER_PARAMETERS(CUpti_SassMetricsFlushData_Params, .ctx = session.context,
                                  .numOfPatchedInstructionRecords = records,
                                  .numOfInstances = size.numOfInstances, .pMetricsData = data)))
    return false;
  for (const CUpti_SassMetrics_Data *record = data; record < data + records; record++) {
    if (!record->functionName) continue;
    InstructionCount count = {str_printf(task->arena, "%s", record->functionName), record->pcOffset};
    for (size_t i = 0; i < size.numOfInstances; i++) add_value(&count, record->pInstanceValues[i]);
    if (count.requests) LIST_PUSH(task->arena, counts, count);
  }
  return true;
}

// CUPTI 13.0 patches only the first function that is launched after this is enabled, be it one of the
// driver's own for a copy, and only if the GPU is idle then.
bool gpu_count_instructions(Task *task, size_t launch, InstructionCounts *counts) {
  Runner *runner = &session.runner;
  return gpu_prepare_instruction_counts(task) && runner_reset(task, runner) &&
         runner_start_before(task, runner, launch) && runner_finish(task, runner) &&
         CUPTI(task, cuptiSassMetricsEnable,
               &PROFILER_PARAMETERS(CUpti_SassMetricsEnable_Params, .ctx = session.context,
                                    .enableLazyPatching = 1)) &&
         runner_start(task, runner, launch) && runner_finish(task, runner) && read_counts(task, counts);
}
