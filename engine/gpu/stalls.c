// Where warps wait and why, from CUPTI's PC sampling.
#include "engine/gpu/cupti_library.h"
#include "engine/gpu/measure.h"
#include "engine/gpu/session.h"
#include "engine/workers/worker.h"

enum {
  INSTRUCTIONS_PER_READ = 2048,
  HARDWARE_BUFFER_BYTES = 32 << 20,
  SHORTEST_PERIOD_LOG2 = 7,
  LONGEST_PERIOD_LOG2 = 31,
  SAMPLES_PER_SM = 512,
  MOST_RUNS = 12,
};

static const char REASON_PREFIX[] = "smsp__pcsamp_warps_issue_stalled_";

typedef struct {
  size_t count;
  uint32_t *indices;
  char **names;
} Reasons;

static bool read_reasons(Task *task, Reasons *reasons) {
  if (!CUPTI(task, cuptiPCSamplingGetNumStallReasons,
             &SAMPLING_PARAMETERS(CUpti_PCSamplingGetNumStallReasonsParams, .ctx = session.context,
                                  .numStallReasons = &reasons->count)))
    return false;
  reasons->indices = NEW_ARRAY(task->arena, uint32_t, reasons->count);
  reasons->names = NEW_ARRAY(task->arena, char *, reasons->count);
  for (size_t i = 0; i < reasons->count; i++)
    reasons->names[i] = arena_alloc(task->arena, CUPTI_STALL_REASON_STRING_SIZE);
  return CUPTI(task, cuptiPCSamplingGetStallReasons,
               &SAMPLING_PARAMETERS(CUpti_PCSamplingGetStallReasonsParams, .ctx = session.context,
                                    .numStallReasons = reasons->count, .stallReasonIndex = reasons->indices,
                                    .stallReasons = reasons->names));
}

// NULL for the totals, and for the "not issued" subsets, which would count a sample twice.
static const char *reason_name(const Reasons *reasons, uint32_t index) {
  for (size_t i = 0; i < reasons->count; i++) {
    const char *name = reasons->names[i];
    if (reasons->indices[i] == index && str_starts(name, REASON_PREFIX) && !str_ends(name, "_not_issued"))
      return name + strlen(REASON_PREFIX);
  }
  return NULL;
}

static CUpti_PCSamplingData *new_data(Arena *arena, const Reasons *reasons) {
  CUpti_PCSamplingData data = {.size = sizeof data,
                               .collectNumPcs = INSTRUCTIONS_PER_READ,
                               .pPcData = NEW_ARRAY(arena, CUpti_PCSamplingPCData, INSTRUCTIONS_PER_READ)};
  for (size_t i = 0; i < INSTRUCTIONS_PER_READ; i++)
    data.pPcData[i].stallReason = NEW_ARRAY(arena, CUpti_PCSamplingStallReason, reasons->count);
  return arena_copy(arena, &data, sizeof data);
}

static bool configure(Task *task, const Reasons *reasons, uint32_t period_log2, CUpti_PCSamplingData *data) {
#define SETTING(name, ...)                                                                                   \
  {                                                                                                          \
    .attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##name, .attributeData = { __VA_ARGS__ }      \
  }
  CUpti_PCSamplingConfigurationInfo settings[] = {
      SETTING(SAMPLING_PERIOD, .samplingPeriodData = {period_log2}),
      SETTING(STALL_REASON, .stallReasonData = {reasons->count, reasons->indices}),
      SETTING(SAMPLING_DATA_BUFFER, .samplingDataBufferData = {data}),
      SETTING(ENABLE_START_STOP_CONTROL, .enableStartStopControlData = {1}),
      SETTING(HARDWARE_BUFFER_SIZE, .hardwareBufferSizeData = {HARDWARE_BUFFER_BYTES}),
      SETTING(WORKER_THREAD_PERIODIC_SLEEP_SPAN, .workerThreadPeriodicSleepSpanData = {1}),
  };
  return CUPTI(task, cuptiPCSamplingSetConfigurationAttribute,
               &SAMPLING_PARAMETERS(CUpti_PCSamplingConfigurationInfoParams, .ctx = session.context,
                                    .numAttributes = COUNT_OF(settings),
                                    .pPCSamplingConfigurationInfo = settings));
}

