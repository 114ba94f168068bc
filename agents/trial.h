// One checked run of a subject's plan, with which every tool that runs a kernel starts.
#pragma once

#include "agents/subject.h"

typedef struct {
  Subject subject;
  Inspection inspection; // Empty, unless the emulator's checkers are wanted.
  Counting counting;     // The same for its counters.
  uint64_t budget;       // On the emulator; 0 for the usual one.
  bool is_one_of_many; // Then the emulator is not asked about a GPU's faults, nor does it take a GPU's place.
  Device device;
  bool device_is_open;
  bool ran_to_end; // Every launch finished, though the results may be wrong.
  RunEvidence evidence;
} Trial;

// The subject must have been planned. Writes the findings and the summary. Call trial_end in any case.
bool trial_run(Trial *trial, Excerpts excerpts);
void trial_end(Trial *trial);
// Writes the summary again, once the findings have changed.
void trial_summarise(Report *report);
