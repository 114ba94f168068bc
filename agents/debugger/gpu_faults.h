// A GPU says only that a kernel faulted or hangs. The emulator can say where, and why.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

// How long that may take, of the task's time.
double debugger_explaining_s(const Task *task);
// If the report has such a finding, and the emulator finds faults, puts those in its place. False if
// cancelled.
bool debugger_explain_faults(Task *task, const Request *request, Report *report);
