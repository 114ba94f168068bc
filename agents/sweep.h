// One tool's work, done once for each of several sets of values.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

typedef bool Work(Task *task, const Request *request, Report *report);

// Gives each of the request's sweep a report of its own, and folds them into `report`. The task's steps are
// those of one.
bool sweep_run(Task *task, const Request *request, Report *report, Work *work);
