// Finds CUDA's errors in a program's output, by name, description or number.
#pragma once

#include "agents/report.h"

// Adds an error for each, and a note for a name that the toolkit does not have.
bool explain_codes(Task *task, const char *text, Report *report);
