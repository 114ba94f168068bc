// The Debugger agent: what is wrong with a kernel, and where.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

// Returns false with the task's failure set, keeping what it has put in the report.
bool debugger_debug(Task *task, const Request *request, Report *report);
