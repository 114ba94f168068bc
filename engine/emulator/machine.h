// The emulator as the runner's machine. A process has one.
#pragma once

#include "engine/device/machine.h"

const Machine *emulator_machine(void);
