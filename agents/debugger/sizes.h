// Looks for faults that hide at the size given.
#pragma once

#include "agents/subject.h"

// Tries awkward values of each of the script's sizes, from the smallest up, and adds what the first to fail
// shows. `planned` is the request's own subject, whose findings the report has.
bool debugger_vary_sizes(const Subject *planned, Report *report);
