// The Analyzer agent: where the time goes.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

// Returns false with the task's failure set, keeping what it has put in the report.
bool analyzer_profile(Task *task, const Request *request, Report *report);
