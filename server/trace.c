#include "server/trace.h"

#include <stdio.h>
#include <stdlib.h>

static void trace(const Task *task, const char *activity) {
  if (getenv("CUDA_MCP_TRACE"))
    fprintf(stderr, "%9.2f ms  %s\n", (clock_now_s() - task->started_s) * 1e3, activity);
}

void trace_stage(const Task *task) { trace(task, task->stage.activity); }
void trace_end(const Task *task) { trace(task, "done"); }
