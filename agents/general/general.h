// The General agent: what is here, does it compile, and does it give the right answer.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

// Each returns false with the task's failure set, keeping what it has put in the report.
bool general_list_gpus(Task *task, const Request *request, Report *report);
bool general_compile(Task *task, const Request *request, Report *report);
bool general_run(Task *task, const Request *request, Report *report);
