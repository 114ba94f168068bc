#include "agents/optimizer/probes.h"

#include "agents/debugger/inspect.h"
#include "agents/debugger/sizes.h"
#include "agents/optimizer/candidate.h"
#include "agents/sweep.h"

#include <inttypes.h>
#include <sys/param.h>

typedef enum { GRAIN_RAGGED, GRAIN_WARP, GRAIN_COARSE, GRAIN_HALVED, GRAIN_COUNT } Grain;

// The debugger samples what is larger.
static const double PROBE_S = 8;

// Each size gets another value, so that a mix-up of two shows. A small one is likely to be a filter's or a
// tile's.
static int64_t value_for(Grain grain, int64_t given, int64_t position) {
  enum { LONG = 1 << 16 };
  int64_t base = given > LONG ? 4096 : 64;
  switch (given < WARP_THREADS ? GRAIN_COUNT : grain) {
  case GRAIN_RAGGED: return base + 37 + 6 * position;
  case GRAIN_WARP: return base + WARP_THREADS * (1 + 2 * position);
  case GRAIN_COARSE: return (given > LONG ? 2 * base : 256) * (1 + position % 2);
  case GRAIN_HALVED: return given / 2;
  default: return given;
  }
}

static Request with_sizes(Arena *arena, const Request *request, Settings set) {
  Request sized = *request;
  sized.set = settings_overlay(arena, request->set, set);
  if (request->original) {
    Request original = with_sizes(arena, request->original, set);
    sized.original = arena_copy(arena, &original, sizeof original);
  }
  return sized;
}

// Too large a problem, or sizes that the script refuses, leave the report with no summary.
static bool inspect(Task *task, const Request *request, Settings set, Report *report) {
  Task brief = task_with_budget(task, PROBE_S);
  Request sized = with_sizes(task->arena, request, set);
  *report = (Report){task->arena};
  if (debugger_inspect(&brief, &sized, report, &(Subject){0})) return true;
  *report = (Report){task->arena, .incomplete = true};
  report_add(report, (Finding){RULE_SEARCH, SEVERITY_WARNING, .message = brief.failure.message});
  if (brief.failure.kind == FAILURE_CANCELLED) task->failure = brief.failure;
  return !task->failure.kind;
}

bool probes_find(const Subject *original, Probes *probes) {
  Task *task = original->task;
  Sizes sizes = script_sizes(task->arena, &original->program);
  Report report;
  task_announce(task, "debugging the original at other sizes");
  for (Grain grain = 0; grain < GRAIN_COUNT && !(grain == GRAIN_HALVED && probes->count); grain++) {
    Probe probe = {.is_ragged = grain == GRAIN_RAGGED, .is_coarse = grain >= GRAIN_COARSE};
    FOR_EACH (size, sizes) {
      int64_t value = value_for(grain, size->value, size - sizes.items);
      if (value != size->value)
        LIST_PUSH(task->arena, &probe.set, {size->name, str_printf(task->arena, "%" PRId64, value)});
    }
    if (!probe.set.count) continue;
    if (!inspect(task, original->request, probe.set, &report)) return false;
    if (report.summary && (probe.verdict = report_verdict(&report)) != VERDICT_FAIL)
      LIST_PUSH(task->arena, probes, probe);
  }
  if (probes->count) return true;
  if (!inspect(task, original->request, (Settings){0}, &report)) return false;
  if (report_verdict(&report) != VERDICT_FAIL)
    LIST_PUSH(task->arena, probes, {.is_coarse = true, report_verdict(&report)});
  FOR_EACH (finding, report.findings)
    if (finding->severity == SEVERITY_ERROR) report_add(original->report, *finding);
  return true;
}

// Where the emulator cannot run the original either, a GPU checks the results.
static bool run_instead(Task *task, const Request *changed, Settings set, const char **complaint) {
  Request sized = with_sizes(task->arena, changed, set);
  Candidate candidate;
  candidate_start(&candidate, task, &sized, task->deadline_s);
  if (!candidate_await(&candidate) || (candidate.contest.trial.subject.gpu &&
                                       !candidate_contend(&candidate, task, (Terms){EFFORT_SCREEN}, PROBE_S)))
    *complaint = candidate_complaint(task->arena, &candidate);
  bool stops = candidate_stops_all(&candidate, task);
  candidate_free(&candidate);
  return !stops;
}

bool probes_try(Task *task, Probes probes, const Request *changed, bool is_larger_block,
                ProbeOutcome *outcome) {
  *outcome = (ProbeOutcome){0};
  bool needs_multiples = is_larger_block && !probes.items->is_ragged && LIST_LAST(probes)->is_coarse;
  FOR_EACH (probe, probes) {
    Report report;
    const char *complaint = NULL,
               *sizes = probe->set.count ? settings_text(task->arena, probe->set) : "the sizes given";
    if (!inspect(task, changed, probe->set, &report)) return false;
    Verdict verdict = report_verdict(&report);
    if (verdict != VERDICT_PASS && (verdict != probe->verdict || !report.summary))
      complaint = report_complaint(task->arena, &report);
    else if (verdict != VERDICT_PASS && !run_instead(task, changed, probe->set, &complaint))
      return false;
    if (complaint && needs_multiples && !probe->is_coarse)
      outcome->narrowed = sizes;
    else if (complaint)
      return outcome->complaint = str_printf(task->arena, "with %s, %s", sizes, complaint), true;
  }
  return true;
}
