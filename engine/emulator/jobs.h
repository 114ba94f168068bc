// The jobs of an emulator worker.
#pragma once

#include "engine/workers/job.h"

extern const Job emulator_run_job; // RunRequest to RunEvidence.
