#include "agents/analyzer/profile.h"

#include "agents/analyzer/analyzer.h"
#include "agents/analyzer/bottleneck.h"
#include "agents/analyzer/ceilings.h"
#include "agents/analyzer/memory.h"
#include "agents/analyzer/rules.h"
#include "agents/analyzer/stalls.h"

#include <assert.h>

// Counters and stalls take about this many runs each.
enum { RUNS_FOR_COUNTERS = 7, RUNS_FOR_STALLS = 2 };

static void add_launch(Arena *arena, Profile *profile, const PlanLaunch *launch, double us) {
  KernelTime *total = NULL;
  FOR_EACH (earlier, profile->kernels)
    if (str_equal(earlier->kernel, launch->kernel)) total = earlier;
  if (!total) {
    LIST_PUSH(arena, &profile->kernels, {launch->kernel});
    total = LIST_LAST(profile->kernels);
  }
  total->launches++, total->time_us += us;
  LIST_PUSH(arena, &profile->launches, {launch->kernel, launch->shape, us});
}

// The longest launch of the kernel that was asked for, or of the one that takes the most time.
static size_t choose_launch(const Census *census, const Profile *profile) {
  size_t chosen = 0;
  double most_us = -1;
  for (size_t i = 0; i < profile->launches.count; i++) {
    const LaunchTime *launch = &profile->launches.items[i];
    FOR_EACH (kernel, profile->kernels) {
      if (!str_equal(kernel->kernel, launch->kernel) ||
          !census_is_in_focus(census, study_of_launch(census->survey, i)))
        continue;
      if (kernel->time_us > most_us ||
          (kernel->time_us == most_us && launch->time_us > profile->launches.items[chosen].time_us))
        chosen = i, most_us = kernel->time_us;
    }
  }
  return chosen;
}

static bool time_launches(Census *census, Profile *profile) {
  Trial *trial = &census->trial;
  Task *task = trial->subject.task;
  const Plan *plan = &trial->subject.program.plan;
  Timing timing = {0};
  if (trial->subject.gpu && !device_time(task, &trial->device, &timing)) return false;
  profile->time = timing.total, profile->runs = timing.runs;
  for (size_t i = 0; i < plan->execution.launches.count; i++) {
    double us = timing.runs ? timing.launches.items[i].median_us
                            : least_time_us(study_of_launch(census->survey, i), &profile->model);
    add_launch(task->arena, profile, &plan->execution.launches.items[i], us);
    if (!timing.runs) profile->time.median_us += us;
  }
  if (timing.runs) profile->flops_per_s = plan->flops / timing.total.median_us * 1e6;
  return true;
}

static bool has_time_for(Trial *trial, const Profile *profile, int runs, const char *what) {
  Task *task = trial->subject.task;
  return runs * profile->time.median_us / 1e6 < task_seconds_left(task) ||
         FAIL_AS(task, FAILURE_TIMEOUT, "%s need %d more runs of %s, for which there is no time", what, runs,
                 duration_text(task->arena, profile->time.median_us));
}

static bool read_counters(Trial *trial, size_t launch, Profile *profile) {
  Task *task = trial->subject.task;
  Strings metrics = trial->subject.request->metrics;
  Counters *counters = NEW(task->arena, Counters);
  if (!has_time_for(trial, profile, RUNS_FOR_COUNTERS, "counters") ||
      !device_count(task, &trial->device, launch, counters))
    return false;
  profile->counters = counters;
  if (metrics.count && !device_read_metrics(task, &trial->device, launch, metrics, &profile->readings))
    return false;
  profile->metrics = metrics;
  return true;
}

static bool sample_stalls(Trial *trial, size_t launch, Profile *profile) {
  Task *task = trial->subject.task;
  const Program *program = &trial->subject.program;
  StallSamples samples = {0};
  if (!has_time_for(trial, profile, RUNS_FOR_STALLS, "stalls") ||
      !device_sample_stalls(task, &trial->device, launch, profile->launch_us, &samples))
    return false;
  CodeLines lines = cubin_lines(task->arena, &program->source, program->build.cubin);
  stalls_by_line(task->arena, &program->source, &lines, samples, profile);
  return true;
}

