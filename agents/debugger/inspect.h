// One run of a request under the emulator's checkers.
#pragma once

#include "agents/subject.h"

// `subject` is left as it was planned, for the emulator, whatever `device` the request names.
bool debugger_inspect(Task *task, const Request *request, Report *report, Subject *subject);
