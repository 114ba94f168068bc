// cuda_compile's `show` and `lines`.
#pragma once

#include "agents/subject.h"

// Fills the report's listing with one of `kernels`: the first that has code in the lines that were asked for.
bool show_code(Task *task, const Request *request, const Program *program, Kernels kernels, Report *report);
