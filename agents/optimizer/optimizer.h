// The Optimizer agent: timing that is checked, and changes that are proven before they are offered.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

// Each returns false with the task's failure set, keeping what it has put in the report.
bool optimizer_benchmark(Task *task, const Request *request, Report *report);
bool optimizer_tune(Task *task, const Request *request, Report *report);
bool optimizer_optimize(Task *task, const Request *request, Report *report);
