#include "engine/base/statistics.h"

#include <math.h>
#include <stdlib.h>

static const double RISK = 0.01;

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

// That exactly `below` of the samples fall under the true median.
static double chance_of(size_t below, size_t count) {
  int sign;
  return exp(lgamma_r((double)count + 1, &sign) - lgamma_r((double)below + 1, &sign) -
             lgamma_r((double)(count - below) + 1, &sign) - (double)count * M_LN2);
}

Quantiles quantiles_of(Arena *arena, Samples samples) {
  size_t count = samples.count, outside = 0; // On each side of the interval.
  double *sorted = arena_copy(arena, samples.items, count * sizeof *sorted), risk = 2 * chance_of(0, count);
  qsort(sorted, count, sizeof *sorted, ascending);
  while (2 * outside + 2 < count && risk + 2 * chance_of(outside + 1, count) <= RISK)
    risk += 2 * chance_of(++outside, count);
  return (Quantiles){(sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
                     sorted[count / 4],
                     sorted[count - 1 - count / 4],
                     sorted[outside],
                     sorted[count - 1 - outside],
                     1 - risk};
}
