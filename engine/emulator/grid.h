// Runs a launch: all of its blocks, or as many as its budget allows.
#pragma once

#include "engine/emulator/launch.h"
#include "engine/emulator/module.h"

// The launch has its image, shape and so on, and the arguments are in place. The fault's message lives in the
// task's arena.
void grid_run(Task *task, Launch *launch, const Call *call, Fault *fault, Coverage *coverage);
// How many of the launch's blocks the largest GPU of its kind holds at once, if registers are no limit.
uint64_t grid_resident_limit(const Launch *launch);
