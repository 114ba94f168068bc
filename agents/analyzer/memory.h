// A survey's counts as a report shows them.
#pragma once

#include "agents/analyzer/census.h"

// Of the studies that are in focus; with `only`, of that one's kernel. NULL if none was counted.
MemoryAnalysis *memory_analysis_of(const Census *census, const Study *only);
Carveout carveout_of(const char *kernel, int capability, BlockNeeds needs);