// What fails is reported, and the rest goes on if it can.
static bool look_inside(Census *census, size_t launch, Profile *profile) {
  Trial *trial = &census->trial;
  Task *task = trial->subject.task;
  Report *report = trial->subject.report;
  if (!read_counters(trial, launch, profile) && !report_lack(task, report)) return false;
  if (device_is_usable(&trial->device) && !sample_stalls(trial, launch, profile) &&
      !report_lack(task, report))
    return false;
  trial_end(trial);
  return census_collect(census) &&
         (study_of_launch(census->survey, launch)->tally || census_measure(census, launch));
}

void profile_conclude(Census *census, const Study *study, const Ceilings *ceilings, Profile *profile) {
  Report *report = census->trial.subject.report;
  Arena *arena = report->arena;
  Loads loads =
      profile->counters
          ? loads_measure(study, &profile->model, profile->counters, profile->launch_us)
          : loads_estimate(study, &profile->model, SIZE_AS_GIVEN, profile->runs ? profile->launch_us : 0);
  Roofline roofline =
      roofline_of(study, ceilings, profile->counters,
                  profile->launches.count == 1 ? census->survey->program->plan.flops : 0, loads.us);
  profile->loads = arena_copy(arena, &loads, sizeof loads),
  profile->roofline = arena_copy(arena, &roofline, sizeof roofline);
  judge_bottleneck(arena, profile);
  MemoryAnalysis *memory = memory_analysis_of(census, study);
  report->memory = memory;
  Inquiry inquiry = {report,  census->survey, study, profile->model, loads, census_restricted(census, study),
                     profile, memory};
  report_memory_rules(&inquiry), report_compute_rules(&inquiry), report_roof(&inquiry);
  report->summary = str_printf(arena, "%s; the bottleneck %s %s", report->summary,
                               profile->runs ? "is" : "should be", bottleneck_name(profile->bottleneck));
  FOR_EACH (finding, report->findings)
    if (finding->gain && finding->severity == SEVERITY_WARNING)
      report->next = "make the first change alone, and profile again";
}

static void report_untimed(const Census *census) {
  const Subject *subject = &census->trial.subject;
  Report *report = subject->report;
  bool wants_metrics = subject->request->metrics.count;
  report->incomplete |= wants_metrics;
  report_add(report,
             (Finding){RULE_ENVIRONMENT, wants_metrics ? SEVERITY_WARNING : SEVERITY_NOTE,
                       .message = str_printf(
                           report->arena,
                           "the time is an estimate from the emulator's counts%s; timing needs a GPU: %s",
                           wants_metrics ? ", and `metrics` were not read" : "", subject->no_gpu)});
}

static bool measure(Census *census) {
  const Subject *subject = &census->trial.subject;
  Report *report = subject->report;
  Profile *profile = NEW(report->arena, Profile);
  *profile = (Profile){.model = subject_model(subject),
                       .source = arena_copy(report->arena, &subject->program.source, sizeof(Source))};
  if (!census_check_focus(census) || !time_launches(census, profile)) return false;
  assert(profile->launches.count);
  size_t launch = choose_launch(census, profile);
  const Study *study = study_of_launch(census->survey, launch);
  profile->kernel = study->kernel, profile->shape = study->launch->shape,
  profile->occupancy = study->occupancy;
  profile->launch_us = profile->launches.items[launch].time_us;
  if (!subject->gpu && !study->tally) return true;
  report->profile = profile;
  const char *time = duration_text(report->arena, profile->time.median_us);
  report->summary = subject->gpu ? str_printf(report->arena, "%s; %s", report->summary, time)
                                 : str_printf(report->arena, "%s; by estimate at least %s on one %s",
                                              report->summary, time, profile->model.name);
  if (subject->gpu && !look_inside(census, launch, profile)) return false;
  if (!study_is_counted(study) && !profile->counters) return report->incomplete = true;
  Ceilings ceilings = ceilings_of(subject, &profile->model);
  profile_conclude(census, study, &ceilings, profile);
  if (!subject->gpu) report_untimed(census);
  return true;
}

bool analyzer_profile(Task *task, const Request *request, Report *report) {
  Census census;
  task->steps = 6;
  bool ok = census_begin(&census, task, request, report), is_right = !report_count(report, SEVERITY_ERROR);
  if (ok && census.trial.ran_to_end && is_right) ok = measure(&census);
  if (ok && census.trial.ran_to_end && !is_right)
    report->summary = str_printf(task->arena, "%s; a wrong kernel is not timed", report->summary);
  census_end(&census);
  return ok;
}
