// Runs plans on a machine, inside its worker. The last plan stays, so that it can be run again and measured.
#pragma once

#include "engine/device/problem.h"

typedef struct {
  Plan plan;
  Excerpts excerpts; // The parts of buffers to bring back.
  uint64_t budget;   // On the emulator: for all the launches, and for each reference.
} RunRequest;

Codec run_request_codec;

typedef struct {
  Region variable, initial;
} SavedVariable;

// Zeroed apart from `problem.machine`, it is empty.
typedef struct {
  ResidentProblem problem;
  Arena arena; // Holds what follows.
  Execution execution;
  Module *module;
  bool keeps_module; // It is not unloaded when another takes its place.
  LIST(SavedVariable) variables;
  LIST(Texture) textures; // As the execution lists them.
  bool written[MOST_BUFFERS];
} Runner;

// Runs the plan once from its first contents, and checks the results.
bool runner_run(Task *task, Runner *runner, const RunRequest *request, RunEvidence *evidence);

// These repeat the last plan, which must have run without a fault.
// Puts back the buffers and variables that it changed.
bool runner_reset(Task *task, Runner *runner);
// Starts launches [first, end), and does not wait for them.
bool runner_launch(Task *task, Runner *runner, size_t first, size_t end);
// Waits for them. A fault now is a failure, since the first run had none.
bool runner_finish(Task *task, Runner *runner);
// Loads the code anew, for tools that only see modules loaded after they start.
bool runner_reload(Task *task, Runner *runner);
