// The first steps of every tool that is given a source: read it, choose a target and a GPU, and compile.
#pragma once

#include "agents/report.h"
#include "agents/request.h"
#include "engine/device/device.h"
#include "engine/launch/program.h"

typedef struct Subject {
  Task *task;
  const Request *request;
  Report *report;
  Program program;
  const Gpu *gpu;            // NULL for the emulator.
  const char *no_gpu;        // Why it is no GPU.
  bool target_is_open;       // The source may still choose its architecture.
  bool suffix_is_open;       // Or at least the suffix.
  const char *target_reason; // The instruction by which it did; or NULL.
  struct Subject *baseline;  // Planned, with a report of its own; or NULL.
  bool is_baseline;
  bool stays_on_emulator; // A GPU may still give it its target.
  Strings settings_taken; // The names in `set` that a baseline has.
} Subject;

// Only reads the source and its script.
bool subject_load(Subject *subject);
// Each returns false with the task's failure set. A source that does not compile is a finding, and
// leaves program.build.ok false.
bool subject_compile(Subject *subject);
// Also makes the plan, and has the GPU start meanwhile.
bool subject_plan(Subject *subject);

// Refuses what subject_plan would without compiling: a missing script, an unknown name in `set`, a bad
// device.
bool subject_check_request(Subject *subject);

// Turns a crash, a time-out or a lack in the machine into a finding. False for any other failure.
bool report_interruption(Task *task, Report *report);

static inline Location script_location(const Script *script, const Token *at) {
  return (Location){script->label, at->line};
}

// For what may be a baseline's: a buffer, a check or a step.
static inline Location problem_location(const Program *program, const Token *at) {
  return script_location(program_script_of(program, at), at);
}
