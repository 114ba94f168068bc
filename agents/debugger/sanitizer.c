#include "agents/debugger/sanitizer.h"

#include "agents/debugger/sanitizer_rules.h"
#include "agents/run_rules.h"
#include "agents/subject.h"
#include "engine/base/toolkit.h"
#include "engine/gpu/sanitizer.h"

enum { MOST_QUOTED_BYTES = 400 };

typedef struct {
  Subject subject; // Its report is one of its own.
  Report *report;
  size_t earlier_count;
  bool emulator_passed;
  size_t found;
} Merger;

static void report_gap(Merger *merger, Rule rule, const char *message, const char *fix) {
  bool was_asked = merger->subject.request->sanitize;
  merger->report->incomplete |= was_asked;
  report_add(merger->report,
             (Finding){rule, was_asked ? SEVERITY_WARNING : SEVERITY_NOTE, .message = message, .fix = fix});
}

static void report_not_run(Merger *merger, const char *reason, const char *fix) {
  report_gap(merger, RULE_ENVIRONMENT,
             str_printf(merger->report->arena, "compute-sanitizer was not run: %s", reason), fix);
}

// initcheck reports a load whether or not its value is used, and racecheck knows nothing of flags and fences.
static void merge(Merger *merger, const char *tool, Finding finding) {
  Arena *arena = merger->report->arena;
  bool is_race = finding.rule == RULE_SHARED_RACE || finding.rule == RULE_ASYNC_HAZARD;
  finding.message = str_printf(arena, "compute-sanitizer's %s: %s", tool, finding.message);
  if (merger->emulator_passed && (is_race || finding.rule == RULE_UNINITIALIZED_READ)) {
    finding.severity = SEVERITY_WARNING;
    finding.message = str_printf(arena, "%s. The emulator found %s", finding.message,
                                 is_race ? "no race, and it also follows flags, atomics and fences"
                                         : "that no unset value is used");
    merger->report->incomplete |= is_race;
  }
  merger->found++;
  report_merge(merger->report, merger->earlier_count, finding);
}

// What the tool says of itself or of the host, or NULL.
static const char *complaint_in(Arena *arena, const SanitizerResult *result, const SanitizerLog *log) {
  FOR_EACH (record, log->records)
    if (!record->sites.count) return str_to_utf8(arena, record->headline, MOST_QUOTED_BYTES);
  const char *output = str_trim(arena, result->output);
  return !log->has_banner && *output ? str_to_utf8(arena, output, MOST_QUOTED_BYTES) : NULL;
}

// The driver's word on an assert has its condition. A refusal may be for the registers that the tool adds.
static void merge_fault(Merger *merger, const SanitizerResult *result, bool is_explained) {
  const RunEvidence *evidence = &result->run.evidence;
  FaultKind kind = evidence->failed_launch >= 0 ? evidence->fault.kind : FAULT_NONE;
  if (kind != FAULT_ASSERTION && (is_explained || kind <= FAULT_NOT_RESIDENT)) return;
  Report own = {merger->report->arena};
  report_run(&own, &merger->subject.program, evidence);
  FOR_EACH (finding, own.findings) merge(merger, result->tool, *finding);
}

// Why the tool may have missed something, or NULL.
static const char *merge_tool(Merger *merger, const SanitizerResult *result, bool reports_faults) {
  Arena *arena = merger->report->arena;
  const Program *program = &merger->subject.program;
  const SanitizedRun *run = &result->run;
  SanitizerLog log = sanitizer_log_read(arena, result->output);
  const char *complaint = complaint_in(arena, result, &log);
  Findings findings =
      sanitizer_findings(arena, &log, (SanitizedCode){&program->source, program, run->buffers});
  if (reports_faults) merge_fault(merger, result, findings.count || complaint);
  FOR_EACH (finding, findings) merge(merger, result->tool, *finding);
  if (run->failure.kind == FAILURE_TIMEOUT) return "the time ran out";
  if (complaint) return complaint;
  if (run->failure.kind) return run->failure.message;
  if (run->evidence.fault.kind) return run->evidence.fault.message;
  if (run->evidence.part != PART_LAUNCHES) return "the script's contents could not be made";
  if (!log.has_summary) return "its log has no summary";
  return log.errors && !findings.count ? "it counted errors that it did not print" : NULL;
}

