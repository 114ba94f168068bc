// A GPU as the runner's machine.
#pragma once

#include "engine/device/machine.h"
#include "engine/gpu/driver.h"
#include "engine/gpu/inventory.h"

// For the current context. It takes over the process's standard output and error, where the driver prints.
const Machine *gpu_machine(Task *task, const Gpu *gpu, CUdevice device);
// The same for compute-sanitizer, which knows a buffer's bounds only if it is an allocation of its own size.
Machine gpu_bare_machine(const Machine *machine, bool leaves_unwritten);

// Reads the first failed assert out of what the driver printed on standard error.
void gpu_read_assertion(Arena *arena, const char *errors, Fault *fault);
