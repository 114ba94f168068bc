// The Analyzer agent: where the time goes, and what to change.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

// Each returns false with the task's failure set, keeping what it has put in the report.
bool analyzer_review(Task *task, const Request *request, Report *report);
bool analyzer_examine_memory(Task *task, const Request *request, Report *report);
bool analyzer_profile(Task *task, const Request *request, Report *report);
