#include "engine/device/runner.h"

#include "engine/device/reference_steps.h"

#include <sys/param.h>

enum { MOST_PRINTED_BYTES = 256 << 10 };

static const BufferSet ALL_BUFFERS = ~0ULL;

void run_request_codec(Wire *wire, void *value) {
  RunRequest *request = value;
  plan_codec(wire, &request->plan);
  excerpts_codec(wire, &request->excerpts);
  WIRE(wire, request->budget);
  inspection_codec(wire, &request->inspection);
  counting_codec(wire, &request->counting);
}

static const Machine *machine_of(const Runner *runner) { return runner->problem.machine; }

// What the launches that are left would cost, going by the latest that were like them.
static uint64_t cost_to_come(const Runner *runner, const RunEvidence *evidence) {
  const PlanLaunch *launches = runner->instance.execution.launches.items;
  uint64_t cost = 0;
  for (size_t i = evidence->launches.count; i < runner->instance.execution.launches.count; i++) {
    size_t like = evidence->launches.count;
    while (like && !(evidence->launches.items[like - 1].blocks == volume_of(launches[i].shape.grid) &&
                     str_equal(launches[like - 1].symbol, launches[i].symbol)))
      like--;
    if (like) cost += evidence->launches.items[like - 1].cost;
  }
  return cost;
}

// A long plan that is far over the budget cannot pass, so it is given up after a share of it.
static uint64_t budget_after_launch(const Runner *runner, const RunEvidence *evidence, uint64_t whole,
                                    uint64_t before) {
  enum { SHARES = 8, MARGIN = 2 };
  uint64_t after = before - MIN(before - BUDGET_SPENT, LIST_LAST(evidence->launches)->cost),
           mark = whole - whole / SHARES;
  return before > mark && after <= mark && cost_to_come(runner, evidence) / MARGIN > after ? BUDGET_SPENT
                                                                                           : after;
}

// One at a time, so that a fault or a hang is known to be that launch's.
static bool run_next(Task *task, const Runner *runner, Launches launches, Call call, RunEvidence *evidence) {
  int index = (int)evidence->launches.count;
  const PlanLaunch *launch = &launches.items[index];
  Fault *fault = &evidence->fault;
  static const char *const whose[] = {
      [PART_LAUNCHES] = "", [PART_SETUPS] = "the setup ", [PART_BASELINE] = "the baseline's "};
  task_enter(task, (Stage){str_printf(task->arena, "running %s%s", whose[evidence->part], launch->kernel),
                           evidence->part == PART_LAUNCHES ? index : NO_LAUNCH});
  LIST_PUSH(task->arena, &evidence->launches, {0});
  call.coverage = LIST_LAST(evidence->launches), call.position = (size_t)index;
  double started_s = clock_now_s();
  if (!instance_launch(task, &runner->instance, launch, call, fault) ||
      (!fault->kind && !machine_of(runner)->finish(task, fault)))
    return false;
  evidence->running_s += clock_now_s() - started_s;
  if (fault->kind) evidence->failed_launch = index;
  return true;
}

static bool run_launches(Task *task, const Runner *runner, uint64_t whole_budget, bool is_in_order,
                         RunEvidence *evidence) {
  Launches launches = runner->instance.execution.launches;
  Call call = {.is_in_order = is_in_order, .budget = whole_budget};
  for (size_t i = 0; i < launches.count; i++) {
    if (!instance_fill(task, &runner->instance, i) || !run_next(task, runner, launches, call, evidence))
      return false;
    if (evidence->fault.kind || LIST_LAST(evidence->launches)->was_unordered) return true;
    if (call.budget) call.budget = budget_after_launch(runner, evidence, whole_budget, call.budget);
  }
  return instance_fill(task, &runner->instance, launches.count) &&
         instance_collect_externs(task, &runner->instance);
}

static void begin_part(RunEvidence *evidence, Part part) {
  *evidence = (RunEvidence){part, .failed_step = -1, .failed_launch = -1, .printed = "",
                            .running_s = part == evidence->part ? evidence->running_s : 0};
}

static bool run_from_start(Task *task, Runner *runner, Part part, uint64_t budget, bool is_in_order,
                           RunEvidence *evidence) {
  const Machine *machine = machine_of(runner);
  Instance *instance = &runner->instance;
  begin_part(evidence, part);
  machine->take_output(task->arena, 0, &evidence->printed_bytes);
  memcpy(runner->problem.holders, instance->execution.holders, sizeof runner->problem.holders);
  if (!instance_reset(task, instance, ALL_BUFFERS) ||
      !run_launches(task, runner, budget, is_in_order, evidence))
    return false;
  evidence->printed = machine->take_output(task->arena, MOST_PRINTED_BYTES, &evidence->printed_bytes);
  if (!LIST_LAST(evidence->launches)->was_unordered) return true;
  // Loading empties the heap, where only a setup can have left something that counts.
  return (instance->execution.setups.count || instance_reload(task, instance)) &&
         run_from_start(task, runner, part, budget, true, evidence);
}

