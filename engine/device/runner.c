#include "engine/device/runner.h"

#include <sys/param.h>

enum { MOST_PRINTED_BYTES = 256 << 10 };

void run_request_codec(Wire *wire, void *value) {
  RunRequest *request = value;
  plan_codec(wire, &request->plan);
  excerpts_codec(wire, &request->excerpts);
  WIRE(wire, request->budget);
}

static const Machine *machine_of(const Runner *runner) { return runner->problem.machine; }

static void unload(Runner *runner) {
  FOR_EACH (saved, runner->variables) machine_of(runner)->release(saved->initial);
  FOR_EACH (texture, runner->textures) machine_of(runner)->close_texture(texture);
  runner->variables.count = runner->textures.count = 0;
  if (runner->module && !runner->keeps_module) machine_of(runner)->unload(runner->module);
  runner->module = NULL, runner->keeps_module = false;
}

static bool refresh(Task *task, const Runner *runner, const Texture *texture) {
  return !texture->copy.start || machine_of(runner)->refresh_texture(task, texture);
}

static bool open_textures(Task *task, Runner *runner) {
  FOR_EACH (planned, runner->execution.textures) {
    LIST_PUSH(&runner->arena, &runner->textures,
              {*planned, problem_buffer_address(&runner->problem, planned->buffer)});
    Texture *texture = LIST_LAST(runner->textures);
    if (!machine_of(runner)->open_texture(task, texture) || !refresh(task, runner, texture)) return false;
  }
  return true;
}

bool runner_reload(Task *task, Runner *runner) {
  const Machine *machine = machine_of(runner);
  unload(runner);
  if (!machine->load(task, runner->execution.code, &runner->module)) return false;
  FOR_EACH (symbol, runner->execution.variables) {
    SavedVariable saved;
    if (!machine->find_variable(runner->module, *symbol, &saved.variable)) continue;
    if (!machine->allocate(task, saved.variable.bytes, false, &saved.initial)) return false;
    LIST_PUSH(&runner->arena, &runner->variables, saved);
    if (!machine->copy(task, saved.initial.start, saved.variable.start, saved.variable.bytes)) return false;
  }
  return open_textures(task, runner);
}

static bool adopt(Task *task, Runner *runner, const Execution *execution) {
  unload(runner);
  arena_free(&runner->arena);
  *runner = (Runner){.problem = runner->problem};
  wire_decode(&runner->arena, wire_encode(&runner->arena, execution_codec, execution), execution_codec,
              &runner->execution);
  return runner_reload(task, runner);
}

// `call` has what is only for the emulator.
static bool start_launch(Task *task, const Runner *runner, const PlanLaunch *launch, Call call,
                         Fault *fault) {
  uint8_t *bytes = arena_copy(task->arena, launch->arguments.data, launch->arguments.size);
  FOR_EACH (address, launch->addresses) {
    Bits bits = problem_buffer_address(&runner->problem, address->buffer) + (Address)address->offset;
    if (address->sampling) {
      const Texture *texture = &runner->textures.items[execution_texture(&runner->execution, address)];
      // The first launch finds it fresh, and a copy now would warm the cache for its timing.
      if (launch > runner->execution.launches.items && !refresh(task, runner, texture)) return false;
      bits = texture->handle;
    }
    store_bits(bytes + address->at, FORMAT_U64, bits);
  }
  void **arguments = NEW_ARRAY(task->arena, void *, launch->offsets.count);
  for (size_t i = 0; i < launch->offsets.count; i++) arguments[i] = bytes + launch->offsets.items[i];
  call.module = runner->module, call.symbol = launch->symbol, call.shape = launch->shape;
  call.arguments = arguments, call.is_users = true;
  return machine_of(runner)->launch(task, &call, fault);
}

