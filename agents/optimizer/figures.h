// The parts of a report that the optimizer fills in.
#pragma once

#include "engine/device/laps.h"
#include "engine/launch/planner.h"

typedef struct {
  const char *figure; // "registers"
  double values[ENTRANT_COUNT];
} Contrast;

typedef LIST(Contrast) Contrasts;

// With no GPU nothing is timed, and `result` is zeroed.
typedef struct {
  bool is_timed, is_warm, has_rival;
  bool is_fair; // Otherwise the two are not compared.
  Result result;
  double bytes_per_s, flops_per_s, roof_share; // 0 if not known.
  double estimated_speedup;                    // From the emulator's counts; or 0.
  Contrasts contrasts;
} Benchmark;

// In the order of a ranking.
typedef enum { FATE_RANKED, FATE_FAILED, FATE_SKIPPED } Fate;

typedef struct {
  uint64_t index; // In its space.
  Settings set;
  Fate fate;
  const char *reason; // Unless it is ranked.
  double us, strain;
  int registers;
  bool is_finalist; // It was timed closely, and checked on other inputs too.
} Attempt;

typedef struct {
  uint64_t size;          // Of the space.
  LIST(Attempt) attempts; // Best first.
  size_t remembered;      // Of those, from earlier calls.
  bool is_timed;          // Otherwise the times are estimates.
  double flops;
} Tuning;

typedef struct {
  const char *change;
  const char *assumption; // That it adds; or NULL.
  const char *reason;     // Why it was reverted; NULL if it was kept.
  double gain;            // Over the version before it; 0 if it did not get that far.
} Step;

typedef struct {
  LIST(Step) steps;
  bool is_timed;             // Otherwise the gains are estimates.
  const char *source, *diff; // The second is empty if nothing was kept.
  const char *launch;        // If it was sent apart, and has changed; else NULL.
  Strings flags;             // To add.
  Strings sizes;             // At which each kept change was also checked and debugged.
} Optimization;
