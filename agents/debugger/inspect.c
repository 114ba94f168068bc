// The checkers run the code as compiled with -G, where every access and barrier of the source is still there.
// What users build is the optimised code, so that must pass too.
#include "agents/debugger/inspect.h"

#include "agents/debugger/causes.h"
#include "agents/trial.h"

typedef enum { OUTCOME_SOUND, OUTCOME_UNFINISHED, OUTCOME_WRONG, OUTCOME_FAULTY } Outcome;

// Into a report that starts as the subject's is.
static bool run(const Subject *subject, const Program *program, bool is_checked, Report *report,
                Outcome *outcome) {
  Trial trial = {.subject = *subject};
  *report = *subject->report;
  report->findings.capacity = 0; // So that adding one copies them.
  report->findings.items =
      arena_copy(report->arena, report->findings.items, report->findings.count * sizeof(Finding));
  trial.subject.report = report, trial.subject.program = *program;
  Scene scene = is_checked ? scene_of(report->arena, program) : (Scene){0};
  trial.inspection = scene.inspection;
  bool ok = trial_run(&trial, (Excerpts){0});
  trial_end(&trial);
  bool has_hazard =
      ok && is_checked && report_causes(report, &scene, &trial.evidence, subject->request->full_detail);
  *outcome = report_verdict(report) == VERDICT_PASS         ? OUTCOME_SOUND
             : report_verdict(report) == VERDICT_INCOMPLETE ? OUTCOME_UNFINISHED
             : has_hazard || !trial.ran_to_end              ? OUTCOME_FAULTY
                                                            : OUTCOME_WRONG;
  if (ok) trial_summarise(report);
  return ok;
}

static void add_warnings(Report *report, const Report *from) {
  FOR_EACH (finding, from->findings)
    if (finding->rule == RULE_GLOBAL_RACE || finding->rule == RULE_SHARED_RACE ||
        finding->rule == RULE_UNINITIALIZED_READ || finding->rule == RULE_WARP_MASK)
      report_add(report, *finding);
}

static void say_which_code(Report *report, Severity severity, const char *message) {
  report_add(report, (Finding){RULE_COMPILER, severity, .message = message});
}

// The unoptimised code has shown no fault, though its results may be wrong.
static bool run_optimised(const Subject *subject, Outcome before, Report *report) {
  Report second;
  Outcome outcome;
  // It costs less, so it may fit in the budget where the other did not.
  if (!run(subject, &subject->program, before == OUTCOME_UNFINISHED, &second, &outcome)) return false;
  if (before == OUTCOME_UNFINISHED) {
    if (outcome == OUTCOME_SOUND)
      say_which_code(&second, SEVERITY_NOTE,
                     "the code built with -G did not run in full, so the optimised code was checked, from "
                     "which a fault may have been removed");
  } else if (outcome == OUTCOME_SOUND && before == OUTCOME_WRONG) {
    add_warnings(&second, report);
    say_which_code(&second, SEVERITY_WARNING,
                   "the results are right, but wrong when the source is built with -G: they depend on how "
                   "the compiler rounds, or on undefined behaviour");
  } else if (outcome >= OUTCOME_WRONG && before == OUTCOME_SOUND) {
    if (!run(subject, &subject->program, true, &second, &outcome)) return false;
    say_which_code(&second, SEVERITY_NOTE,
                   "this is of the optimised code; built with -G it passes, which suggests rounding, an "
                   "alignment that was promised, or undefined behaviour");
  } else {
    return true;
  }
  *report = second;
  return true;
}

bool debugger_inspect(Task *task, const Request *request, Report *report, Subject *subject) {
  *subject = (Subject){task, request, report, .program.wants_debug_build = true, .stays_on_emulator = true};
  if (!subject_plan(subject)) return false;
  if (!subject->program.build.ok) return true;
  Program unoptimised;
  bool has_both = program_unoptimised(task->arena, &subject->program, &unoptimised);
  Report checked;
  Outcome outcome;
  bool ok = run(subject, has_both ? &unoptimised : &subject->program, true, &checked, &outcome) &&
            (!has_both || outcome == OUTCOME_FAULTY || run_optimised(subject, outcome, &checked));
  *report = checked;
  if (!has_both && subject->program.debug_build.log)
    say_which_code(report, SEVERITY_NOTE,
                   "the source does not compile with -G, so the optimised code was checked, from which a "
                   "fault may have been removed");
  if (ok && report_verdict(report) == VERDICT_PASS)
    report->summary = str_printf(task->arena, "no race, overrun, barrier fault or use of an unset value%s",
                                 report->checks.count ? str_printf(task->arena, "; %s", report->summary)
                                                      : ", but the results were not checked");
  return ok;
}
