#include "agents/debugger/debugger.h"
#include "agents/debugger/explain.h"
#include "agents/debugger/inspect.h"
#include "agents/debugger/sanitizer.h"
#include "agents/debugger/sizes.h"

// Unasked, compute-sanitizer is tried only where there is a GPU for it.
static bool wants_sanitizer(Task *task, const Request *request, const Report *report) {
  if (request->sanitize) return true;
  if (report_verdict(report) != VERDICT_INCOMPLETE ||
      (request->device && str_equal(request->device, "emulator")))
    return false;
  const GpuInventory *inventory = devices_inventory(task);
  return inventory ? inventory->gpus.count : !task_take_failure(task).kind;
}

bool debugger_debug(Task *task, const Request *request, Report *report) {
  if (debugger_only_explains(task, request)) return debugger_explain(task, request, report);
  Subject subject;
  task->steps = 3;
  if (!debugger_inspect(task, request, report, &subject)) return false;
  if (subject.program.build.ok && wants_sanitizer(task, request, report) &&
      !debugger_sanitize(task, request, report))
    return false;
  if (subject.program.build.ok && request->vary_sizes && !debugger_vary_sizes(&subject, report)) return false;
  return !request->error || debugger_explain(task, request, report);
}
