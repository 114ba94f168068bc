// A problem's buffers and wanted values on a machine, and the comparisons with them.
#pragma once

#include "engine/base/hash.h"
#include "engine/device/machine.h"

typedef struct {
  Region working; // The buffer between its guard zones, as kernels see it.
  Region initial; // The same before the first launch. No kernel of the user's is told where it is.
  Region lanes;
} ResidentBuffer;

// Which of a check's wanted values there are.
typedef enum { WANTED_ALL, WANTED_SOME, WANTED_DEFERRED, WANTED_NONE } WantedReach;

typedef struct {
  Region wanted, scratch;
  WantedReach reach;
  CheckTraits traits;
} ResidentCheck;

// Zeroed apart from `machine`, it is empty.
typedef struct {
  const Machine *machine;
  Module *checks_module;
  Region results;

  bool is_ready, is_partial;
  Hash key;
  uint64_t budget; // For each step.
  ReferenceArguments arguments;
  ResidentBuffer buffers[MOST_BUFFERS];
  ResidentCheck checks[MOST_CHECKS];
} ResidentProblem;

// Does nothing if the problem is there already. If one of its steps fails, the evidence says so.
bool problem_prepare(Task *task, ResidentProblem *resident, const Plan *plan, uint64_t budget,
                     RunEvidence *evidence);
bool problem_reset_buffer(Task *task, const ResidentProblem *resident, size_t buffer);
// Fills in the evidence's checks, buffers and excerpts.
bool problem_examine(Task *task, ResidentProblem *resident, const Problem *problem, RunEvidence *evidence);
// Runs one of the kernels of kernels/checks.cu over about `threads` items.
bool problem_launch_check(Task *task, const ResidentProblem *resident, CheckKernel kernel, uint64_t threads,
                          void *argument);
// For a kernel that loops over `threads` items.
LaunchShape problem_launch_shape(const ResidentProblem *resident, uint64_t threads);

static inline Address problem_buffer_address(const ResidentProblem *resident, int buffer) {
  return resident->buffers[buffer].working.start + resident->machine->guard_bytes;
}
