#include "agents/optimizer/benchmark.h"

#include "agents/analyzer/ceilings.h"
#include "agents/analyzer/census.h"
#include "agents/analyzer/loads.h"
#include "agents/optimizer/contrasts.h"
#include "agents/optimizer/optimizer.h"
#include "agents/sweep.h"

// Each buffer that the launches are given is read once if it has contents, and written once if it changes.
static double bytes_of(const Contest *contest) {
  const Plan *plan = &contest->trial.subject.program.plan;
  BufferSet passed = 0;
  FOR_EACH (launch, plan->execution.launches) passed |= launch_buffers(launch);
  double bytes = 0;
  for (size_t i = 0; i < plan->problem.buffers.count; i++) {
    const PlanBuffer *buffer = &plan->problem.buffers.items[i];
    if (set_has(passed, i))
      bytes += (double)buffer_bytes(buffer) * (buffer->has_contents + set_has(contest->conduct.changed, i));
  }
  return bytes;
}

static double arithmetic_ceiling(const Program *program, const Ceilings *ceilings) {
  const char *ptx = program->build.ptx;
  return strstr(ptx, "mma.") || strstr(ptx, "mma_async") ? ceilings->tensor_per_s
         : strstr(ptx, "fma.rn.f64")                     ? ceilings->fp64_per_s
                                                         : ceilings->fp32_per_s;
}

// Far over the roof, the kernel does not use all of its buffers, or has them in L2.
static void add_rates(const Contest *contest, Benchmark *benchmark) {
  const Subject *subject = &contest->trial.subject;
  GpuModel model = subject_model(subject);
  Ceilings ceilings = ceilings_of(subject, &model);
  double seconds = contest_us(contest) / 1e6;
  benchmark->bytes_per_s = bytes_of(contest) / seconds,
  benchmark->flops_per_s = subject->program.plan.flops / seconds;
  double share = fmax(benchmark->bytes_per_s / ceilings.bytes_per_s,
                      benchmark->flops_per_s / arithmetic_ceiling(&subject->program, &ceilings));
  benchmark->roof_share = share > 1.3 ? 0 : fmin(share, 1);
}

static void explain(const Contest *contest, const Program *rival, Benchmark *benchmark) {
  const Subject *subject = &contest->trial.subject;
  GpuModel model = subject_model(subject);
  const Survey *own =
                   contest->survey ? contest->survey : census_count_apart(subject->task, &subject->program),
               *rivals = census_count_apart(subject->task, rival);
  benchmark->contrasts = contrasts_of(subject->task->arena, own, rivals, &model);
  double us = estimated_us(own, &model);
  if (!benchmark->is_timed && benchmark->is_fair && us)
    benchmark->estimated_speedup = estimated_us(rivals, &model) / us;
}

Benchmark *benchmark_of(const Contest *contest, const Program *rival) {
  const Subject *subject = &contest->trial.subject;
  Benchmark *benchmark = NEW(subject->report->arena, Benchmark);
  *benchmark =
      (Benchmark){contest->result.kept, subject->request->is_warm, rival, contest->is_fair, contest->result};
  // What was not all checked may not all have been done.
  benchmark->is_fair &= !benchmark->is_timed || !subject->report->incomplete;
  if (!benchmark->is_fair) benchmark->result.standing = STANDING_INCONCLUSIVE;
  if (benchmark->is_timed) add_rates(contest, benchmark);
  if (rival && benchmark->result.standing != STANDING_SAME) explain(contest, rival, benchmark);
  return benchmark;
}

const char *benchmark_text(Arena *arena, const Benchmark *benchmark, const char *rival) {
  const Result *result = &benchmark->result;
  const char *time =
      benchmark->is_timed ? duration_text(arena, result->times[ENTRANT_OWN].median) : "not timed";
  if (!benchmark->has_rival) return time;
  if (!benchmark->is_fair) return str_printf(arena, "%s, and not to be compared with %s", time, rival);
  if (!benchmark->is_timed)
    return benchmark->estimated_speedup
               ? str_printf(arena, "not timed; its counts suggest %.2gx the speed of %s",
                            benchmark->estimated_speedup, rival)
               : time;
  bool is_slower = result->standing == STANDING_SLOWER;
  const char *interval = str_printf(arena, "(%.3f to %.3f)", is_slower ? 1 / result->high : result->low,
                                    is_slower ? 1 / result->low : result->high);
  switch (result->standing) {
  case STANDING_SAME: return str_printf(arena, "%s, the same as %s %s", time, rival, interval);
  case STANDING_INCONCLUSIVE:
    return str_printf(arena, "%s, inconclusive against %s %s", time, rival, interval);
  default:
    return str_printf(arena, "%s, %.2fx %s than %s %s", time,
                      is_slower ? 1 / result->speedup : result->speedup, standing_name(result->standing),
                      rival, interval);
  }
}

static bool benchmark_once(Task *task, const Request *request, Report *report) {
  enum { EMULATED_RUNS = 4 };
  Contest contest = {{{task, request, report}}};
  Subject *subject = &contest.trial.subject;
  if (!subject_plan(subject)) return false;
  const Program *rival = subject->baseline ? &subject->baseline->program : NULL;
  if (!contest_run(&contest, (Terms){EFFORT_FULL, rival, .budget = emulator_budget(task) / EMULATED_RUNS}))
    return false;
  if (!contest.has_passed) {
    if (contest.trial.ran_to_end)
      report->summary = str_printf(task->arena, "%s; a wrong kernel is not timed", report->summary);
    return true;
  }
  report->incomplete |= !report->checks.count;
  report->benchmark = benchmark_of(&contest, rival);
  report->summary = str_printf(task->arena, "%s; %s", report->summary,
                               benchmark_text(task->arena, report->benchmark, "the baseline"));
  if (!subject->gpu) {
    report->incomplete = true;
    report_add(report,
               (Finding){RULE_ENVIRONMENT, SEVERITY_WARNING,
                         .message = str_printf(task->arena, "timing needs a GPU: %s", subject->no_gpu)});
  }
  return task->failure.kind != FAILURE_CANCELLED;
}

bool optimizer_benchmark(Task *task, const Request *request, Report *report) {
  task->steps = request->baseline ? 4 : 3;
  return request->sweep.count ? sweep_run(task, request, report, benchmark_once)
                              : benchmark_once(task, request, report);
}
