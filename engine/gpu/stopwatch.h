// Laps on a GPU. Each lies between two marks: kernels that do a fixed piece of work, so that their own times
// tell the clock.
#pragma once

#include "engine/device/bench.h"
#include "engine/gpu/activity.h"

// Of the session's last plan.
bool gpu_bench(Task *task, const BenchRequest *request, BenchEvidence *evidence);
// From the first start to the last end between each pair of marks. A lap that has no time is left out.
Laps laps_between_marks(Arena *arena, Activities activities);
