// A checked run followed by checked timing, alone or against a rival. With no GPU, counts stand in for the
// time.
#pragma once

#include "agents/analyzer/study.h"
#include "agents/trial.h"

typedef enum {
  EFFORT_SCREEN, // A few runs, on the script's own inputs.
  EFFORT_STEP,   // Enough to tell a gain that matters.
  EFFORT_FULL,
} Effort;

typedef struct {
  Effort effort;
  const Program *rival; // Or NULL. Its buffers are the subject's first.
  double hopeless_us;   // See BenchRequest.
  uint64_t budget;      // Of each run on the emulator.
} Terms;

typedef struct {
  Trial trial;
  bool has_passed; // The rest is known only then.
  bool is_fair;    // Nothing but speed sets it apart from its rival.
  Conduct conduct;
  Result result;  // On a GPU.
  Survey *survey; // On the emulator.
} Contest;

// The subject must have been planned. Its report gets the findings and a summary.
bool contest_run(Contest *contest, Terms terms);
// The median; or with no GPU an estimate, which is 0 if a launch was not counted.
double contest_us(const Contest *contest);
// Whether its errors are of another order than the other's. See Comparison for strain.
bool is_less_accurate(double strain, double others);
bool script_has_checks(Arena *arena, const Script *script);
