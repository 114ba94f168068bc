#include "agents/analyzer/census.h"

#include "agents/analyzer/rules.h"
#include "agents/run_rules.h"

// So that the emulator is done about when the GPU is. A larger problem is counted on the GPU alone.
static const uint64_t BUDGET_BESIDE = 100000000, MOST_BYTES_BESIDE = 1 << 30;
static const double MOST_WAIT_S = 10;

static bool can_count_beside(Arena *arena, const Program *program) {
  Report limits = {arena};
  report_launch_limits(&limits, program);
  uint64_t bytes = 0;
  FOR_EACH (buffer, program->plan.problem.buffers) bytes += buffer_bytes(buffer);
  return bytes <= MOST_BYTES_BESIDE && !report_count(&limits, SEVERITY_ERROR);
}

static RunRequest unchecked_count(const Survey *survey) {
  return (RunRequest){plan_without_checks(survey->arena, &survey->program->plan), .budget = BUDGET_BESIDE,
                      .counting = survey->counting};
}

bool census_begin(Census *census, Task *task, const Request *request, Report *report) {
  *census = (Census){{.subject = {task, request, report, .program.wants_debug_build = true}}};
  Subject *subject = &census->trial.subject;
  if (!subject_plan(subject)) return false;
  if (!subject->program.build.ok) return true;
  census->survey = survey_begin(task->arena, &subject->program);
  census->trial.counting = census->survey->counting;
  if (subject->gpu && can_count_beside(task->arena, &subject->program) &&
      (!(census->is_beside = device_open(task, NULL, &census->beside)) ||
       !device_start(task, &census->beside, unchecked_count(census->survey))))
    return false;
  if (!trial_run(&census->trial, (Excerpts){0})) return false;
  if (!subject->gpu && census->trial.ran_to_end) survey_take_tallies(census->survey, &census->trial.evidence);
  return true;
}

static void close_beside(Census *census) {
  if (census->is_beside) device_close(census->trial.subject.task, &census->beside);
  census->is_beside = false;
}

// Without these counts the GPU's will do, so only a cancellation is passed on.
static bool await_counts(Task *task, Device *emulator, Survey *survey) {
  Task brief = *task;
  brief.deadline_s = clock_now_s() + fmin(MOST_WAIT_S, task_seconds_left(task) / 2), brief.on_stage = NULL;
  RunEvidence *evidence = NEW(task->arena, RunEvidence);
  if (device_finish(&brief, emulator, evidence)) survey_take_tallies(survey, evidence);
  if (brief.failure.kind == FAILURE_CANCELLED) task->failure = brief.failure;
  return !task->failure.kind;
}

bool census_collect(Census *census) {
  if (!census->is_beside || !census->trial.subject.gpu) return true;
  bool ok = await_counts(census->trial.subject.task, &census->beside, census->survey);
  close_beside(census);
  return ok;
}

const Survey *census_count_apart(Task *task, const Program *program) {
  Survey *survey = survey_begin(task->arena, program);
  Device emulator;
  if (can_count_beside(task->arena, program) && device_open(task, NULL, &emulator)) {
    if (device_start(task, &emulator, unchecked_count(survey))) await_counts(task, &emulator, survey);
    device_close(task, &emulator);
  }
  if (task->failure.kind != FAILURE_CANCELLED) task_take_failure(task);
  return survey;
}

bool report_lack(Task *task, Report *report) {
  if (task->failure.kind != FAILURE_ENVIRONMENT) return report_interruption(task, report);
  report_add(report,
             (Finding){RULE_ENVIRONMENT, SEVERITY_WARNING, .message = task_take_failure(task).message});
  return true;
}

bool census_measure(Census *census, size_t launch) {
  const Subject *subject = &census->trial.subject;
  InstructionCounts counts = {0};
  if (!devices_count_instructions(subject->task, subject->gpu, &subject->program.plan, launch, &counts))
    return report_lack(subject->task, subject->report);
  survey_take_measurements(census->survey, study_of_launch(census->survey, launch), counts);
  return true;
}

void census_end(Census *census) {
  close_beside(census);
  trial_end(&census->trial);
}

// It runs as the first count did, so that the emulator still has the problem.
static const Survey *count_restricted(const Census *census) {
  const Subject *first = &census->trial.subject;
  Arena *arena = first->task->arena;
  Task task = *first->task;
  task.on_stage = NULL;
  Request request = *first->request;
  request.flags = (Strings){0}, request.device = "emulator", request.target = first->report->target;
  FOR_EACH (flag, first->request->flags) LIST_PUSH(arena, &request.flags, *flag);
  LIST_PUSH(arena, &request.flags, "-restrict");
  Trial *trial = arena_copy(arena, &(Trial){{&task, &request, &(Report){arena}}}, sizeof *trial);
  if (!subject_plan(&trial->subject) || !trial->subject.program.build.ok) return NULL;
  Survey *survey = survey_begin(arena, &trial->subject.program);
  trial->counting = survey->counting;
  bool ok = first->gpu
                ? (trial->device_is_open = device_open(&task, NULL, &trial->device)) &&
                      device_run(&task, &trial->device, unchecked_count(survey), &trial->evidence)
                : trial_run(trial, (Excerpts){0}) && !report_count(trial->subject.report, SEVERITY_ERROR);
  trial_end(trial);
  if (ok) survey_take_tallies(survey, &trial->evidence);
  return ok ? survey : NULL;
}

const Study *census_restricted(Census *census, const Study *study) {
  if (!study_repeats_itself(study) || launch_repeats_a_buffer(study->launch) ||
      source_is_ptx(&census->survey->program->source))
    return NULL;
  if (!census->has_tried_restrict)
    census->restricted = count_restricted(census), census->has_tried_restrict = true;
  const Study *twin =
      census->restricted ? &census->restricted->studies.items[study - census->survey->studies.items] : NULL;
  return twin && twin->tally ? twin : NULL;
}

bool census_is_in_focus(const Census *census, const Study *study) {
  const char *wanted = census->trial.subject.request->kernel, *name = study->launch->kernel;
  bool is_only = true;
  FOR_EACH (other, census->survey->studies) is_only &= other->kernel == study->kernel;
  return !wanted || is_only || (str_starts(name, wanted) && strchr("< ", name[strlen(wanted)]));
}

bool census_check_focus(const Census *census) {
  FOR_EACH (study, census->survey->studies)
    if (census_is_in_focus(census, study)) return true;
  return FAIL(census->trial.subject.task, "`kernel` is \"%s\", which the script does not launch",
              census->trial.subject.request->kernel);
}

GpuModel subject_model(const Subject *subject) {
  const Gpu *gpu = subject->gpu;
  if (!gpu)
    return gpu_model_for(subject->task->arena,
                         subject->request->target ? subject->request->target
                                                  : subject->request->default_target,
                         subject->program.target.capability);
  return (GpuModel){gpu->name,
                    gpu->capability,
                    gpu->sms,
                    gpu->sm_clock_khz / 1e3,
                    gpu_peak_bytes_per_s(gpu) / 1e9,
                    gpu->l2_bytes / 1048576.0};
}
