// What compute-sanitizer's records mean, as findings at the user's lines.
#pragma once

#include "agents/report.h"
#include "engine/gpu/sanitizer_log.h"
#include "engine/launch/program.h"

// Each part may be NULL, as for a log that was made elsewhere.
typedef struct {
  const Source *source;
  const Program *program; // That was run.
  const Address *buffers; // Where its buffers were.
} SanitizedCode;

typedef LIST(Finding) Findings;

// One for each rule and place, from the records that are about device code.
Findings sanitizer_findings(Arena *arena, const SanitizerLog *log, SanitizedCode code);
// Adds the finding, unless the report has its like at one of its lines, which then says that it was seen
// twice.
void report_merge(Report *report, size_t earlier_count, Finding finding);
