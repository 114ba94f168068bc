// Findings from a compile.
#pragma once

#include "agents/report.h"
#include "engine/launch/program.h"

// Errors and warnings at the user's lines. After a failure it also writes the summary.
void report_diagnostics(Report *report, const Program *program);
// Templates that nothing instantiated, which would otherwise go unchecked without a word.
void report_unused_templates(Report *report, const Program *program);

#define SPILLS_FIX "keep fewer values live, unroll less, or loosen __launch_bounds__ or -maxrregcount"
