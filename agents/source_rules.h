// Findings about what was left out of a source in order to compile it.
#pragma once

#include "agents/report.h"
#include "engine/launch/program.h"

// Comes after report_diagnostics, some of whose findings it explains or withdraws.
void report_source(Report *report, const Program *program);
// For a tool that lists the source's kernels.
void report_absent_kernels(Report *report, const Program *program);
