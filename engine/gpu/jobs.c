#include "engine/gpu/jobs.h"

#include "engine/gpu/machine.h"
#include "engine/gpu/measure.h"
#include "engine/gpu/session.h"
#include "engine/gpu/stopwatch.h"
#include "engine/workers/worker.h"

static bool leave(bool ok) {
  session_leave();
  return ok;
}

static bool take_inventory(Task *task, const void *request, void *reply) {
  (void)request;
  gpu_take_inventory(task, reply);
  return true;
}

static bool read_usage(Task *task, const void *request, void *reply) {
  gpu_read_usage(task, request, reply);
  return true;
}

static bool open_gpu(Task *task, const void *request, void *reply) {
  (void)reply;
  return session_open(task, *(const int *)request);
}

static bool try_counters(Task *task, const void *request, void *reply) {
  (void)request, (void)reply;
  return session_enter(task, SHARE_GPU) && leave(gpu_prepare_counters(task));
}

static bool run_plan(Task *task, const void *request, void *reply) {
  return session_enter(task, SHARE_GPU) && leave(runner_run(task, &session.runner, request, reply));
}

static bool run_sanitized(Task *task, const void *request, void *reply) {
  static Machine bare;
  const SanitizedRequest *wanted = request;
  SanitizedRun *run = reply;
  ResidentProblem *problem = &session.runner.problem;
  worker_retire();
  if (!session_open(task, wanted->gpu)) return false;
  bare = gpu_bare_machine(problem->machine, wanted->leaves_unwritten);
  problem->machine = &bare;
  if (!run_plan(task, &wanted->run, &run->evidence)) *run = (SanitizedRun){task_take_failure(task)};
  for (int i = 0; i < (int)problem->buffer_count; i++) run->buffers[i] = problem_buffer_address(problem, i);
  driver.cuDevicePrimaryCtxRelease(session.device); // The tools report some things only then.
  return true;
}

static bool time_plan(Task *task, const void *request, void *reply) {
  (void)request;
  return session_enter(task, HAVE_GPU_ALONE) && leave(gpu_time(task, reply));
}

static bool bench(Task *task, const void *request, void *reply) {
  return session_enter(task, HAVE_GPU_ALONE) && leave(gpu_bench(task, request, reply));
}

static bool count(Task *task, const void *request, void *reply) {
  const Focus *focus = request;
  return session_enter(task, HAVE_GPU_ALONE) && leave(gpu_count(task, focus->launch, reply));
}

static bool read_metrics(Task *task, const void *request, void *reply) {
  const Focus *focus = request;
  return session_enter(task, HAVE_GPU_ALONE) &&
         leave(gpu_read_metrics(task, focus->launch, focus->metrics, reply));
}

static bool prepare_patching(Task *task, const void *request, void *reply) {
  return open_gpu(task, request, reply) && gpu_prepare_instruction_counts(task);
}

static bool count_instructions(Task *task, const void *request, void *reply) {
  worker_retire();
  const Focus *focus = request;
  return session_enter(task, HAVE_GPU_ALONE) && leave(gpu_count_instructions(task, focus->launch, reply));
}

static bool sample_stalls(Task *task, const void *request, void *reply) {
  const Focus *focus = request;
  return session_enter(task, HAVE_GPU_ALONE) &&
         leave(gpu_sample_stalls(task, focus->launch, focus->launch_us, reply));
}

static void index_codec(Wire *wire, void *value) { WIRE(wire, *(int *)value); }

static void focus_codec(Wire *wire, void *value) {
  Focus *focus = value;
  WIRE(wire, focus->launch);
  WIRE(wire, focus->launch_us);
  wire_strings(wire, &focus->metrics);
}

static void sanitized_request_codec(Wire *wire, void *value) {
  SanitizedRequest *request = value;
  WIRE(wire, request->gpu);
  WIRE(wire, request->leaves_unwritten);
  run_request_codec(wire, &request->run);
}

static void sanitized_run_codec(Wire *wire, void *value) {
  SanitizedRun *run = value;
  failure_codec(wire, &run->failure);
  run_evidence_codec(wire, &run->evidence);
  WIRE(wire, run->buffers);
}

const Job gpu_sanitized_job = {"sanitized run",          sanitized_request_codec, sanitized_run_codec,
                               sizeof(SanitizedRequest), sizeof(SanitizedRun),    run_sanitized};
const Job gpu_inventory_job = {"inventory",          NULL,          gpu_inventory_codec, 0,
                               sizeof(GpuInventory), take_inventory};
const Job gpu_usage_job = {"usage",          gpu_inventory_codec, gpu_usage_codec, sizeof(GpuInventory),
                           sizeof(GpuUsage), read_usage};
const Job gpu_open_job = {"open", index_codec, NULL, sizeof(int), 0, open_gpu};
const Job gpu_counter_access_job = {"counter access", NULL, NULL, 0, 0, try_counters};
const Job gpu_run_job = {
    "run", run_request_codec, run_evidence_codec, sizeof(RunRequest), sizeof(RunEvidence), run_plan};
const Job gpu_time_job = {"time", NULL, timing_codec, 0, sizeof(Timing), time_plan};
const Job gpu_bench_job = {
    "bench", bench_request_codec, bench_evidence_codec, sizeof(BenchRequest), sizeof(BenchEvidence), bench};
const Job gpu_counters_job = {"counters",    focus_codec,      counters_codec,
                              sizeof(Focus), sizeof(Counters), count};
const Job gpu_stalls_job = {"stalls",      focus_codec,          stall_samples_codec,
                            sizeof(Focus), sizeof(StallSamples), sample_stalls};
const Job gpu_metrics_job = {"metrics",     focus_codec,      readings_codec,
                             sizeof(Focus), sizeof(Readings), read_metrics};
const Job gpu_patching_job = {"patching", index_codec, NULL, sizeof(int), 0, prepare_patching};
const Job gpu_instructions_job = {
    "instructions",    focus_codec, instruction_counts_codec, sizeof(Focus), sizeof(InstructionCounts),
    count_instructions};
