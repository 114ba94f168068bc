// Explains the request's `error`: a compiler's message, a CUDA error, or a compute-sanitizer log.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

// Whether the request has an `error`, and no source with a launch script to run as well.
bool debugger_only_explains(Task *task, const Request *request);

// In an empty report, the verdict is `fail`, or `incomplete` if the text shows no error that is known. After
// a run, what the text says is added as warnings, since it may be of another run or an older source.
bool debugger_explain(Task *task, const Request *request, Report *report);
