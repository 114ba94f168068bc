// Measurements of the session's last plan. See device.h for what they mean.
#pragma once

#include "engine/base/statistics.h"
#include "engine/base/task.h"
#include "engine/device/evidence.h"

bool gpu_time(Task *task, Timing *timing);
bool gpu_count(Task *task, size_t launch, Counters *counters);
bool gpu_read_metrics(Task *task, size_t launch, Strings names, Readings *readings);
// It works once in a process, and spoils its other measurements.
bool gpu_count_instructions(Task *task, size_t launch, InstructionCounts *counts);
// Does the slow part of that ahead.
bool gpu_prepare_instruction_counts(Task *task);
// Starts CUPTI's profiler too.
bool gpu_name_chip(Task *task, const char **chip);
bool gpu_sample_stalls(Task *task, size_t launch, double launch_us, StallSamples *samples);
// Fails, saying why, if gpu_count would.
bool gpu_prepare_counters(Task *task);