// Whether what was run to make the problem went wrong, or did not all run where it had to.
static bool has_stopped(const RunEvidence *evidence) {
  FOR_EACH (buffer, evidence->buffers)
    if (buffer->before.bytes || buffer->after.bytes) return true;
  const Coverage *last =
      evidence->part == PART_SETUPS && evidence->launches.count ? LIST_LAST(evidence->launches) : NULL;
  return evidence->fault.kind || evidence->failed_step >= 0 || (last && last->finished < last->blocks);
}

// None of a setup is sampled, so that the first contents hold nothing unknown.
static bool launch_setups(Task *task, Runner *runner, size_t count, uint64_t budget, RunEvidence *evidence) {
  if (!instance_reset(task, &runner->instance, ALL_BUFFERS)) return false;
  Call call = {.is_in_order = true, .budget = budget, .is_all_or_none = true};
  for (size_t i = 0; i < count && !has_stopped(evidence); i++)
    if (!run_next(task, runner, runner->instance.execution.setups, call, evidence)) return false;
  return true;
}

static bool run_setups(Task *task, Runner *runner, size_t count, uint64_t budget, RunEvidence *evidence) {
  Instance *instance = &runner->instance;
  if (!launch_setups(task, runner, count, budget, evidence)) return false;
  return has_stopped(evidence) ||
         (instance_collect_externs(task, instance) &&
          problem_examine_buffers(task, &runner->problem, evidence) &&
          problem_keep_contents(task, &runner->problem) && instance_keep_variables(task, instance));
}

// A setup launch finds an `extern` with no contents as the source made it.
static bool open_for_setups(Task *task, Runner *runner, const Problem *problem, const Execution *execution) {
  if (!instance_open(task, &runner->instance, &runner->problem, execution)) return false;
  FOR_EACH (each, execution->externs) {
    const PlanBuffer *buffer = &problem->buffers.items[each->buffer];
    if (buffer->is_poisoned && buffer->has_contents &&
        !machine_of(runner)->copy(task, problem_initial_address(&runner->problem, each->buffer),
                                  runner->instance.buffers[each->buffer], buffer_bytes(buffer)))
      return false;
  }
  return true;
}

static bool are_run_together(const PlanStep *a, const PlanStep *b) {
  return (a->kind == STEP_LAUNCH) == (b->kind == STEP_LAUNCH) && a->is_candidates == b->is_candidates;
}

static bool make_problem(Task *task, Runner *runner, const RunRequest *request, RunEvidence *evidence) {
  const Problem *problem = &request->plan.problem;
  const PlanStep *steps = problem->steps.items;
  bool has_baseline = problem->baseline.launches.count;
  const Execution *owner = has_baseline ? &problem->baseline : &request->plan.execution;
  if ((has_baseline || owner->setups.count) && !open_for_setups(task, runner, problem, owner)) return false;
  for (size_t first = 0, end = 0; first < problem->steps.count && !has_stopped(evidence); first = end) {
    while (end < problem->steps.count && are_run_together(&steps[first], &steps[end])) end++;
    if (steps[first].kind == STEP_LAUNCH ? !run_setups(task, runner, end - first, request->budget, evidence)
                                         : !steps_run(task, &runner->problem, problem, first, end, evidence))
      return false;
  }
  if (problem->wants_baselines_outputs && !has_stopped(evidence) &&
      !(run_from_start(task, runner, PART_BASELINE, request->budget, false, evidence) &&
        (has_stopped(evidence) || (problem_examine_buffers(task, &runner->problem, evidence) &&
                                   problem_adopt_outputs(task, &runner->problem, problem, evidence)))))
    return false;
  if (has_baseline) instance_close(&runner->instance);
  return has_stopped(evidence) || problem_finish(task, &runner->problem, problem);
}

static bool examine(Task *task, Runner *runner, const Problem *problem, RunEvidence *evidence) {
  if (!problem_examine(task, &runner->problem, problem, evidence)) return false;
  runner->written = 0, runner->is_midway = false;
  for (size_t i = 0; i < evidence->buffers.count; i++)
    runner->written |= (BufferSet)(evidence->buffers.items[i].inside.bytes != 0) << i;
  return true;
}

static bool run_and_examine(Task *task, Runner *runner, const RunRequest *request, uint64_t budget,
                            RunEvidence *evidence) {
  if (!run_from_start(task, runner, PART_LAUNCHES, budget, false, evidence)) return false;
  if (evidence->fault.kind) return true;

  task_announce(task, "checking the results");
  evidence->excerpts = request->excerpts;
  return examine(task, runner, &request->plan.problem, evidence);
}

