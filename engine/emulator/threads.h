// Spreads work over the cores.
#pragma once

#include <stddef.h>

// From 1 to MOST_THREADS. CUDA_MCP_THREADS sets it.
size_t threads_available(void);
// Calls `work` with each index below `count`, each on a thread of its own, and waits for all.
void threads_run(size_t count, void (*work)(void *argument, size_t index), void *argument);
