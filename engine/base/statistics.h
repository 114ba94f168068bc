// Medians and their confidence intervals, with no assumption about the distribution.
#pragma once

#include "engine/base/arena.h"

typedef LIST(double) Samples;

typedef struct {
  double median, lower_quartile, upper_quartile;
  double low, high;  // The true median lies between them,
  double confidence; // with this probability: 0.99 or more, unless there are under 8 samples.
} Quantiles;

// There must be a sample. They are left in their order.
Quantiles quantiles_of(Arena *arena, Samples samples);