static bool inspect(Task *task, Runner *runner, const RunRequest *request, RunEvidence *evidence) {
  enum { SLOWDOWN = 2 }; // Of an operation under the checkers, as far as the budget allows for it.
  machine_of(runner)->begin_inspection(&request->inspection);
  bool ok = run_and_examine(task, runner, request, request->budget / SLOWDOWN, evidence);
  if (ok && !evidence->fault.kind && evidence->failed_step < 0)
    problem_inspect_outputs(task->arena, &runner->problem, &request->plan.problem, evidence);
  evidence->was_overwhelmed = !machine_of(runner)->end_inspection(task->arena, &evidence->hazards);
  return ok;
}

static bool count(Task *task, Runner *runner, const RunRequest *request, RunEvidence *evidence) {
  machine_of(runner)->begin_counting(&request->counting);
  bool ok = run_and_examine(task, runner, request, request->budget, evidence);
  evidence->tallies = machine_of(runner)->end_counting(task->arena);
  return ok;
}

bool runner_run(Task *task, Runner *runner, const RunRequest *request, RunEvidence *evidence) {
  ResidentProblem *problem = &runner->problem;
  begin_part(evidence, PART_SETUPS);
  instance_close(&runner->instance);
  bool ok = problem_begin(task, problem, &request->plan, request->budget) &&
            (problem->is_ready || make_problem(task, runner, request, evidence));
  if (!ok || !problem->is_ready) return instance_close(&runner->instance), problem_release(problem), ok;
  if (!runner->instance.module && !instance_open(task, &runner->instance, problem, &request->plan.execution))
    return false;
  if (request->counting.group_blocks.count) return count(task, runner, request, evidence);
  return request->inspection.places.count ? inspect(task, runner, request, evidence)
                                          : run_and_examine(task, runner, request, request->budget, evidence);
}

// The problem has what the setups leave in buffers, but not what they leave in this code's variables.
static bool repeat_setups(Task *task, Runner *runner, uint64_t budget, RunEvidence *evidence) {
  Instance *instance = &runner->instance;
  size_t setups = instance->execution.setups.count;
  if (!setups || !instance->variables.count) return true;
  return launch_setups(task, runner, setups, budget, evidence) &&
         (has_stopped(evidence) || instance_keep_variables(task, instance));
}

bool runner_run_other(Task *task, Runner *runner, const Execution *other, const RunRequest *request,
                      RunEvidence *evidence) {
  begin_part(evidence, PART_SETUPS);
  return instance_open(task, &runner->instance, &runner->problem, other) &&
         repeat_setups(task, runner, request->budget, evidence) &&
         (has_stopped(evidence) || run_and_examine(task, runner, request, request->budget, evidence));
}

bool runner_examine(Task *task, Runner *runner, const Problem *problem, RunEvidence *evidence) {
  *evidence = (RunEvidence){0};
  begin_part(evidence, PART_LAUNCHES);
  memcpy(runner->problem.holders, runner->instance.execution.holders, sizeof runner->problem.holders);
  return instance_collect_externs(task, &runner->instance) && examine(task, runner, problem, evidence);
}

bool runner_reset(Task *task, Runner *runner) {
  return instance_reset(task, &runner->instance, runner->is_midway ? ALL_BUFFERS : runner->written);
}

static bool refuse_fault(Task *task, Fault fault) {
  return !fault.kind ||
         FAIL_AS(task, FAILURE_CRASH,
                 "the kernel faulted when it was run again on the same inputs (%s), which suggests a race",
                 fault.message);
}

bool runner_start(Task *task, Runner *runner, size_t launch) {
  const Execution *execution = &runner->instance.execution;
  Fault fault = {0};
  runner->is_midway = launch + 1 < execution->launches.count || execution->fills.count;
  return instance_launch(task, &runner->instance, &execution->launches.items[launch], (Call){0}, &fault) &&
         refuse_fault(task, fault);
}

bool runner_start_before(Task *task, Runner *runner, size_t launch) {
  for (size_t i = 0; i < launch; i++)
    if (!instance_fill(task, &runner->instance, i) || !runner_start(task, runner, i)) return false;
  runner->is_midway = launch < runner->instance.execution.launches.count;
  return instance_fill(task, &runner->instance, launch);
}

bool runner_finish(Task *task, Runner *runner) {
  Fault fault = {0};
  bool ok = machine_of(runner)->finish(task, &fault) && refuse_fault(task, fault);
  machine_of(runner)->take_output(task->arena, 0, &(uint64_t){0});
  return ok;
}
