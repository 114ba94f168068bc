// What timed runs say: how long a kernel takes, and whether it beats a rival.
#pragma once

#include "engine/base/statistics.h"

typedef enum { ENTRANT_OWN, ENTRANT_RIVAL, ENTRANT_COUNT } Entrant;

// One timed run.
typedef struct {
  double us;
  double pace_us; // What a fixed piece of work took beside it, which is more when the clock is low.
} Lap;

// Each entrant's lap, one straight after the other. With no rival, the second is zeroed.
typedef struct {
  Lap laps[ENTRANT_COUNT];
} Round;

typedef LIST(Round) Rounds;

typedef enum { STANDING_INCONCLUSIVE, STANDING_FASTER, STANDING_SLOWER, STANDING_SAME } Standing;

typedef struct {
  size_t kept, dropped; // Rounds. Those at a low clock are dropped,
  bool is_throttled;    // unless they are most.
  Quantiles times[ENTRANT_COUNT];
  double speedup, low, high, confidence; // The ratio of the medians, in the interval of the rounds' ratios.
  Standing standing;
  bool is_settled; // More rounds would add little.
} Result;

// There must be a round.
Result result_of(Arena *arena, Rounds rounds);
const char *standing_name(Standing standing);
