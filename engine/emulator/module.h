// A PTX module, loaded: its variables in memory, and its kernels decoded on first use.
#pragma once

#include "engine/device/machine.h"
#include "engine/emulator/observer.h"

// The most that a kernel's parameters may take.
enum { MOST_PARAMETER_BYTES = 32 << 10 };

struct Module {
  Arena arena;
  PtxModule ptx;
  Allocation **variables; // By symbol.
  LIST(const Image *) images;
};

bool module_load(Task *task, const char *ptx, Module **module);
void module_unload(Module *module);
// The address of a function, or of a global or constant variable; 0 if it is not defined here.
Address module_address(const Module *module, const PtxSymbol *symbol);
// NULL if there is no such kernel. Its code reads its arguments from the allocation in WINDOW_PARAMETERS.
const Image *module_kernel(Module *module, const char *symbol, const Observer *observer);
