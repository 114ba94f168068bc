// Runs a plan under each of compute-sanitizer's tools, in GPU workers that it starts.
#pragma once

#include "engine/gpu/inventory.h"
#include "engine/gpu/jobs.h"

typedef enum { TOOL_MEMCHECK, TOOL_RACECHECK, TOOL_SYNCCHECK, TOOL_INITCHECK, SANITIZER_TOOLS } SanitizerTool;

// Memory that no access may touch, after each buffer.
enum { SANITIZER_PADDING_BYTES = 64 << 10 };

typedef struct {
  const char *tool;
  const char *output; // All that it printed, also if it was stopped.
  SanitizedRun run;
} SanitizerResult;

// Only the user's kernels are checked, and their results are not. A tool that fails, or runs out of time,
// says so in its result.
bool sanitizer_run(Task *task, const Gpu *gpu, const Plan *plan, SanitizerResult results[SANITIZER_TOOLS]);
