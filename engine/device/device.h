// The devices, as the agents see them: which there are, and a session on one.
#pragma once

#include "engine/arch/arch.h"
#include "engine/device/bench.h"
#include "engine/gpu/inventory.h"
#include "engine/workers/pool.h"

// Asks the driver once; the result lives as long as the process. NULL on failure, which having no GPU is not.
const GpuInventory *devices_inventory(Task *task);
// The first GPU that can run the target, or NULL.
const Gpu *devices_choose(const GpuInventory *inventory, Target target);
// Has the GPU's worker start up, while the caller compiles.
void devices_warm(const Gpu *gpu);

typedef struct {
  const Gpu *gpu; // NULL for the emulator.
  Worker *worker;
} Device;

bool device_open(Task *task, const Gpu *gpu, Device *device);
void device_close(Task *task, Device *device);
// False once a fault or a failure has cost the session its worker.
bool device_is_usable(const Device *device);

bool device_run(Task *task, Device *device, RunRequest request, RunEvidence *evidence);
// The same in two halves, so that the caller can use another device meanwhile. A budget of 0 is the usual
// one.
bool device_start(Task *task, Device *device, RunRequest request);
bool device_finish(Task *task, Device *device, RunEvidence *evidence);
// The usual one, for a task of that length.
uint64_t emulator_budget(const Task *task);
// A quiet copy of the task with the same deadline, in which the emulator has the budget of that many seconds.
Task task_with_budget(const Task *task, double seconds);
// Straight after a run that passed.
bool device_bench(Task *task, Device *device, const BenchRequest *request, BenchEvidence *evidence);
// On a GPU, these measure the plan that was last run, starting each time from its first contents and a cold
// L2.
bool device_time(Task *task, Device *device, Timing *timing);
bool device_count(Task *task, Device *device, size_t launch, Counters *counters);
bool device_sample_stalls(Task *task, Device *device, size_t launch, double launch_us, StallSamples *samples);
bool device_read_metrics(Task *task, Device *device, size_t launch, Strings names, Readings *readings);

// Runs the plan with one launch's code patched to count each instruction's requests. That takes a new worker
// each time, which the first of these starts ahead.
void devices_expect_patching(const Gpu *gpu);
bool devices_count_instructions(Task *task, const Gpu *gpu, const Plan *plan, size_t launch,
                                InstructionCounts *counts);
