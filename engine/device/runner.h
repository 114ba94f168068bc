// Runs plans on a machine, inside its worker. The last plan stays, so that it can be run again and measured.
#pragma once

#include "engine/device/instance.h"

typedef struct {
  Plan plan;
  Excerpts excerpts;     // The parts of buffers to bring back.
  uint64_t budget;       // On the emulator: for all the launches, and for each reference.
  Inspection inspection; // On the emulator, as is this.
  Counting counting;
} RunRequest;

Codec run_request_codec;

// Zeroed apart from `problem.machine`, it is empty.
typedef struct {
  ResidentProblem problem;
  Instance instance;
  BufferSet written; // What a whole run leaves changed.
  bool is_midway;    // The last run stopped short, so others may have changed too.
} Runner;

// Runs the plan once from its first contents, and checks the results.
bool runner_run(Task *task, Runner *runner, const RunRequest *request, RunEvidence *evidence);

// The same with other code and launches, on the problem of that request, which was the last.
bool runner_run_other(Task *task, Runner *runner, const Execution *other, const RunRequest *request,
                      RunEvidence *evidence);

// These repeat the last plan, which must have run without a fault.
// Puts back the buffers and variables that it changed.
bool runner_reset(Task *task, Runner *runner);
// Starts all that comes before that launch, and does not wait for it. With the count of launches, that is
// all.
bool runner_start_before(Task *task, Runner *runner, size_t launch);
// Starts the launch itself.
bool runner_start(Task *task, Runner *runner, size_t launch);
// Waits for them. A fault now is a failure, since the first run had none.
bool runner_finish(Task *task, Runner *runner);
// Checks the results of a whole run.
bool runner_examine(Task *task, Runner *runner, const Problem *problem, RunEvidence *evidence);
