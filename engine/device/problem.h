// A problem's buffers and wanted values on a machine, and the comparisons with them.
#pragma once

#include "engine/base/hash.h"
#include "engine/device/machine.h"

typedef struct {
  Region working; // The buffer between its guard zones, as kernels see it.
  Region initial; // The same before the first launch. No kernel of the user's is told where it is.
  Region lanes;
  Region staged; // During a setup.
  uint64_t bytes;
  bool has_contents;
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
  size_t buffer_count;
  uint8_t holders[MOST_BUFFERS]; // Those of the execution that ran last.
} ResidentProblem;

// Unless the problem is there already and ready, allocates it anew. Its steps must then be run.
bool problem_begin(Task *task, ResidentProblem *resident, const Plan *plan, uint64_t budget);
// Takes what a baseline's launches have left as the wanted values. The evidence has their buffers.
bool problem_adopt_outputs(Task *task, ResidentProblem *resident, const Problem *problem,
                           const RunEvidence *evidence);
// Makes it ready.
bool problem_finish(Task *task, ResidentProblem *resident, const Problem *problem);
void problem_release(ResidentProblem *resident);

bool problem_reset_buffer(Task *task, const ResidentProblem *resident, size_t buffer);
// Makes what the buffers hold now their first contents.
bool problem_keep_contents(Task *task, const ResidentProblem *resident);
// Fills in the evidence's buffers.
bool problem_examine_buffers(Task *task, const ResidentProblem *resident, RunEvidence *evidence);
// Also its checks, properties and excerpts.
bool problem_examine(Task *task, ResidentProblem *resident, const Problem *problem, RunEvidence *evidence);
// After that, in an inspection: looks for unset values in the buffers, and fills in the evidence's blames.
void problem_inspect_outputs(Arena *arena, const ResidentProblem *resident, const Problem *problem,
                             RunEvidence *evidence);
// Runs one of the kernels of kernels/checks.cu over about `threads` items.
bool problem_launch_check(Task *task, const ResidentProblem *resident, CheckKernel kernel, uint64_t threads,
                          void *argument);
// For a kernel that loops over `threads` items.
LaunchShape problem_launch_shape(const ResidentProblem *resident, uint64_t threads);

static inline Address problem_buffer_address(const ResidentProblem *resident, int buffer) {
  return resident->buffers[buffer].working.start + resident->machine->guard_bytes;
}

static inline Address problem_initial_address(const ResidentProblem *resident, int buffer) {
  return resident->buffers[buffer].initial.start + resident->machine->guard_bytes;
}

// Of the buffer that this one's name means in the end.
static inline Address problem_final_address(const ResidentProblem *resident, int buffer) {
  return problem_buffer_address(resident, resident->holders[buffer]);
}
