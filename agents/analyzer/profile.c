#include "agents/analyzer/analyzer.h"
#include "agents/analyzer/bottleneck.h"
#include "agents/analyzer/profile_rules.h"
#include "agents/analyzer/stalls.h"
#include "agents/trial.h"

// Counters and stalls take about this many runs each.
enum { RUNS_FOR_COUNTERS = 7, RUNS_FOR_STALLS = 2 };

static void add_up_kernels(Arena *arena, const Execution *execution, const Timing *timing, Profile *profile) {
  for (size_t i = 0; i < execution->launches.count; i++) {
    const char *name = execution->launches.items[i].kernel;
    KernelTime *total = NULL;
    FOR_EACH (earlier, profile->kernels)
      if (str_equal(earlier->kernel, name)) total = earlier;
    if (!total) {
      LIST_PUSH(arena, &profile->kernels, {name});
      total = LIST_LAST(profile->kernels);
    }
    total->launches++;
    total->time_us += timing->launches.items[i].median_us;
  }
}

static bool is_named(const char *kernel, const char *name) {
  return !name || (str_starts(kernel, name) && strchr("< ", kernel[strlen(name)]));
}

// The longest launch of the kernel that was asked for, or of the one that takes the most time.
static bool choose_launch(Task *task, const Trial *trial, const Timing *timing, const Profile *profile,
                          size_t *chosen) {
  const Execution *execution = &trial->subject.program.plan.execution;
  const char *wanted = profile->kernels.count > 1 ? trial->subject.request->kernel : NULL;
  const KernelTime *focus = NULL;
  FOR_EACH (kernel, profile->kernels)
    if (is_named(kernel->kernel, wanted) && (!focus || kernel->time_us > focus->time_us)) focus = kernel;
  if (!focus) return FAIL(task, "`kernel` is \"%s\", which the script does not launch", wanted);
  double longest_us = -1;
  for (size_t i = 0; i < execution->launches.count; i++)
    if (str_equal(execution->launches.items[i].kernel, focus->kernel) &&
        timing->launches.items[i].median_us > longest_us)
      longest_us = timing->launches.items[ *chosen = i].median_us;
  return true;
}

static bool has_time_for(Trial *trial, const Profile *profile, int runs, const char *what) {
  Task *task = trial->subject.task;
  return runs * profile->time.median_us / 1e6 < task_seconds_left(task) ||
         FAIL_AS(task, FAILURE_TIMEOUT, "%s need %d more runs of %s, for which there is no time", what, runs,
                 duration_text(task->arena, profile->time.median_us));
}

// What fails is reported, and the rest goes on if it can.
static bool look_inside(Trial *trial, size_t launch, Profile *profile) {
  Task *task = trial->subject.task;
  const Program *program = &trial->subject.program;
  Counters *counters = NEW(task->arena, Counters);
  if (has_time_for(trial, profile, RUNS_FOR_COUNTERS, "counters") &&
      device_count(task, &trial->device, launch, counters))
    profile->counters = counters;
  else if (!report_interruption(task, trial->subject.report))
    return false;
  if (!device_is_usable(&trial->device)) return true;
  StallSamples samples = {0};
  if (!has_time_for(trial, profile, RUNS_FOR_STALLS, "stalls") ||
      !device_sample_stalls(task, &trial->device, launch, profile->launch_us, &samples))
    return report_interruption(task, trial->subject.report);
  CodeLines lines = cubin_lines(task->arena, &program->source, program->build.cubin);
  stalls_by_line(task->arena, &program->source, &lines, samples, profile);
  return true;
}

static void conclude(const Trial *trial, const PlanLaunch *launch, Profile *profile) {
  Report *report = trial->subject.report;
  const Program *program = &trial->subject.program;
  judge_bottleneck(report->arena, profile);
  report_performance(
      report, &(ProfileEvidence){profile, ptx_lines_read(report->arena, &program->source, program->build.ptx),
                                 script_location(&program->script, launch->at), trial->subject.gpu->sms});
  report->summary = str_printf(report->arena, "%s; the bottleneck is %s", report->summary,
                               bottleneck_name(profile->bottleneck));
  FOR_EACH (finding, report->findings)
    if (finding->gain && finding->severity == SEVERITY_WARNING)
      report->next = "make the first change alone, and profile again";
}

static bool measure(Trial *trial) {
  Task *task = trial->subject.task;
  Report *report = trial->subject.report;
  const Program *program = &trial->subject.program;
  if (!trial->subject.gpu) {
    report->summary = str_printf(task->arena, "%s; it was not timed", report->summary);
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "timing needs a GPU: %s", trial->subject.no_gpu);
  }
  Timing timing = {0};
  if (!device_time(task, &trial->device, &timing)) return false;
  Profile *profile = NEW(task->arena, Profile);
  *profile = (Profile){timing.total, timing.runs, program->plan.flops / timing.total.median_us * 1e6};
  add_up_kernels(task->arena, &program->plan.execution, &timing, profile);
  size_t index = 0;
  if (!choose_launch(task, trial, &timing, profile, &index)) return false;

  const PlanLaunch *launch = &program->plan.execution.launches.items[index];
  const Kernel *kernel = profile->kernel = kernels_find(program->kernels, launch->symbol);
  profile->shape = launch->shape;
  profile->launch_us = timing.launches.items[index].median_us;
  profile->occupancy =
      occupancy_of(trial->subject.gpu->capability,
                   (BlockNeeds){(int)volume_of(launch->shape.block), kernel->registers, kernel->barriers,
                                (size_t)kernel->shared_bytes, launch->shape.shared_bytes});
  report->profile = profile;
  report->summary =
      str_printf(task->arena, "%s; %s", report->summary, duration_text(task->arena, timing.total.median_us));
  if (!look_inside(trial, index, profile)) return false;
  if (profile->counters) conclude(trial, launch, profile);
  return true;
}

bool analyzer_profile(Task *task, const Request *request, Report *report) {
  Trial trial = {.subject = {task, request, report}};
  task->steps = 5;
  bool ok = subject_plan(&trial.subject) && trial_run(&trial, (Excerpts){0});
  bool is_right = !report_count(report, SEVERITY_ERROR);
  if (ok && trial.ran_to_end && is_right) ok = measure(&trial);
  if (ok && trial.ran_to_end && !is_right)
    report->summary = str_printf(task->arena, "%s; a wrong kernel is not timed", report->summary);
  trial_end(&trial);
  return ok;
}
