#include "agents/debugger/debugger.h"
#include "agents/debugger/explain.h"
#include "agents/debugger/sanitizer.h"
#include "agents/trial.h"

bool debugger_debug(Task *task, const Request *request, Report *report) {
  if (debugger_only_explains(task, request)) return debugger_explain(task, request, report);
  Request emulated = *request;
  emulated.device = "emulator";
  Trial trial = {.subject = {task, &emulated, report}};
  task->steps = 2;
  bool ok = subject_plan(&trial.subject) && trial_run(&trial, (Excerpts){0});
  trial_end(&trial);
  return ok && (!request->sanitize || debugger_sanitize(task, request, report)) &&
         (!request->error || debugger_explain(task, request, report));
}
