// With CUDA_MCP_TRACE set, each stage of each call is logged to standard error with its time.
#pragma once

#include "engine/base/task.h"

void trace_stage(const Task *task);
void trace_end(const Task *task);
