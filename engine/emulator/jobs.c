#include "engine/emulator/jobs.h"

#include "engine/device/bench.h"
#include "engine/emulator/machine.h"

static Runner runner;

static bool run_plan(Task *task, const void *request, void *reply) {
  runner.problem.machine = emulator_machine();
  return runner_run(task, &runner, request, reply);
}

// Memory is dearer here than on a GPU, so the twin is not kept.
static bool bench(Task *task, const void *request, void *reply) {
  Runner twin = {0};
  bool ok = bench_run(task, &runner, &twin, NULL, request, reply);
  instance_close(&twin.instance), problem_release(&twin.problem);
  if (twin.problem.results.start) twin.problem.machine->release(twin.problem.results);
  return ok;
}

const Job emulator_bench_job = {"check twice",        bench_request_codec,   bench_evidence_codec,
                                sizeof(BenchRequest), sizeof(BenchEvidence), bench};
const Job emulator_run_job = {"emulate",          run_request_codec,   run_evidence_codec,
                              sizeof(RunRequest), sizeof(RunEvidence), run_plan};
