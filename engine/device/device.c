#include "engine/device/device.h"

#include "engine/emulator/jobs.h"
#include "engine/gpu/jobs.h"

#include <pthread.h>

static WorkerRole role_of(const Gpu *gpu) {
  return gpu ? (WorkerRole){WORKER_GPU, gpu->index} : (WorkerRole){WORKER_EMULATOR};
}

const GpuInventory *devices_inventory(Task *task) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static Arena lasting;
  static GpuInventory *known;
  pthread_mutex_lock(&lock);
  const GpuInventory *inventory = known;
  pthread_mutex_unlock(&lock);
  if (inventory) return inventory;

  GpuInventory fresh = {0};
  task_announce(task, "looking for GPUs");
  if (!workers_run(task, (WorkerRole){WORKER_GPU}, &gpu_inventory_job, NULL, &fresh)) return NULL;
  pthread_mutex_lock(&lock);
  if (!known) {
    known = NEW(&lasting, GpuInventory);
    wire_decode(&lasting, wire_encode(&lasting, gpu_inventory_codec, &fresh), gpu_inventory_codec, known);
  }
  inventory = known;
  pthread_mutex_unlock(&lock);
  return inventory;
}

const Gpu *devices_choose(const GpuInventory *inventory, Target target) {
  FOR_EACH (gpu, inventory->gpus)
    if (target_runs_on(target, gpu->capability)) return gpu;
  return NULL;
}

void devices_warm(const Gpu *gpu) { workers_post(role_of(gpu), &gpu_open_job, &gpu->index); }

bool device_open(Task *task, const Gpu *gpu, Device *device) {
  task_step(task, gpu ? "starting the GPU" : "starting the emulator");
  *device = (Device){gpu, worker_acquire(task, role_of(gpu))};
  if (!device->worker) return false;
  if (!gpu || worker_call(task, device->worker, &gpu_open_job, &gpu->index, NULL)) return true;
  worker_release(task, device->worker);
  return false;
}

bool device_is_usable(const Device *device) { return worker_is_alive(device->worker); }

void device_close(Task *task, Device *device) {
  bool was_lost = !device_is_usable(device);
  worker_release(task, device->worker);
  if (was_lost && device->gpu)
    devices_warm(device->gpu); // The next call is usually the repair, and need not wait.
}

static const Job *run_job(const Device *device) { return device->gpu ? &gpu_run_job : &emulator_run_job; }

// The default time limit buys a few seconds of one core. It counts operations, so that it is the same
// everywhere.
uint64_t emulator_budget(const Task *task) {
  static const double BUDGET_PER_S = 4e7;
  return (uint64_t)(round((task->deadline_s - task->started_s) * 1e3) / 1e3 * BUDGET_PER_S);
}

Task task_with_budget(const Task *task, double seconds) {
  Task brief = *task;
  brief.started_s = fmax(task->started_s, task->deadline_s - seconds), brief.on_stage = NULL;
  return brief;
}

bool device_start(Task *task, Device *device, RunRequest request) {
  if (!device->gpu && !request.budget) request.budget = emulator_budget(task);
  return worker_send(task, device->worker, run_job(device), &request);
}

bool device_finish(Task *task, Device *device, RunEvidence *evidence) {
  return worker_receive(task, device->worker, run_job(device), evidence);
}

bool device_run(Task *task, Device *device, RunRequest request, RunEvidence *evidence) {
  return device_start(task, device, request) && device_finish(task, device, evidence);
}

bool device_bench(Task *task, Device *device, const BenchRequest *request, BenchEvidence *evidence) {
  task_step(task, device->gpu ? "timing" : "checking on other inputs");
  return worker_call(task, device->worker, device->gpu ? &gpu_bench_job : &emulator_bench_job, request,
                     evidence);
}

bool device_time(Task *task, Device *device, Timing *timing) {
  task_step(task, "timing");
  return worker_call(task, device->worker, &gpu_time_job, NULL, timing);
}

bool device_count(Task *task, Device *device, size_t launch, Counters *counters) {
  task_step(task, "reading counters");
  return worker_call(task, device->worker, &gpu_counters_job, &(Focus){launch, 0}, counters);
}

bool device_sample_stalls(Task *task, Device *device, size_t launch, double launch_us,
                          StallSamples *samples) {
  task_step(task, "sampling stalls");
  return worker_call(task, device->worker, &gpu_stalls_job, &(Focus){launch, launch_us}, samples);
}

bool device_read_metrics(Task *task, Device *device, size_t launch, Strings names, Readings *readings) {
  task_announce(task, "reading metrics");
  return worker_call(task, device->worker, &gpu_metrics_job, &(Focus){launch, 0, names}, readings);
}

static WorkerRole patcher_of(const Gpu *gpu) { return (WorkerRole){WORKER_GPU, gpu->index, 1}; }

void devices_expect_patching(const Gpu *gpu) {
  workers_post(patcher_of(gpu), &gpu_patching_job, &gpu->index);
}

static bool run_again(Task *task, Device *device, const Plan *plan) {
  RunEvidence evidence;
  return device_run(task, device, (RunRequest){plan_without_checks(task->arena, plan)}, &evidence) &&
         ((!evidence.fault.kind && evidence.part == PART_LAUNCHES) ||
          FAIL_AS(task, FAILURE_CRASH, "the script faulted when it was run again, which suggests a race"));
}

bool devices_count_instructions(Task *task, const Gpu *gpu, const Plan *plan, size_t launch,
                                InstructionCounts *counts) {
  task_announce(task, "counting each instruction's requests");
  Device patcher = {gpu, worker_acquire(task, patcher_of(gpu))};
  if (!patcher.worker) return false;
  bool ok = worker_call(task, patcher.worker, &gpu_patching_job, &gpu->index, NULL) &&
            run_again(task, &patcher, plan) &&
            worker_call(task, patcher.worker, &gpu_instructions_job, &(Focus){launch}, counts);
  worker_release(task, patcher.worker);
  return ok;
}
