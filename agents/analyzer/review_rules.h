// Findings from a kernel's code alone.
#pragma once

#include "agents/report.h"
#include "engine/launch/program.h"

typedef struct {
  Report *report;
  const Program *program;
  const GpuModel *model;
  const KernelReview *review;
  KernelCode code;
  uint64_t cluster_blocks; // 0 for none.
  int most_threads;        // By its __launch_bounds__.
} Reviewed;

// Its resources and its instructions.
void report_review_rules(const Reviewed *reviewed);
// Where it can run, and what the target has that it does not use.
void report_fit_rules(const Reviewed *reviewed);