static void keep_samples(Arena *arena, const Reasons *reasons, const CUpti_PCSamplingData *data,
                         const char *kernel, StallSamples *samples) {
  for (const CUpti_PCSamplingPCData *at = data->pPcData; at < data->pPcData + data->totalNumPcs; at++) {
    // A function that the kernel calls is named $kernel$function.
    if (!at->functionName || !(str_equal(at->functionName, kernel) ||
                               str_starts(at->functionName, str_printf(arena, "$%s$", kernel))))
      continue;
    const char *function = str_printf(arena, "%s", at->functionName);
    for (size_t i = 0; i < at->stallReasonCount; i++) {
      const char *reason = reason_name(reasons, at->stallReason[i].pcSamplingStallReasonIndex);
      if (reason) LIST_PUSH(arena, samples, {function, reason, at->pcOffset, at->stallReason[i].samples});
    }
  }
}

static bool run_sampled(Task *task, size_t launch, int runs) {
  Runner *runner = &session.runner;
  if (!CUPTI(task, cuptiPCSamplingStart,
             &SAMPLING_PARAMETERS(CUpti_PCSamplingStartParams, .ctx = session.context)))
    return false;
  for (int run = 0; run < runs; run++)
    if (!session_reset_cold(task) || !runner_start_before(task, runner, launch) ||
        !runner_start(task, runner, launch))
      return false;
  return runner_finish(task, runner) &&
         CUPTI(task, cuptiPCSamplingStop,
               &SAMPLING_PARAMETERS(CUpti_PCSamplingStopParams, .ctx = session.context));
}

// CUPTI gives no samples for a module that was loaded before sampling was enabled. Nor does it ever forget
// one: it would name whatever came to lie at that address after the old kernel. So sampled modules stay
// loaded, until the worker has so many that it had better be replaced.
static bool load_for_sampling(Task *task) {
  enum { MOST_KEPT_BYTES = 256 << 20, MODULE_BYTES = 1 << 20 };
  static size_t kept_bytes;
  Instance *instance = &session.runner.instance;
  if (!instance_reload(task, instance)) return false;
  instance->keeps_module = true;
  kept_bytes += MODULE_BYTES + instance->execution.code.cubin.size;
  FOR_EACH (saved, instance->variables) kept_bytes += saved->variable.bytes;
  if (kept_bytes > MOST_KEPT_BYTES) worker_retire();
  return true;
}

static bool collect(Task *task, size_t launch, double launch_us, StallSamples *samples) {
  double cycles = fmax(1, launch_us * session.gpu.sm_clock_khz / 1e3);
  double period_log2 =
      fmin(fmax(floor(log2(cycles / SAMPLES_PER_SM)), SHORTEST_PERIOD_LOG2), LONGEST_PERIOD_LOG2);
  int runs = (int)fmin(ceil(SAMPLES_PER_SM * exp2(period_log2) / cycles), MOST_RUNS);
  Reasons reasons = {0};
  if (!read_reasons(task, &reasons)) return false;
  CUpti_PCSamplingData *data = new_data(task->arena, &reasons);
  if (!configure(task, &reasons, (uint32_t)period_log2, new_data(task->arena, &reasons))) return false;
  if (!load_for_sampling(task) || !run_sampled(task, launch, runs)) return false;
  do {
    if (!CUPTI(task, cuptiPCSamplingGetData,
               &SAMPLING_PARAMETERS(CUpti_PCSamplingGetDataParams, .ctx = session.context,
                                    .pcSamplingData = data)))
      return false;
    keep_samples(task->arena, &reasons, data, session.runner.instance.execution.launches.items[launch].symbol,
                 samples);
  } while (data->totalNumPcs);
  return true;
}

bool gpu_sample_stalls(Task *task, size_t launch, double launch_us, StallSamples *samples) {
  if (!cupti_load(task) || !CUPTI(task, cuptiPCSamplingEnable,
                                  &SAMPLING_PARAMETERS(CUpti_PCSamplingEnableParams, .ctx = session.context)))
    return false;
  bool ok = collect(task, launch, launch_us, samples);
  cupti.cuptiPCSamplingDisable(&SAMPLING_PARAMETERS(CUpti_PCSamplingDisableParams, .ctx = session.context));
  return ok;
}
