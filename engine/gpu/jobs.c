#include "engine/gpu/jobs.h"

#include "engine/gpu/measure.h"
#include "engine/gpu/session.h"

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

static bool time_plan(Task *task, const void *request, void *reply) {
  (void)request;
  return session_enter(task, HAVE_GPU_ALONE) && leave(gpu_time(task, reply));
}

static bool count(Task *task, const void *request, void *reply) {
  const Focus *focus = request;
  return session_enter(task, HAVE_GPU_ALONE) && leave(gpu_count(task, focus->launch, reply));
}

static bool sample_stalls(Task *task, const void *request, void *reply) {
  const Focus *focus = request;
  return session_enter(task, HAVE_GPU_ALONE) &&
         leave(gpu_sample_stalls(task, focus->launch, focus->launch_us, reply));
}

static void index_codec(Wire *wire, void *value) { WIRE(wire, *(int *)value); }
static void focus_codec(Wire *wire, void *value) { WIRE(wire, *(Focus *)value); }

const Job gpu_inventory_job = {"inventory",          NULL,          gpu_inventory_codec, 0,
                               sizeof(GpuInventory), take_inventory};
const Job gpu_usage_job = {"usage",          gpu_inventory_codec, gpu_usage_codec, sizeof(GpuInventory),
                           sizeof(GpuUsage), read_usage};
const Job gpu_open_job = {"open", index_codec, NULL, sizeof(int), 0, open_gpu};
const Job gpu_counter_access_job = {"counter access", NULL, NULL, 0, 0, try_counters};
const Job gpu_run_job = {
    "run", run_request_codec, run_evidence_codec, sizeof(RunRequest), sizeof(RunEvidence), run_plan};
const Job gpu_time_job = {"time", NULL, timing_codec, 0, sizeof(Timing), time_plan};
const Job gpu_counters_job = {"counters",    focus_codec,      counters_codec,
                              sizeof(Focus), sizeof(Counters), count};
const Job gpu_stalls_job = {"stalls",      focus_codec,          stall_samples_codec,
                            sizeof(Focus), sizeof(StallSamples), sample_stalls};
