// Runs the kernels that make a problem's contents and wanted values. On the emulator a costly `expect` is
// left until it is known which of its values are needed.
#pragma once

#include "engine/device/problem.h"

// Runs steps [first, end), which are in the same code. If one fails, the evidence says so.
bool steps_run(Task *task, ResidentProblem *resident, const Problem *problem, size_t first, size_t end,
               RunEvidence *evidence);
// Fills in the evidence's properties.
bool steps_verify(Task *task, ResidentProblem *resident, const Problem *problem, RunEvidence *evidence);
// Makes the wanted values of a deferred check, for the elements whose results are known.
bool steps_run_deferred(Task *task, ResidentProblem *resident, const Problem *problem, size_t check,
                        RunEvidence *evidence);
