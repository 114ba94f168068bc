// Findings from a plan and from the evidence of running it, on whichever device.
#pragma once

#include "agents/report.h"
#include "engine/launch/program.h"

// Launches that the target cannot accept.
void report_launch_limits(Report *report, const Program *program);
// The fault, or else overruns and each check's result. For evidence of a baseline's launches, give its
// program.
void report_run(Report *report, const Program *program, const RunEvidence *evidence);
void report_endless_launch(Report *report, const Program *program, int launch, double seconds);
