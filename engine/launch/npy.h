// NumPy's .npy files as a buffer's contents.
#pragma once

#include "engine/base/task.h"
#include "engine/launch/plan.h"

// Converts the array in `file` to the buffer's elements, in row-major order. `label` names it in failures.
bool npy_read(Task *task, Bytes file, const char *label, const PlanBuffer *buffer, Bytes *contents);
