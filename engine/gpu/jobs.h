// The jobs of a GPU worker.
#pragma once

#include "engine/device/runner.h"
#include "engine/workers/job.h"

typedef struct {
  size_t launch;
  double launch_us;
  Strings metrics;
} Focus;

typedef struct {
  int gpu;
  bool leaves_unwritten;
  RunRequest run;
} SanitizedRequest;

typedef struct {
  Failure failure; // Why the plan could not be run; then there is no evidence.
  RunEvidence evidence;
  Address buffers[MOST_BUFFERS];
} SanitizedRun;

extern const Job gpu_sanitized_job;      // SanitizedRequest to SanitizedRun. It is its worker's only job.
extern const Job gpu_inventory_job;      // Nothing to GpuInventory.
extern const Job gpu_usage_job;          // GpuInventory to GpuUsage.
extern const Job gpu_open_job;           // The GPU's index, an int, to nothing. The rest need it first.
extern const Job gpu_counter_access_job; // Nothing to nothing: it fails if counters cannot be read.
extern const Job gpu_run_job;            // RunRequest to RunEvidence. The rest need it first.
extern const Job gpu_time_job;           // Nothing to Timing.
extern const Job gpu_bench_job;          // BenchRequest to BenchEvidence.
extern const Job gpu_counters_job;       // Focus to Counters.
extern const Job gpu_metrics_job;        // Focus to Readings.
extern const Job
    gpu_patching_job; // The GPU's index to nothing. It opens the GPU, and readies it for the next.
extern const Job gpu_instructions_job; // Focus to InstructionCounts. It is its worker's last job.
extern const Job gpu_stalls_job;       // Focus to StallSamples.
