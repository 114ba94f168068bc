// The size and speed of particular GPUs, for what is worked out without running on them.
#pragma once

#include "engine/arch/arch.h"

typedef struct {
  const char *name;
  int capability, sms;
  double clock_mhz, memory_gb_per_s, l2_mib;
} GpuModel;

// The product that `target` names if its figures are known, and otherwise the usual one of that capability.
// `target` may be NULL.
GpuModel gpu_model_for(Arena *arena, const char *target, int capability);
