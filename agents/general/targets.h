// One request, carried out for each of several targets side by side.
#pragma once

#include "agents/subject.h"

typedef LIST(Subject) Subjects;

// Calls `work` for each target, on a thread and with a report of its own. Their findings go into `report`,
// each once, with the targets that it concerns. Targets that turn out the same give one subject.
bool for_each_target(Task *task, const Request *request, Strings targets, bool (*work)(Subject *),
                     Report *report, Subjects *subjects);
