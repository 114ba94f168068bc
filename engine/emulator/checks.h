// The engine's checking kernels, run natively on the emulator's memory.
#pragma once

#include "engine/device/machine.h"

// Unknown bytes are left out of a comparison.
void emulator_check(CheckKernel kernel, const void *arguments);
// With the addresses that this process has for them.
CompareArguments checks_on_host(CompareArguments in);
