#include "engine/emulator/jobs.h"

#include "engine/device/runner.h"
#include "engine/emulator/machine.h"

static bool run_plan(Task *task, const void *request, void *reply) {
  static Runner runner;
  runner.problem.machine = emulator_machine();
  return runner_run(task, &runner, request, reply);
}

const Job emulator_run_job = {"emulate",          run_request_codec,   run_evidence_codec,
                              sizeof(RunRequest), sizeof(RunEvidence), run_plan};
