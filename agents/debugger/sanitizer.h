// A second opinion, from compute-sanitizer on a GPU.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

// Runs memcheck, racecheck, synccheck and initcheck on the request's plan at full size, and merges what they
// find into the report. If the emulator has given the report a pass, a race or an unset load that only they
// see is a warning. It never makes a verdict better, and rewrites the summary only if it makes it worse.
bool debugger_sanitize(Task *task, const Request *request, Report *report);
