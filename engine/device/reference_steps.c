#include "engine/device/reference_steps.h"

#include "engine/arch/arch.h"

#include <sys/param.h>

static bool run_step(Task *task, ResidentProblem *resident, const Problem *problem, const PlanStep *step,
                     Call call, RunEvidence *evidence) {
  const Machine *machine = resident->machine;
  ReferenceArguments *arguments = &resident->arguments;
  Fault *fault = &evidence->fault;
  arguments->pass = step->pass;
  call.symbol = step->symbol, call.arguments = (void *[]){arguments};
  bool ok =
      machine->set(task, arguments->fault, 0, sizeof(IndexFault)) && machine->launch(task, &call, fault) &&
      (fault->kind || machine->finish(task, fault)) &&
      (fault->kind || machine->read(task, &evidence->index_fault, arguments->fault, sizeof(IndexFault)));
  if (fault->kind || evidence->index_fault.happened)
    evidence->failed_step = (int)(step - problem->steps.items);
  return ok;
}

static bool forget_wanted(Task *task, const ResidentProblem *resident, const ResidentCheck *check) {
  return resident->machine->set(task, check->wanted.start, UNCHECKED_HALF, check->wanted.bytes);
}

static bool run_within_budget(Task *task, ResidentProblem *resident, const Problem *problem,
                              const PlanStep *step, Module *module, RunEvidence *evidence) {
  Coverage coverage = {0};
  Call call = {module, .shape = problem_launch_shape(resident, step->threads), .coverage = &coverage};
  ResidentCheck *checks = &resident->checks[step->first_check];
  if (step->check_count && checks->reach == WANTED_NONE) return true;
  resident->arguments.is_partial = step->check_count && checks->reach == WANTED_SOME;
  if (step->kind != STEP_WHOLE) call.budget = resident->budget;
  call.is_all_or_none = step->kind != STEP_ASSIGNS;
  // Few and long points are sampled more evenly in small blocks.
  if (step->kind == STEP_ASSIGNS && resident->machine->is_known)
    call.shape = (LaunchShape){{(uint32_t)MIN(howmany(step->threads, WARP_THREADS), MOST_GRID_X), 1, 1},
                               {WARP_THREADS, 1, 1}};
  if (!run_step(task, resident, problem, step, call, evidence)) return false;
  if (coverage.finished == coverage.blocks || evidence->failed_step >= 0) return true;
  if (step->kind == STEP_WHOLE)
    return FAIL_AS(task, FAILURE_TIMEOUT,
                   "there was no time to make the script's contents and wanted values");
  for (ResidentCheck *check = checks; check < checks + step->check_count; check++) {
    check->reach = step->kind == STEP_ELEMENTS                             ? WANTED_DEFERRED
                   : step->kind == STEP_ASSIGNS && !coverage.was_cut_short ? WANTED_SOME
                                                                           : WANTED_NONE;
    if (check->reach == WANTED_NONE && !forget_wanted(task, resident, check)) return false;
  }
  return true;
}

bool steps_run(Task *task, ResidentProblem *resident, const Problem *problem, RunEvidence *evidence) {
  Module *module;
  if (!problem->steps.count) return true;
  if (!resident->machine->load(task, problem->reference, &module)) return false;
  bool ok = true;
  for (size_t i = 0; ok && i < problem->steps.count && evidence->failed_step < 0; i++)
    ok = run_within_budget(task, resident, problem, &problem->steps.items[i], module, evidence);
  resident->machine->unload(module);
  return ok;
}

// With a warp for a block, and a thread for each element.
static BlockIndices blocks_with_known_results(Arena *arena, const ResidentProblem *resident,
                                              const Problem *problem, size_t check) {
  int buffer = problem->checks.items[check].buffer;
  const BufferShape *shape = &problem->buffers.items[buffer].shape;
  BlockIndices blocks = {0};
  for (uint64_t element = 0; element < shape->count; element++) {
    if (!resident->machine->is_known(
            problem_buffer_address(resident, buffer) + element * shape->element_bytes, 1))
      continue;
    LIST_PUSH(arena, &blocks, element / WARP_THREADS);
    element |= WARP_THREADS - 1;
  }
  return blocks;
}

bool steps_run_deferred(Task *task, ResidentProblem *resident, const Problem *problem, size_t check,
                        RunEvidence *evidence) {
  const PlanStep *step = problem->steps.items;
  while (step->kind != STEP_ELEMENTS || step->first_check != check) step++;
  uint32_t warps = (uint32_t)MIN(howmany(step->threads, WARP_THREADS), MOST_GRID_X);
  Call call = {.shape = {{warps, 1, 1}, {WARP_THREADS, 1, 1}}, .budget = resident->budget};
  if (!forget_wanted(task, resident, &resident->checks[check])) return false;
  if (step->threads == problem->buffers.items[problem->checks.items[check].buffer].shape.count) {
    call.blocks = blocks_with_known_results(task->arena, resident, problem, check);
    if (!call.blocks.count) return true;
  }
  if (!resident->machine->load(task, problem->reference, &call.module)) return false;
  bool ok = run_step(task, resident, problem, step, call, evidence);
  resident->machine->unload(call.module);
  return ok;
}
