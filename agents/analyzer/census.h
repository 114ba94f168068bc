// A checked run whose requests are counted. With a GPU, that does the checking while the emulator counts
// beside it.
#pragma once

#include "agents/analyzer/study.h"
#include "agents/trial.h"

typedef struct {
  Trial trial;
  Survey *survey; // NULL if the source does not compile.
  Device beside;  // The emulator, while it counts beside a GPU.
  bool is_beside;
  const Survey *restricted; // The same with -restrict, once that has been tried.
  bool has_tried_restrict;
} Census;

// Call census_end in any case. On success the counts are there, unless the trial had a GPU.
bool census_begin(Census *census, Task *task, const Request *request, Report *report);
// Waits for the emulator's counts.
bool census_collect(Census *census);
// Has the GPU count each instruction's requests in that launch, which stands for its group. What it cannot do
// is reported.
bool census_measure(Census *census, size_t launch);
void census_end(Census *census);

// Counts a program on the emulator, with no checks. What fails or takes long is left uncounted, and only a
// cancellation is left in the task.
const Survey *census_count_apart(Task *task, const Program *program);
// The study's twin with -restrict, if threads repeat their requests and that build runs as well; else NULL.
const Study *census_restricted(Census *census, const Study *study);
// Whether the request's `kernel`, if it has one, picks this among the script's.
bool census_is_in_focus(const Census *census, const Study *study);
bool census_check_focus(const Census *census);
// The GPU that ran it, or the product that the target stands for.
GpuModel subject_model(const Subject *subject);
// Turns a lack in the machine into a warning that leaves the verdict alone, and other failures as
// report_interruption does.
bool report_lack(Task *task, Report *report);
