// A contest's figures, as a report has them.
#pragma once

#include "agents/optimizer/contest.h"

// The contest has passed. This adds the rates, and where there is a rival, why the two differ.
Benchmark *benchmark_of(const Contest *contest, const Program *rival);
// "85.2 us, 2.39x faster than the baseline (2.38 to 2.40)"
const char *benchmark_text(Arena *arena, const Benchmark *benchmark, const char *rival);
