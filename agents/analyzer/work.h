// What instructions of the PTX cost an SM.
#pragma once

#include "agents/analyzer/study.h"

// From the study's tally.
void work_add_up(const Survey *survey, Study *study);
// How many instructions the assembler makes of a division or a remainder that has no fast form; 0 for
// anything else.
unsigned division_slots(const PtxLine *line);
bool is_fp64_arithmetic(const PtxLine *line);
