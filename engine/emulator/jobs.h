// The jobs of an emulator worker.
#pragma once

#include "engine/workers/job.h"

extern const Job emulator_run_job;   // RunRequest to RunEvidence.
extern const Job emulator_bench_job; // After that, BenchRequest to BenchEvidence, with no times.
