#include "agents/debugger/gpu_faults.h"

#include "agents/debugger/inspect.h"

#include <math.h>

static const double MOST_EXPLAINING_S = 5, EXPLAINING_SHARE = 0.2;

double debugger_explaining_s(const Task *task) {
  return fmin(MOST_EXPLAINING_S, EXPLAINING_SHARE * (task->deadline_s - task->started_s));
}

static bool is_bare_fault(const Finding *finding) {
  Rule rule = finding->rule;
  return finding->severity == SEVERITY_ERROR && (rule == RULE_OUT_OF_BOUNDS || rule == RULE_MISALIGNED ||
                                                 rule == RULE_TIMEOUT || rule == RULE_CRASH);
}

static bool is_explanation(const Finding *finding) {
  return finding->severity == SEVERITY_ERROR && finding->rule != RULE_WRONG_RESULT &&
         finding->rule != RULE_UNWRITTEN_OUTPUT && finding->rule != RULE_LAUNCH_CONFIG &&
         finding->rule != RULE_COMPILE_ERROR;
}

bool debugger_explain_faults(Task *task, const Request *request, Report *report) {
  bool has_fault = false;
  FOR_EACH (finding, report->findings) has_fault |= is_bare_fault(finding);
  if (!has_fault) return true;
  // The emulator's budget follows from a task's length.
  Task brief = *task;
  brief.started_s = clock_now_s(),
  brief.deadline_s = fmin(task->deadline_s, brief.started_s + MOST_EXPLAINING_S), brief.on_stage = NULL;
  task_announce(task, "looking for the cause on the emulator");
  Request same = *request;
  same.target = report->target;
  Report emulated = {report->arena}, merged = {report->arena};
  if (!debugger_inspect(&brief, &same, &emulated, &(Subject){0}) && brief.failure.kind == FAILURE_CANCELLED)
    return task->failure = brief.failure, false;
  FOR_EACH (finding, emulated.findings) {
    finding->message = str_printf(report->arena, "on the emulator, %s", finding->message);
    if (is_explanation(finding)) report_add(&merged, *finding);
  }
  if (!merged.findings.count) return true;
  FOR_EACH (finding, report->findings) {
    if (is_bare_fault(finding))
      finding_fold(report->arena, merged.findings.items, finding, " on the GPU");
    else
      report_add(&merged, *finding);
  }
  report->findings = merged.findings;
  return true;
}
