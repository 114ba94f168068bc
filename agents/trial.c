#include "agents/trial.h"

#include "agents/baseline.h"
#include "agents/check_rules.h"
#include "agents/debugger/gpu_faults.h"
#include "agents/run_rules.h"

#include <inttypes.h>

// A fault in the script's own code is the caller's to mend, and says nothing of the kernel.
static bool refuse_script(const Trial *trial) {
  Task *task = trial->subject.task;
  const Program *program = &trial->subject.program;
  const Token *at = program->plan.problem.steps.items[trial->evidence.failed_step].at;
  IndexFault fault = trial->evidence.index_fault;
  if (trial->evidence.fault.kind == FAULT_UNSUPPORTED)
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "line %d of the script needs what the emulator cannot run: %s",
                   at->line, trial->evidence.fault.message);
  if (!fault.happened)
    return SCRIPT_FAIL(task, program_script_of(program, at), at, "this statement's own code faulted: %s",
                       trial->evidence.fault.message);
  return SCRIPT_FAIL(task, program_script_of(program, at), at, "this statement indexes %s",
                     index_fault_text(task->arena, &program->plan.problem, fault));
}

static const char *checks_summary(const Report *report) {
  Strings names = {0};
  FOR_EACH (check, report->checks) {
    Strings each = str_split(report->arena, check->passed ? check->buffer : "", ',');
    FOR_EACH (name, each) strings_intern(report->arena, &names, str_trim(report->arena, *name));
  }
  if (!names.count) return "nothing faulted, but the results were not checked";
  return str_printf(report->arena, "%s %s right", str_join(report->arena, names, ", "),
                    names.count == 1 ? "is" : "are");
}

static const char *partial_summary(const Report *report) {
  uint64_t checked = 0;
  FOR_EACH (check, report->checks) checked += check->checked;
  return str_printf(report->arena, "%" PRIu64 " of %s ran with no fault, and %s",
                    report->emulation.blocks_run, str_count(report->arena, report->emulation.blocks, "block"),
                    checked
                        ? str_printf(report->arena, "the %s that could be checked %s right",
                                     str_count(report->arena, checked, "value"), checked == 1 ? "is" : "are")
                        : "no value could be checked");
}

void trial_summarise(Report *report) {
  Strings rules = {0};
  FOR_EACH (finding, report->findings)
    if (finding->severity == SEVERITY_ERROR) strings_intern(report->arena, &rules, rule_name(finding->rule));
  bool is_sampled = report->emulation.blocks_run < report->emulation.blocks;
  if (!rules.count && report->incomplete && report->has_checks && !is_sampled) {
    report->summary = "nothing was found wrong, but not all of the results were checked";
    return;
  }
  if (!rules.count && report->incomplete && str_equal(report->ran_on, "emulator")) {
    report->summary = report->has_checks
                          ? partial_summary(report)
                          : "the emulator could not run it to the end, so nothing is known of its results";
    return;
  }
  if (!rules.count) {
    report->summary = checks_summary(report);
    if (!report->checks.count)
      report->next = "add an `expect` to the launch script, as in `expect y[i] = 2 * x[i];`";
    return;
  }
  report->summary = str_printf(report->arena, "%s: %s",
                               str_count(report->arena, report_count(report, SEVERITY_ERROR), "error"),
                               str_join(report->arena, rules, ", "));
  report->next = "mend the first error and call again";
}

// A launch is blamed only if it had a GPU, and most of the time, to itself.
static bool blame_endless_launch(Trial *trial) {
  Task *task = trial->subject.task;
  double seconds = clock_now_s() - task->stage_started_s;
  if (!trial->subject.gpu || task->failure.kind != FAILURE_TIMEOUT || task->stage.launch == NO_LAUNCH ||
      seconds < (task->deadline_s - task->started_s) / 3)
    return false;
  task_take_failure(task);
  report_endless_launch(trial->subject.report, &trial->subject.program, task->stage.launch, seconds);
  return true;
}

// Some time is kept back from a GPU, for the emulator to say where a kernel hangs.
static bool run_plan(Trial *trial, Excerpts excerpts) {
  Subject *subject = &trial->subject;
  Task *task = subject->task;
  double deadline_s = task->deadline_s;
  if (subject->gpu && !trial->is_one_of_many) task->deadline_s -= debugger_explaining_s(task);
  RunRequest request = {subject->program.plan, excerpts, .inspection = trial->inspection};
  if (!subject->gpu) request.counting = trial->counting, request.budget = trial->budget;
  bool ok = device_run(task, &trial->device, request, &trial->evidence);
  task->deadline_s = deadline_s;
  return ok;
}

static bool run_on_device(Trial *trial, Excerpts excerpts) {
  Subject *subject = &trial->subject;
  Report *report = subject->report;
  if (!(trial->device_is_open = device_open(subject->task, subject->gpu, &trial->device))) return false;
  report->ran_on = subject->gpu ? "gpu" : "emulator";
  report->device = subject->gpu
                       ? str_printf(report->arena, "GPU %d, %s", subject->gpu->index, subject->gpu->name)
                       : "the emulator";
  if (!run_plan(trial, excerpts)) return blame_endless_launch(trial);
  if (trial->evidence.failed_step >= 0) return refuse_script(trial);
  bool got_to_launches = trial->evidence.part == PART_LAUNCHES;
  if (!got_to_launches && subject->baseline) {
    report_run(subject->baseline->report, &subject->baseline->program, &trial->evidence);
    return baseline_accept(subject);
  }
  trial->ran_to_end = got_to_launches && !trial->evidence.fault.kind;
  report->printed = trial->evidence.printed;
  report->printed_bytes = trial->evidence.printed_bytes;
  report_run(report, &subject->program, &trial->evidence);
  return true;
}

// A GPU that was only the default may turn out not to open, or to have a driver too old for the code.
static bool turn_to_emulator(Trial *trial) {
  Subject *subject = &trial->subject;
  const char *device = subject->request->device;
  if (!subject->gpu || trial->is_one_of_many || subject->task->failure.kind != FAILURE_ENVIRONMENT ||
      (device && !str_equal(device, "auto")))
    return false;
  trial_end(trial);
  subject->no_gpu = str_printf(subject->task->arena, "GPU %d, %s, could not be used: %s", subject->gpu->index,
                               subject->gpu->name, task_take_failure(subject->task).message);
  subject->gpu = NULL;
  report_add(subject->report, (Finding){RULE_ENVIRONMENT, SEVERITY_WARNING, .message = subject->no_gpu});
  return true;
}

bool trial_run(Trial *trial, Excerpts excerpts) {
  Subject *subject = &trial->subject;
  Report *report = subject->report;
  if (!subject->program.build.ok) return true;
  if (subject->program.plan.problem.baseline.launches.count) {
    report_launch_limits(subject->baseline->report, &subject->baseline->program);
    if (!baseline_accept(subject)) return false;
  }
  report_launch_limits(report, &subject->program);
  bool can_launch = !report_count(report, SEVERITY_ERROR);
  if (can_launch && !run_on_device(trial, excerpts) &&
      !(turn_to_emulator(trial) && run_on_device(trial, excerpts)))
    return false;
  if (subject->gpu && !subject->is_baseline && !trial->is_one_of_many &&
      !debugger_explain_faults(subject->task, subject->request, report))
    return false;
  trial_summarise(report);
  return true;
}

void trial_end(Trial *trial) {
  if (trial->device_is_open) device_close(trial->subject.task, &trial->device);
  trial->device_is_open = false;
}