static void merge_all(Merger *merger, const SanitizerResult results[SANITIZER_TOOLS]) {
  Report *report = merger->report;
  Arena *arena = report->arena;
  Strings stopped = {0}, reasons = {0};
  bool ran_out = false;
  for (SanitizerTool tool = 0; tool < SANITIZER_TOOLS; tool++) {
    const char *reason = merge_tool(merger, &results[tool], tool == TOOL_MEMCHECK);
    bool is_late = results[tool].run.failure.kind == FAILURE_TIMEOUT;
    if (!reason) continue;
    LIST_PUSH(arena, &stopped, results[tool].tool);
    strings_intern(arena, &reasons, reason);
    ran_out |= is_late;
  }
  const Gpu *gpu = merger->subject.gpu;
  // A fault that was found stops the other tools too.
  if (stopped.count && (ran_out || !merger->found || report_verdict(report) != VERDICT_FAIL))
    report_gap(merger, ran_out ? RULE_TIMEOUT : RULE_ENVIRONMENT,
               str_printf(arena, "compute-sanitizer's %s did not check all of the run: %s",
                          str_join(arena, stopped, ", "), str_join(arena, reasons, "; ")),
               ran_out ? "check that the kernel ends, with cuda_run; then raise `timeout_s`, or use smaller "
                         "sizes through `set`"
                       : NULL);
  else if (!merger->found)
    report_add(report, (Finding){RULE_ENVIRONMENT, SEVERITY_NOTE,
                                 .message = str_printf(
                                     arena,
                                     "compute-sanitizer's four tools found nothing at full size on GPU %d, "
                                     "%s; they do not look for races in global memory, or at the results",
                                     gpu->index, gpu->name)});
}

static bool sanitize(Merger *merger) {
  Subject *subject = &merger->subject;
  Task *task = subject->task;
  task->steps = task->step + 2;
  if (!subject_plan(subject)) return false;
  if (subject->program.build.ok && subject->gpu) report_launch_limits(subject->report, &subject->program);
  SanitizerResult results[SANITIZER_TOOLS];
  if (!subject->gpu)
    report_not_run(merger, str_printf(task->arena, "it needs a GPU; %s", subject->no_gpu), NULL);
  else if (report_count(subject->report, SEVERITY_ERROR))
    report_not_run(merger,
                   str_printf(task->arena, "the source does not compile, or cannot launch, for %s",
                              subject->report->target),
                   NULL);
  else if (!toolkit_find()->sanitizer)
    report_not_run(merger, "it is not installed",
                   "install the package cuda-sanitizer-api, from NVIDIA or from conda-forge, or set "
                   "CUDA_MCP_SANITIZER to its path");
  else if (sanitizer_run(task, subject->gpu, &subject->program.plan, results))
    merge_all(merger, results);
  else
    return false;
  return true;
}

bool debugger_sanitize(Task *task, const Request *request, Report *report) {
  Verdict before = report_verdict(report);
  Merger merger = {{task, request, &(Report){report->arena}},
                   report,
                   report->findings.count,
                   before == VERDICT_PASS && report->ran_on && str_equal(report->ran_on, "emulator")};
  if (!sanitize(&merger)) {
    if (task->failure.kind == FAILURE_REQUEST || task->failure.kind == FAILURE_CANCELLED) return false;
    Failure failure = task_take_failure(task);
    report_not_run(&merger, failure.message, failure.kind == FAILURE_TIMEOUT ? "raise `timeout_s`" : NULL);
  }
  Verdict now = report_verdict(report);
  if (now == before) return true;
  if (now == VERDICT_FAIL) {
    report->summary = str_printf(report->arena, "compute-sanitizer found %s",
                                 str_count(report->arena, report_count(report, SEVERITY_ERROR), "error"));
    report->next = "mend the first error and call again";
  } else {
    report->summary = str_printf(report->arena, "%s%scompute-sanitizer did not confirm it",
                                 report->summary ? report->summary : "", report->summary ? "; but " : "");
  }
  return true;
}