// What the launches that are left would cost, going by the latest that were like them.
static uint64_t cost_to_come(const Runner *runner, const RunEvidence *evidence) {
  const PlanLaunch *launches = runner->execution.launches.items;
  uint64_t cost = 0;
  for (size_t i = evidence->launches.count; i < runner->execution.launches.count; i++) {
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
static bool run_launches(Task *task, const Runner *runner, uint64_t whole_budget, bool is_in_order,
                         RunEvidence *evidence) {
  Fault *fault = &evidence->fault;
  uint64_t budget = whole_budget;
  for (int i = 0; i < (int)runner->execution.launches.count && !fault->kind; i++) {
    const PlanLaunch *launch = &runner->execution.launches.items[i];
    task_enter(task, (Stage){str_printf(task->arena, "running %s", launch->kernel), i});
    LIST_PUSH(task->arena, &evidence->launches, {0});
    Coverage *coverage = LIST_LAST(evidence->launches);
    double started_s = clock_now_s();
    if (!start_launch(task, runner, launch,
                      (Call){.is_in_order = is_in_order, .budget = budget, .coverage = coverage}, fault) ||
        (!fault->kind && !machine_of(runner)->finish(task, fault)))
      return false;
    evidence->running_s += clock_now_s() - started_s;
    if (fault->kind) evidence->failed_launch = i;
    if (coverage->was_unordered) break;
    if (budget) budget = budget_after_launch(runner, evidence, whole_budget, budget);
  }
  return true;
}

static bool run_from_start(Task *task, Runner *runner, const RunRequest *request, bool is_in_order,
                           RunEvidence *evidence) {
  const Machine *machine = machine_of(runner);
  *evidence = (RunEvidence){.failed_step = -1, .failed_launch = -1, .running_s = evidence->running_s};
  machine->take_output(task->arena, 0, &evidence->printed_bytes);
  for (size_t i = 0; i < request->plan.problem.buffers.count; i++)
    if (!problem_reset_buffer(task, &runner->problem, i)) return false;
  if (!adopt(task, runner, &request->plan.execution) ||
      !run_launches(task, runner, request->budget, is_in_order, evidence))
    return false;
  evidence->printed = machine->take_output(task->arena, MOST_PRINTED_BYTES, &evidence->printed_bytes);
  return !LIST_LAST(evidence->launches)->was_unordered ||
         run_from_start(task, runner, request, true, evidence);
}

bool runner_run(Task *task, Runner *runner, const RunRequest *request, RunEvidence *evidence) {
  *evidence = (RunEvidence){.failed_step = -1, .failed_launch = -1, .printed = ""};
  if (!problem_prepare(task, &runner->problem, &request->plan, request->budget, evidence)) return false;
  if (evidence->failed_step >= 0) return true;
  if (!run_from_start(task, runner, request, false, evidence)) return false;
  if (evidence->fault.kind) return true;

  task_announce(task, "checking the results");
  evidence->excerpts = request->excerpts;
  if (!problem_examine(task, &runner->problem, &request->plan.problem, evidence)) return false;
  for (size_t i = 0; i < evidence->buffers.count; i++)
    runner->written[i] = evidence->buffers.items[i].inside.bytes;
  return true;
}

bool runner_reset(Task *task, Runner *runner) {
  for (size_t i = 0; i < MOST_BUFFERS; i++)
    if (runner->written[i] && !problem_reset_buffer(task, &runner->problem, i)) return false;
  FOR_EACH (saved, runner->variables)
    if (!machine_of(runner)->copy(task, saved->variable.start, saved->initial.start, saved->variable.bytes))
      return false;
  FOR_EACH (texture, runner->textures)
    if (!refresh(task, runner, texture)) return false;
  return true;
}

static bool refuse_fault(Task *task, Fault fault) {
  return !fault.kind ||
         FAIL_AS(task, FAILURE_CRASH,
                 "the kernel faulted when it was run again on the same inputs (%s), which suggests a race",
                 fault.message);
}

bool runner_launch(Task *task, Runner *runner, size_t first, size_t end) {
  for (size_t i = first; i < end; i++) {
    Fault fault = {0};
    if (!start_launch(task, runner, &runner->execution.launches.items[i], (Call){0}, &fault) ||
        !refuse_fault(task, fault))
      return false;
  }
  return true;
}

bool runner_finish(Task *task, Runner *runner) {
  Fault fault = {0};
  bool ok = machine_of(runner)->finish(task, &fault) && refuse_fault(task, fault);
  machine_of(runner)->take_output(task->arena, 0, &(uint64_t){0});
  return ok;
}
