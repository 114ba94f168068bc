// Whether the user's PyTorch sees the GPU.
#pragma once

#include "agents/report.h"

// Asks the python3 on PATH.
bool report_pytorch(Task *task, Report *report, Environment *environment);
