// The figures in which two versions of a kernel differ.
#pragma once

#include "agents/analyzer/study.h"

// Counts are left out unless both surveys have them.
Contrasts contrasts_of(Arena *arena, const Survey *own, const Survey *rival, const GpuModel *model);
