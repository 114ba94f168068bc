// One of many versions of a request. Each is compiled on a thread of its own, and whatever goes wrong with it
// costs only itself.
#pragma once

#include "agents/optimizer/contest.h"

#include <pthread.h>

typedef struct {
  Arena arena;
  Task task;
  Request request;
  Report report;
  Contest contest;
  pthread_t thread;
  bool has_thread;
} Candidate;

// It must stay where it is, and be ended with candidate_free. The compile ends by `deadline_s`.
void candidate_start(Candidate *candidate, const Task *task, const Request *request, double deadline_s);
// Whether it has a plan.
bool candidate_await(Candidate *candidate);
// Whether it has passed. A GPU gets that much time; the emulator has its budget.
bool candidate_contend(Candidate *candidate, const Task *task, Terms terms, double limit_s);
// Why one of the last two was false, or it is not fair, on one line in `arena`.
const char *candidate_complaint(Arena *arena, const Candidate *candidate);
// Whether it was cut short by what would stop any other too. The task then has the failure.
bool candidate_stops_all(const Candidate *candidate, Task *task);
void candidate_free(Candidate *candidate);

// Its first error, or else its first warning that withholds a speed-up; or NULL.
const char *report_complaint(Arena *arena, const Report *report);

static inline const Program *candidate_program(const Candidate *candidate) {
  return &candidate->contest.trial.subject.program;
}
