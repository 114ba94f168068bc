// cuda_compile's `output`.
#pragma once

#include "agents/subject.h"

typedef LIST(const Program *) Programs; // One source, compiled for each target.

// Refuses, before any compile, what output_write would.
bool output_check(Task *task, const Request *request, size_t target_count);
// Errors in host code are findings, and then nothing is written.
bool output_write(Task *task, const Request *request, Programs programs, Report *report);
