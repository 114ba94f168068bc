#include "agents/debugger/debugger.h"
#include "agents/trial.h"

bool debugger_debug(Task *task, const Request *request, Report *report) {
  Trial trial = {.subject = {task, request, report}};
  task->steps = 2;
  bool ok = subject_plan(&trial.subject) && trial_run(&trial, (Excerpts){0});
  trial_end(&trial);
  return ok;
}
