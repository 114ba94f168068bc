#include "engine/device/reference_steps.h"

#include "engine/arch/arch.h"

#include <sys/param.h>

static bool launch_step(Task *task, ResidentProblem *resident, const PlanStep *step, Call call, Fault *fault,
                        IndexFault *index_fault) {
  const Machine *machine = resident->machine;
  ReferenceArguments *arguments = &resident->arguments;
  arguments->pass = step->pass;
  call.symbol = step->symbol, call.arguments = (void *[]){arguments};
  return machine->set(task, arguments->fault, 0, sizeof(IndexFault)) && machine->launch(task, &call, fault) &&
         (fault->kind || machine->finish(task, fault)) &&
         (fault->kind || machine->read(task, index_fault, arguments->fault, sizeof(IndexFault)));
}

static bool run_step(Task *task, ResidentProblem *resident, const Problem *problem, const PlanStep *step,
                     Call call, RunEvidence *evidence) {
  bool ok = launch_step(task, resident, step, call, &evidence->fault, &evidence->index_fault);
  if (evidence->fault.kind || evidence->index_fault.happened)
    evidence->failed_step = (int)(step - problem->steps.items);
  return ok;
}

static LaunchShape shape_of_warps(uint64_t threads) {
  return (LaunchShape){{(uint32_t)MIN(howmany(threads, WARP_THREADS), MOST_GRID_X), 1, 1},
                       {WARP_THREADS, 1, 1}};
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
  if (step->kind == STEP_ASSIGNS && resident->machine->is_known) call.shape = shape_of_warps(step->threads);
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

// Leaves these buffers, and no others, with room for a widened copy.
static bool make_room(Task *task, ResidentProblem *resident, const Problem *problem, BufferSet staged) {
  for (size_t i = 0; i < problem->buffers.count; i++) {
    Region *region = &resident->buffers[i].staged;
    if (region->start && !set_has(staged, i)) resident->machine->release(*region), *region = (Region){0};
    if (!region->start && set_has(staged, i) &&
        !resident->machine->allocate(task, buffer_values(&problem->buffers.items[i]) * sizeof(Bits), false,
                                     region))
      return false;
    resident->arguments.staged[i] = region->start;
  }
  return true;
}

bool steps_run(Task *task, ResidentProblem *resident, const Problem *problem, size_t first, size_t end,
               RunEvidence *evidence) {
  const PlanStep *steps = problem->steps.items;
  Module *module;
  if (!resident->machine->load(
          task, steps[first].is_candidates ? problem->candidates_reference : problem->reference, &module))
    return false;
  bool ok = true;
  for (size_t i = first; ok && i < end && evidence->failed_step < 0; i++)
    ok = make_room(task, resident, problem, steps[i].staged) &&
         run_within_budget(task, resident, problem, &steps[i], module, evidence);
  resident->machine->unload(module);
  return ok && make_room(task, resident, problem, 0);
}

static bool verify(Task *task, ResidentProblem *resident, const PlanStep *step, Module *module,
                   PropertyEvidence *evidence) {
  const Machine *machine = resident->machine;
  // Small blocks lose little when one of their threads meets what is unknown.
  Call call = {module,
               .shape = machine->is_known ? shape_of_warps(step->threads)
                                          : problem_launch_shape(resident, step->threads),
               .skips_unknown = true, .budget = resident->budget, .coverage = &evidence->coverage};
  Fault fault = {0};
  if (!machine->set(task, resident->arguments.breaches, 0, sizeof(Breaches)) ||
      !launch_step(task, resident, step, call, &fault, &evidence->index_fault))
    return false;
  if (fault.kind)
    return FAIL_AS(task, fault.kind == FAULT_UNSUPPORTED ? FAILURE_ENVIRONMENT : FAILURE_REQUEST,
                   "the code of a `verify` could not run to its end: %s", fault.message);
  return machine->read(task, &evidence->breaches, resident->arguments.breaches, sizeof(Breaches));
}

bool steps_verify(Task *task, ResidentProblem *resident, const Problem *problem, RunEvidence *evidence) {
  Module *module;
  if (!problem->properties.count) return true;
  for (int i = 0; i < (int)problem->buffers.count; i++)
    resident->arguments.final[i] = problem_final_address(resident, i);
  if (!resident->machine->load(task, problem->reference, &module)) return false;
  bool ok = true;
  for (size_t i = 0; ok && i < problem->properties.count; i++) {
    LIST_PUSH(task->arena, &evidence->properties, {0});
    ok = verify(task, resident, &problem->properties.items[i].step, module, LIST_LAST(evidence->properties));
  }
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
    if (!resident->machine->is_known(problem_final_address(resident, buffer) + element * shape->element_bytes,
                                     1))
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
  Call call = {.shape = shape_of_warps(step->threads), .budget = resident->budget};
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
