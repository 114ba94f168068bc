// NumPy's .npy files to and from a buffer's contents.
#pragma once

#include "engine/base/task.h"
#include "engine/launch/plan.h"

static const uint64_t MOST_NPY_BYTES = 2ULL << 30;

// Converts the array in `file` to the buffer's elements, in row-major order. `label` names it in failures.
bool npy_read(Task *task, Bytes file, const char *label, const PlanBuffer *buffer, Bytes *contents);
// The file that numpy.save would write. Formats that NumPy lacks become float32, a vector's members a last
// dimension, and a struct of mixed members a structured array.
Bytes npy_write(Arena *arena, const PlanBuffer *buffer, Bytes contents);
