// Kernel times from CUPTI's activity records, which leave out the launch overhead that events include.
#include "engine/gpu/cupti_library.h"
#include "engine/gpu/measure.h"
#include "engine/gpu/session.h"

#include <pthread.h>
#include <stdlib.h>

enum { FEWEST_RUNS = 5, MOST_RUNS = 41, RECORD_BUFFER_BYTES = 256 << 10 };
static const double TIMING_BUDGET_S = 0.008;

typedef struct {
  uint64_t start_ns, end_ns;
} Interval;

// CUPTI may deliver records on a thread of its own.
static struct {
  pthread_mutex_t lock;
  Arena arena;
  LIST(Interval) intervals;
} records = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = malloc(RECORD_BUFFER_BYTES);
  *size = *buffer ? RECORD_BUFFER_BYTES : 0;
  *most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
  (void)context, (void)stream, (void)size;
  pthread_mutex_lock(&records.lock);
  for (CUpti_Activity *record = NULL;
       cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    const CUpti_ActivityKernel9 *kernel =
        (const CUpti_ActivityKernel9 *)record; // Later versions only add fields.
    if (record->kind == CUPTI_ACTIVITY_KIND_KERNEL && kernel->name && !str_starts(kernel->name, "cuda_mcp_"))
      LIST_PUSH(&records.arena, &records.intervals, {kernel->start, kernel->end});
  }
  pthread_mutex_unlock(&records.lock);
  free(buffer);
}

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static int by_start(const void *left, const void *right) {
  const Interval *a = left, *b = right;
  return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

Duration duration_of(double *samples_us, size_t count) {
  qsort(samples_us, count, sizeof *samples_us, ascending);
  return (Duration){(samples_us[(count - 1) / 2] + samples_us[count / 2]) / 2, samples_us[count / 4],
                    samples_us[count - 1 - count / 4]};
}

// Stops when there are enough, or when one more might not leave time to answer.
static bool run_repeatedly(Task *task, size_t *runs) {
  Runner *runner = &session.runner;
  double started_s = clock_now_s(), spent_s = 0, allowed_s = task_seconds_left(task) / 4;
  for (*runs = 0; *runs < MOST_RUNS && spent_s < (*runs < FEWEST_RUNS ? allowed_s : TIMING_BUDGET_S);
       ++*runs) {
    if (!session_reset_cold(task) ||
        !runner_start_before(task, runner, runner->instance.execution.launches.count) ||
        !runner_finish(task, runner))
      return false;
    spent_s = clock_now_s() - started_s;
  }
  return true;
}

static bool summarise(Task *task, Timing *timing) {
  size_t launches = session.runner.instance.execution.launches.count, runs = timing->runs;
  if (!runs || records.intervals.count != runs * launches)
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "CUPTI recorded %zu launches where %zu were made",
                   records.intervals.count, runs * launches);
  qsort(records.intervals.items, records.intervals.count, sizeof(Interval), by_start);
  double *samples = NEW_ARRAY(task->arena, double, runs), *totals = NEW_ARRAY(task->arena, double, runs);
  for (size_t launch = 0; launch < launches; launch++) {
    for (size_t run = 0; run < runs; run++) {
      Interval interval = records.intervals.items[run * launches + launch];
      if (interval.end_ns <= interval.start_ns)
        return FAIL_AS(task, FAILURE_ENVIRONMENT, "CUPTI recorded a launch with no time");
      totals[run] += samples[run] = (double)(interval.end_ns - interval.start_ns) / 1e3;
    }
    LIST_PUSH(task->arena, &timing->launches, duration_of(samples, runs));
  }
  timing->total = duration_of(totals, runs);
  return true;
}

bool gpu_time(Task *task, Timing *timing) {
  // This kind times a launch as Nsight Compute does. CONCURRENT_KERNEL reads about 1.4 us less.
  CUpti_ActivityKind kind = CUPTI_ACTIVITY_KIND_KERNEL;
  if (!cupti_load(task) || !CUPTI(task, cuptiActivityRegisterCallbacks, give_buffer, take_buffer) ||
      !CUPTI(task, cuptiActivityEnable, kind))
    return false;
  bool ok = run_repeatedly(task, &timing->runs);
  cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  cupti.cuptiActivityDisable(kind);
  pthread_mutex_lock(&records.lock);
  ok = ok && summarise(task, timing);
  arena_free(&records.arena);
  memset(&records.intervals, 0, sizeof records.intervals);
  pthread_mutex_unlock(&records.lock);
  return ok;
}
