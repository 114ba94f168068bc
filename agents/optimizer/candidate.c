#include "agents/optimizer/candidate.h"

enum { MOST_COMPLAINT_BYTES = 240 };

static void *plan(void *value) {
  subject_plan(&((Candidate *)value)->contest.trial.subject);
  return NULL;
}

void candidate_start(Candidate *candidate, const Task *task, const Request *request, double deadline_s) {
  *candidate = (Candidate){
      .task = {&candidate->arena, clock_now_s(), deadline_s, task->cancel_fd, .stage = task->stage},
      .request = *request,
      .report = {&candidate->arena},
      .contest.trial = {{&candidate->task, &candidate->request, &candidate->report}, .is_one_of_many = true}};
  candidate->has_thread = pthread_create(&candidate->thread, NULL, plan, candidate) == 0;
  if (!candidate->has_thread) plan(candidate);
}

bool candidate_await(Candidate *candidate) {
  if (candidate->has_thread) pthread_join(candidate->thread, NULL);
  candidate->has_thread = false;
  return !candidate->task.failure.kind && candidate_program(candidate)->build.ok;
}

bool candidate_contend(Candidate *candidate, const Task *task, Terms terms, double limit_s) {
  Task *own = &candidate->task;
  own->started_s = clock_now_s(), own->deadline_s = task->deadline_s;
  if (candidate->contest.trial.subject.gpu) own->deadline_s = fmin(own->deadline_s, own->started_s + limit_s);
  return contest_run(&candidate->contest, terms) && candidate->contest.has_passed;
}

static const char *one_line(Arena *arena, const char *text) {
  return str_to_utf8(arena, str_copy(arena, text, strcspn(text, "\n")), MOST_COMPLAINT_BYTES);
}

const char *report_complaint(Arena *arena, const Report *report) {
  const Finding *chosen = NULL;
  FOR_EACH (finding, report->findings)
    if (finding->severity != SEVERITY_NOTE && finding->rule != RULE_COMPILE_WARNING &&
        (!chosen || finding->severity < chosen->severity ||
         (finding->severity == chosen->severity && finding->rule == RULE_LESS_ACCURATE)))
      chosen = finding;
  return chosen ? one_line(arena, str_printf(arena, "%s: %s", rule_name(chosen->rule), chosen->message))
                : NULL;
}

const char *candidate_complaint(Arena *arena, const Candidate *candidate) {
  if (candidate->task.failure.kind) return one_line(arena, candidate->task.failure.message);
  const char *complaint = report_complaint(arena, &candidate->report);
  return complaint ? complaint : "it could not be run to its end";
}

bool candidate_stops_all(const Candidate *candidate, Task *task) {
  Failure failure = candidate->task.failure;
  if (failure.kind != FAILURE_CANCELLED && failure.kind != FAILURE_ENVIRONMENT) return false;
  task_record_failure(task, failure.kind, "%s", failure.message);
  return true;
}

void candidate_free(Candidate *candidate) {
  candidate_await(candidate);
  arena_free(&candidate->arena);
}
