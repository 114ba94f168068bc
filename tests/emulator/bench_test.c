// The loop of timed runs, on the emulator with a stopwatch that makes its times up.
#include "agents/subject.h"
#include "engine/emulator/machine.h"
#include "tests/support/test.h"

static struct {
  Laps unread;
  Text order;
  const Runner *first;
  size_t laps, spoilt_lap;
} watch;

// A kernel's time is its block's size.
static bool start(Task *task, const Runner *runner, bool is_warm) {
  uint32_t threads = *runner->instance.execution.launches.items->shape.block;
  LIST_PUSH(task->arena, &watch.unread, {threads, 20});
  text_item(&watch.order, " ", "%u%s", threads, runner == watch.first ? "" : "t");
  return !is_warm;
}

static bool stop(Task *task, const Runner *runner) {
  return ++watch.laps != watch.spoilt_lap ||
         runner->problem.machine->set(task, problem_buffer_address(&runner->problem, 1), 0, 4);
}

static bool read_laps(Task *task, size_t count, Laps *laps) {
  *laps = watch.unread, watch.unread = (Laps){0};
  return laps->count == count || FAIL(task, "%zu laps of %zu", laps->count, count);
}

static bool listen_for_others(Task *task, Runner *runner, bool *is_shared) {
  return *is_shared = task && runner;
}

static Plan plan_with(int threads) {
  Request request = {"/", "sm_90",
                     .source = "__global__ void k(int *y, const int *x) { int i = blockIdx.x * blockDim.x + "
                               "threadIdx.x; y[i] += x[i]; }",
                     FORMAT("int x[256] = random(1, 99); int y[256] = random(1, 99); k<<<256 / %1$d, "
                            "%1$d>>>(y, x); expect y[i] = y[i] + x[i];",
                            threads),
                     .device = "emulator"};
  Subject subject = {new_task(), &request, &(Report){test_arena}};
  assert_true(subject_plan(&subject));
  return subject.program.plan;
}

static BenchEvidence bench(BenchRequest request, size_t spoilt_lap) {
  static const Stopwatch stopwatch = {start, stop, read_laps, listen_for_others};
  static Runner runner, twin;
  runner.problem.machine = emulator_machine();
  memset(&watch, 0, sizeof watch);
  watch.order.arena = test_arena, watch.first = &runner, watch.spoilt_lap = spoilt_lap;
  request.run.plan = plan_with(64), request.twins_seed = 7, request.most_s = 1000;
  Task *task = new_task();
  BenchEvidence evidence = {0};
  require(runner_run(task, &runner, &request.run, &(RunEvidence){0}) &&
              bench_run(task, &runner, &twin, &stopwatch, &request, &evidence),
          "%s", task->failure.message);
  return evidence;
}

TEST(rivals_take_turns_in_both_orders_on_both_problems) {
  BenchEvidence evidence =
      bench((BenchRequest){.rival = plan_with(128).execution, true, .most_rounds = 400}, 0);
  assert_false(evidence.has_failed);
  assert_string_equal(watch.order.data, "64 128 128 64 64t 128t 128t 64t 64 128 128 64 64t 128t 128t 64t");
  Result result = result_of(test_arena, evidence.rounds);
  assert_true(result.low == 2 && result.high == 2 && result.standing == STANDING_FASTER &&
              evidence.is_gpu_shared);
  assert_int_equal(evidence.conducts[ENTRANT_RIVAL].changed, 2);
}

TEST(each_timed_run_is_checked) {
  BenchEvidence evidence = bench((BenchRequest){.uses_twin = true, .most_rounds = 400}, 6);
  assert_true(evidence.has_failed && evidence.was_timed && evidence.was_on_twin &&
              evidence.failed == ENTRANT_OWN);
  assert_int_equal(evidence.failure.checks.items->totals.wrong, 1);
  assert_int_equal(evidence.rounds.count, 0);
}

TEST(a_clear_loser_runs_once) {
  assert_int_equal(bench((BenchRequest){.most_rounds = 3, .hopeless_us = 60}, 0).rounds.count, 1);
  assert_int_equal(bench((BenchRequest){.most_rounds = 3, .hopeless_us = 70}, 0).rounds.count, 3);
}
