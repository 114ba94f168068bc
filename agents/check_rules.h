// Findings from what a run left in the buffers: its expects, its verifies, or a baseline's outputs.
#pragma once

#include "agents/report.h"
#include "engine/launch/program.h"

extern const char SMALLER_SIZES[]; // The fix for whatever the emulator could not do in full.

void report_checks(Report *report, const Program *program, const RunEvidence *evidence);
// "`x` with 5 in dimension 2, where it has 4 elements"
const char *index_fault_text(Arena *arena, const Problem *problem, IndexFault fault);
