// The emulator as the runner's machine. A process has one.
#pragma once

#include "engine/device/machine.h"
#include "engine/emulator/observer.h"

const Machine *emulator_machine(void);
// Has it listen to the user's launches from now on; NULL for none.
void emulator_observe(const Observer *listener);
