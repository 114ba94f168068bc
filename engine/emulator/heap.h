// The memory behind malloc in device code.
#pragma once

#include "engine/emulator/memory.h"

// Does nothing if it is there already.
bool heap_open(Task *task);
void heap_close(void);
// 0 if it is full.
Address heap_allocate(uint64_t bytes);
// False if the address is neither null nor in use.
bool heap_free(Address address);
