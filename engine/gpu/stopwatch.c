#include "engine/gpu/stopwatch.h"

#include "engine/gpu/session.h"

#include <sys/param.h>

// A mark takes about 20 us, in which the launches are queued behind it. The long one outlasts a time slice of
// 2 ms.
enum { MARK_STEPS = 8192, LONG_MARK_TIMES = 160 };

static bool mark(Task *task, const Runner *runner, Bits steps) {
  const ResidentProblem *problem = &runner->problem;
  return problem_launch_check(task, problem, CHECK_MARK, 1, &(MarkArguments){steps, problem->results.start});
}

static bool warm_cache(Task *task, const ResidentProblem *problem) {
  for (int i = 0; i < (int)problem->buffer_count; i++) {
    FlushArguments read = {problem_buffer_address(problem, i), problem->buffers[i].bytes,
                           problem->results.start};
    if (!problem_launch_check(task, problem, CHECK_FLUSH, read.size, &read)) return false;
  }
  return true;
}

// Lines that a kernel has marked to persist would outlast the flush. Not every GPU has such lines.
static bool start(Task *task, const Runner *runner, bool is_warm) {
  if (!is_warm) driver.cuCtxResetPersistingL2Cache();
  return (is_warm ? warm_cache(task, &runner->problem) : session_cool_cache(task)) &&
         mark(task, runner, MARK_STEPS);
}

static bool stop(Task *task, const Runner *runner) { return mark(task, runner, MARK_STEPS); }

Laps laps_between_marks(Arena *arena, Activities activities) {
  Laps laps = {0};
  const Activity *opening = NULL;
  Activity span = {0};
  FOR_EACH (each, activities) {
    if (each->kind != ACTIVITY_MARK) {
      span = (Activity){.start_ns = MIN(span.start_ns, each->start_ns),
                        .end_ns = MAX(span.end_ns, each->end_ns)};
      continue;
    }
    if (opening && activity_us(span))
      LIST_PUSH(arena, &laps, {activity_us(span), fmax(activity_us(*opening), activity_us(*each))});
    opening = opening ? NULL : each, span = (Activity){.start_ns = UINT64_MAX};
  }
  return laps;
}

static bool read_laps(Task *task, size_t count, Laps *laps) {
  *laps = laps_between_marks(task->arena, activity_take(task->arena));
  return laps->count == count || FAIL_AS(task, FAILURE_ENVIRONMENT,
                                         "CUPTI recorded %zu runs where %zu were made", laps->count, count);
}

// NVML cannot tell another process from this server's own idle workers, but one that has work takes its turn
// in the middle of a long mark.
static bool listen_for_others(Task *task, Runner *runner, bool *is_shared) {
  if (!mark(task, runner, MARK_STEPS) || !mark(task, runner, (Bits)MARK_STEPS * LONG_MARK_TIMES) ||
      !mark(task, runner, MARK_STEPS) || !runner_finish(task, runner))
    return false;
  Samples times = {0};
  Activities activities = activity_take(task->arena);
  FOR_EACH (each, activities)
    if (each->kind == ACTIVITY_MARK) LIST_PUSH(task->arena, &times, activity_us(*each));
  *is_shared =
      times.count == 3 && times.items[1] > 1.2 * LONG_MARK_TIMES * fmin(times.items[0], times.items[2]);
  return true;
}

bool gpu_bench(Task *task, const BenchRequest *request, BenchEvidence *evidence) {
  static const Stopwatch stopwatch = {start, stop, read_laps, listen_for_others};
  static Runner twin;
  bool ok =
      activity_start(task, true) && bench_run(task, &session.runner, &twin, &stopwatch, request, evidence);
  activity_stop();
  return ok;
}
