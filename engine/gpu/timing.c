// The time of each of a plan's launches.
#include "engine/gpu/activity.h"
#include "engine/gpu/measure.h"
#include "engine/gpu/session.h"

enum { FEWEST_RUNS = 5, MOST_RUNS = 41 };
static const double TIMING_BUDGET_S = 0.008;

static Duration duration_of(Arena *arena, double *samples_us, size_t count) {
  Quantiles spread = quantiles_of(arena, (Samples){samples_us, count});
  return (Duration){spread.median, spread.lower_quartile, spread.upper_quartile};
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

static bool summarise(Task *task, Activities activities, Timing *timing) {
  size_t launches = session.runner.instance.execution.launches.count, runs = timing->runs;
  if (!runs || activities.count != runs * launches)
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "CUPTI recorded %zu launches where %zu were made",
                   activities.count, runs * launches);
  double *samples = NEW_ARRAY(task->arena, double, runs), *totals = NEW_ARRAY(task->arena, double, runs);
  for (size_t launch = 0; launch < launches; launch++) {
    for (size_t run = 0; run < runs; run++) {
      totals[run] += samples[run] = activity_us(activities.items[run * launches + launch]);
      if (!samples[run]) return FAIL_AS(task, FAILURE_ENVIRONMENT, "CUPTI recorded a launch with no time");
    }
    LIST_PUSH(task->arena, &timing->launches, duration_of(task->arena, samples, runs));
  }
  timing->total = duration_of(task->arena, totals, runs);
  return true;
}

bool gpu_time(Task *task, Timing *timing) {
  bool ok = activity_start(task, false) && run_repeatedly(task, &timing->runs) &&
            summarise(task, activity_take(task->arena), timing);
  activity_stop();
  return ok;
}
