#include "agents/debugger/debugger.h"
#include "agents/debugger/sanitizer.h"
#include "agents/trial.h"

bool debugger_debug(Task *task, const Request *request, Report *report) {
  Request emulated = *request;
  emulated.device = "emulator";
  Trial trial = {.subject = {task, &emulated, report}};
  task->steps = 2;
  bool ok = subject_plan(&trial.subject) && trial_run(&trial, (Excerpts){0});
  trial_end(&trial);
  return ok && (!request->sanitize || debugger_sanitize(task, request, report));
}
