// Profile, one hypothesis, one change, check, measure, keep or revert; until nothing gains.
#include "agents/analyzer/analyzer.h"
#include "agents/optimizer/benchmark.h"
#include "agents/optimizer/candidate.h"
#include "agents/optimizer/optimizer.h"
#include "agents/optimizer/probes.h"
#include "agents/optimizer/rewrites.h"
#include "agents/sweep.h"
#include "engine/base/diff.h"
#include "engine/base/files.h"
#include "engine/base/workspace.h"

#include <sys/param.h>

enum { MOST_KEPT = 12, EMULATED_SHARES = 16 };
// A smaller gain is not worth an edit, or is within what an estimate gets wrong.
static const double LEAST_GAIN = 1.02, LEAST_ESTIMATED_GAIN = 1.1, LEAST_TIME_SHARE = 0.05,
                    SEARCH_SHARE = 0.8;

// With RULE_COUNT, a change needs no finding: it is tried last, and only where it can be timed.
static const struct {
  Rule rule;
  Area area;
  Rewrite *rewrite;
} hypotheses[] = {
    {RULE_ALIASING, FOCUS_MEMORY, restrict_pointers},
    {RULE_DATA_REUSE, FOCUS_MEMORY, restrict_pointers},
    {RULE_BANK_CONFLICT, FOCUS_MEMORY, pad_shared_array},
    {RULE_UNCOALESCED, FOCUS_MEMORY, swap_axes},
    {RULE_UNCOALESCED, FOCUS_MEMORY, resize_block},
    {RULE_ATOMIC_CONTENTION, FOCUS_MEMORY, aggregate_atomics},
    {RULE_SERIAL_ATOMICS, FOCUS_MEMORY, resize_grid},
    {RULE_LOCAL_ARRAY, FOCUS_MEMORY, unroll_loops},
    {RULE_DOUBLE_PRECISION, FOCUS_COMPUTE, narrow_doubles},
    {RULE_DIVERGENCE, FOCUS_OCCUPANCY, resize_block},
    {RULE_SMALL_GRID, FOCUS_OCCUPANCY, resize_grid},
    {RULE_SMALL_GRID, FOCUS_OCCUPANCY, resize_block},
    {RULE_LOW_OCCUPANCY, FOCUS_OCCUPANCY, resize_block},
    {RULE_LOW_OCCUPANCY, FOCUS_OCCUPANCY, bound_launch},
    {RULE_SPILLS, FOCUS_OCCUPANCY, bound_launch},
    {RULE_TAIL, FOCUS_OCCUPANCY, resize_grid},
    {RULE_COUNT, FOCUS_MEMORY, restrict_pointers},
    {RULE_COUNT, FOCUS_OCCUPANCY, resize_grid},
    {RULE_COUNT, FOCUS_OCCUPANCY, resize_block},
    {RULE_COUNT, FOCUS_COMPUTE, use_fast_math},
    {RULE_COUNT, FOCUS_COMPUTE, unroll_loops},
    {RULE_COUNT, FOCUS_OCCUPANCY, bound_launch},
    {RULE_COUNT, FOCUS_MEMORY, prefer_carveout},
};

typedef struct {
  Task *task;
  const Request *request;
  Report *report;
  Optimization *result;
  Contest original;
  uint64_t budget;
  double end_s, patience_s;
  Probes probes; // Found when they are first needed.
  Strings tried;

  Version version; // The best so far,
  Subject current; // planned.
  double current_us;
  size_t kept;
} Campaign;

static const Program *first_program(const Campaign *campaign) {
  return &campaign->original.trial.subject.program;
}

// With no checks, the original's results are the right answer.
static Request request_for(const Campaign *campaign, Version version) {
  Request request = *campaign->request;
  request.edited = version.text, request.launch = version.launch, request.flags = (Strings){0};
  FOR_EACH (flag, campaign->request->flags) LIST_PUSH(campaign->task->arena, &request.flags, *flag);
  FOR_EACH (flag, version.flags) LIST_PUSH(campaign->task->arena, &request.flags, *flag);
  if (!script_has_checks(campaign->task->arena, &first_program(campaign)->script))
    request.original = campaign->request;
  return request;
}

static bool adopt(Campaign *campaign, Version version) {
  Arena *arena = campaign->task->arena;
  Request request = request_for(campaign, campaign->version = version);
  request.original = NULL;
  campaign->current = (Subject){campaign->task, arena_copy(arena, &request, sizeof request),
                                arena_copy(arena, &(Report){arena}, sizeof(Report))};
  return subject_plan(&campaign->current);
}

static bool has_same_buffers(const Program *a, const Program *b) {
  const Problem *first = &a->plan.problem, *second = &b->plan.problem;
  bool is_same = first->buffers.count == second->buffers.count;
  for (size_t i = 0; is_same && i < first->buffers.count; i++)
    is_same = buffer_bytes(&first->buffers.items[i]) == buffer_bytes(&second->buffers.items[i]);
  return is_same;
}

// ---- One hypothesis

typedef struct {
  const Change *change;
  Version version;
  Candidate candidate;
  Step step;
  double us;
} Alternative;

// Of the whole script, for that gain in the profile's kernel.
static double gain_in_all(const Profile *profile, double gain) {
  double share = 1;
  FOR_EACH (kernel, profile->kernels)
    if (str_equal(kernel->kernel, profile->kernel->name)) share = kernel->time_us / profile->time.median_us;
  return 1 + (gain - 1) * fmin(share, 1);
}

static const char *measure(Campaign *campaign, const Profile *profile, Alternative *alternative) {
  Candidate *candidate = &alternative->candidate;
  const Contest *contest = &candidate->contest;
  const Program *rival = &campaign->current.program;
  Arena *arena = campaign->task->arena;
  if (!candidate_await(candidate)) return candidate_complaint(arena, candidate);
  if (!has_same_buffers(candidate_program(candidate), rival)) return "it would change the script's buffers";
  if (clock_now_s() > campaign->end_s) return "the time ran out";
  task_step(campaign->task, str_printf(arena, "trying %s", alternative->change->what));
  if (!candidate_contend(candidate, campaign->task, (Terms){EFFORT_STEP, rival, .budget = campaign->budget},
                         campaign->patience_s) ||
      !contest->is_fair)
    return candidate_complaint(arena, candidate);
  if (!(alternative->us = contest_us(contest))) return "the emulator could not count it";
  if (!campaign->result->is_timed) {
    alternative->step.gain = campaign->current_us / alternative->us;
    return alternative->step.gain < gain_in_all(profile, LEAST_ESTIMATED_GAIN) ? "its counts are no better"
                                                                               : NULL;
  }
  alternative->step.gain = contest->result.speedup;
  if (candidate->report.incomplete) return candidate_complaint(arena, candidate);
  return contest->result.standing == STANDING_SLOWER ? "it is slower"
         : contest->result.standing != STANDING_FASTER ||
                 alternative->step.gain < gain_in_all(profile, LEAST_GAIN)
             ? "it is not clearly faster"
             : NULL;
}

static bool prove(Campaign *campaign, Alternative *alternative) {
  Task *task = campaign->task;
  Step *step = &alternative->step;
  if (!campaign->probes.count && !probes_find(&campaign->original.trial.subject, &campaign->probes))
    return false;
  if (!campaign->probes.count) return step->reason = "the debugger finds a fault in the original", true;
  task_announce(task, "debugging it at other sizes");
  ProbeOutcome outcome;
  if (!probes_try(task, campaign->probes, &alternative->candidate.request,
                  alternative->change->is_larger_block, &outcome))
    return false;
  step->reason = outcome.complaint;
  if (outcome.narrowed)
    step->assumption = str_printf(
        task->arena,
        "%s; the sizes must be multiples of the new block, and it fails with %s, which passed before",
        step->assumption, outcome.narrowed);
  return true;
}

static Alternative *best_left(Alternative *alternatives, size_t count) {
  Alternative *best = NULL;
  for (Alternative *each = alternatives; each < alternatives + count; each++)
    if (!each->step.reason && (!best || each->step.gain > 1.01 * best->step.gain)) best = each;
  return best;
}

static bool try_changes(Campaign *campaign, const Profile *profile, Changes changes) {
  Task *task = campaign->task;
  Alternative *alternatives = NEW_ARRAY(task->arena, Alternative, changes.count), *next = alternatives,
              *best = NULL;
  FOR_EACH (change, changes) {
    const char *name = str_printf(task->arena, "in %s, %s", profile->kernel->name, change->what);
    if (strings_find(campaign->tried, name) >= 0) continue;
    LIST_PUSH(task->arena, &campaign->tried, name);
    *next = (Alternative){change,
                          version_with(task->arena, &campaign->current.program, campaign->version, change),
                          .step = {profile->kernels.count > 1 ? name : change->what, change->assumption}};
    Request request = request_for(campaign, next->version);
    candidate_start(&next++->candidate, task, &request, campaign->end_s);
  }
  bool ok = true;
  for (Alternative *each = alternatives; ok && each < next; each++)
    each->step.reason = measure(campaign, profile, each), ok = !candidate_stops_all(&each->candidate, task);
  while (ok && (best = best_left(alternatives, (size_t)(next - alternatives))) &&
         (ok = prove(campaign, best)) && best->step.reason)
    continue;
  for (Alternative *each = alternatives; each < next; each++) {
    if (each != best && !each->step.reason) each->step.reason = "another does as well or better";
    if (ok) LIST_PUSH(task->arena, &campaign->result->steps, each->step);
    candidate_free(&each->candidate);
  }
  if (!ok || !best) return ok;
  campaign->kept++, campaign->current_us = best->us;
  return adopt(campaign, best->version);
}

// ---- One kernel

static bool can_go_on(const Campaign *campaign) {
  return campaign->kept < MOST_KEPT && clock_now_s() < campaign->end_s &&
         !report_count(campaign->report, SEVERITY_ERROR);
}

// Until one is kept, after which the profile is out of date.
static bool try_hypotheses(Campaign *campaign, Workpiece piece, const Finding *finding) {
  const Request *request = campaign->request;
  size_t kept = campaign->kept;
  for (size_t i = 0; i < COUNT_OF(hypotheses) && campaign->kept == kept && can_go_on(campaign); i++) {
    if (hypotheses[i].rule != (finding ? finding->rule : RULE_COUNT) ||
        (request->focus && request->focus != hypotheses[i].area) ||
        (hypotheses[i].rewrite == use_fast_math && !request->lower_precision))
      continue;
    Changes changes = {0};
    piece.finding = finding, piece.changes = &changes;
    hypotheses[i].rewrite(&piece);
    if (!try_changes(campaign, piece.profile, changes)) return false;
  }
  return true;
}

static bool profile_current(Campaign *campaign, const char *kernel, Report *profiled) {
  Task *task = campaign->task;
  Request *request = arena_copy(task->arena, campaign->current.request, sizeof *request);
  if (kernel) request->kernel = kernel;
  *profiled = (Report){task->arena};
  task_step(task, "profiling");
  Task brief = task_with_budget(task, (task->deadline_s - task->started_s) / EMULATED_SHARES);
  if (!analyzer_profile(&brief, request, profiled) && !report_interruption(&brief, profiled))
    return task->failure = brief.failure, false;
  report_sort(profiled);
  return true;
}

// `profiled` ends as the last profile.
static bool improve_kernel(Campaign *campaign, const char *kernel, Report *profiled) {
  for (size_t kept = SIZE_MAX; kept != campaign->kept;) {
    kept = campaign->kept;
    Workpiece piece;
    if (!profile_current(campaign, kernel, profiled)) return false;
    if (!workpiece_open(campaign->task->arena, &campaign->current.program, profiled, &piece)) break;
    bool is_at_roof = false;
    FOR_EACH (finding, profiled->findings) {
      is_at_roof |= finding->rule == RULE_AT_ROOF;
      bool may_gain = finding->gain && (campaign->result->is_timed || finding->severity == SEVERITY_WARNING);
      if (may_gain && kept == campaign->kept && !try_hypotheses(campaign, piece, finding)) return false;
    }
    if (kept == campaign->kept && !is_at_roof && campaign->result->is_timed &&
        !try_hypotheses(campaign, piece, NULL))
      return false;
    if (!kernel && profiled->profile->kernels.count > 1) kernel = profiled->profile->kernel->name;
  }
  FOR_EACH (finding, profiled->findings)
    if (finding->rule == RULE_AT_ROOF ||
        (finding->severity == SEVERITY_WARNING && (finding->gain || profiled->incomplete)))
      if (!report_has_like(campaign->report, finding, true)) report_add(campaign->report, *finding);
  return true;
}

static bool improve(Campaign *campaign) {
  Report first = {0}, other = {0};
  if (!improve_kernel(campaign, NULL, &first)) return false;
  const Profile *profile = first.profile;
  if (!profile || campaign->request->kernel) return true;
  FOR_EACH (kernel, profile->kernels)
    if (!str_equal(kernel->kernel, profile->kernel->name) &&
        kernel->time_us > LEAST_TIME_SHARE * profile->time.median_us && can_go_on(campaign) &&
        !improve_kernel(campaign, kernel->kernel, &other))
      return false;
  return true;
}

// ---- The result

// Against the original, so that small errors in the steps do not add up.
static bool confirm(Campaign *campaign) {
  Task *task = campaign->task;
  Report *report = campaign->report;
  if (!campaign->kept) return report->benchmark = benchmark_of(&campaign->original, NULL), true;
  Request request = request_for(campaign, campaign->version);
  Report own = {task->arena};
  Contest contest = {{{task, &request, &own}}};
  if (!subject_plan(&contest.trial.subject) ||
      !contest_run(&contest, (Terms){EFFORT_FULL, first_program(campaign), .budget = campaign->budget}))
    return false;
  if (contest.has_passed && contest.is_fair &&
      (!campaign->result->is_timed || contest.result.standing == STANDING_FASTER)) {
    report->benchmark = benchmark_of(&contest, first_program(campaign)), report->checks = own.checks;
    return true;
  }
  const char *complaint = report_complaint(task->arena, &own);
  FOR_EACH (step, campaign->result->steps)
    if (!step->reason)
      step->reason = str_printf(task->arena, "all together, against the original: %s",
                                complaint ? complaint : "it is not clearly faster");
  report->findings.count = campaign->kept = 0;
  campaign->version = (Version){first_program(campaign)->source.files.items->text,
                                campaign->version.launch ? first_program(campaign)->script.text : NULL};
  return confirm(campaign);
}

// With the file's own byte-order mark and line ends.
static const char *as_saved(Task *task, const Request *request, const char *text) {
  Bytes saved = {(const uint8_t *)request->source};
  Task reading = *task;
  if (request->file && !file_read(&reading, path_join(task->arena, request->workspace, request->file),
                                  request->file, MOST_SOURCE_BYTES, &saved))
    return text;
  const char *old = (const char *)saved.data;
  if (strstr(old, "\r\n")) text = str_join(task->arena, str_split(task->arena, text, '\n'), "\r\n");
  return str_starts(old, "\xef\xbb\xbf") ? str_printf(task->arena, "\xef\xbb\xbf%s", text) : text;
}

static Destination destination_of(const Request *request) {
  return (Destination){request->workspace, request->output, request->overwrite};
}

static bool conclude(Campaign *campaign) {
  Task *task = campaign->task;
  Report *report = campaign->report;
  Optimization *result = campaign->result;
  const Request *request = campaign->request;
  const Program *first = first_program(campaign);
  const SourceFile *file = first->source.files.items;
  Version version = campaign->version;
  result->source = as_saved(task, request, version.text), result->flags = version.flags;
  result->diff = diff_text(task->arena, file->label, as_saved(task, request, file->text), result->source);
  if (version.launch && !str_equal(version.launch, first->script.text)) result->launch = version.launch;
  FOR_EACH (probe, campaign->probes)
    if (probe->set.count && campaign->kept)
      LIST_PUSH(task->arena, &result->sizes, settings_text(task->arena, probe->set));
  if (campaign->kept && !result->sizes.count)
    report_add(report, (Finding){RULE_SEARCH, SEVERITY_WARNING,
                                 .message = "the changes were checked at one size only, since the original "
                                            "passes at no other that was tried",
                                 .fix = "declare the sizes as integers, as in `int n = 1000;`, and work the "
                                        "buffers' extents and the grid out from them"});
  if (clock_now_s() > campaign->end_s)
    report->incomplete = true,
    report_add(report, (Finding){RULE_SEARCH, SEVERITY_WARNING,
                                 .message = "the time ran out with changes left to try",
                                 .fix = "call again on the new source, or raise `timeout_s`"});
  if (!result->is_timed)
    report_add(report, (Finding){RULE_ENVIRONMENT, SEVERITY_NOTE,
                                 .message = str_printf(
                                     task->arena,
                                     "changes are judged by the emulator's counts; timing needs a GPU: %s",
                                     campaign->current.no_gpu)});
  report->summary =
      str_printf(task->arena, "%s of %s; %s",
                 campaign->kept ? str_printf(task->arena, "kept %zu", campaign->kept) : "kept none",
                 str_printf(task->arena, "%s tried", str_count(task->arena, result->steps.count, "change")),
                 benchmark_text(task->arena, report->benchmark, "the original"));
  report->optimization = result, report->output = request->output, report->next = NULL;
  return !request->output ||
         workspace_write(task, destination_of(request),
                         (Bytes){(const uint8_t *)result->source, strlen(result->source)});
}

bool optimizer_optimize(Task *task, const Request *request, Report *report) {
  Campaign campaign = {task,
                       request,
                       report,
                       NEW(task->arena, Optimization),
                       {{{task, request, report}}},
                       emulator_budget(task) / EMULATED_SHARES};
  campaign.end_s = task->started_s + SEARCH_SHARE * (task->deadline_s - task->started_s);
  Subject *original = &campaign.original.trial.subject;
  task->steps = 20;
  if (request->output && !str_ends(request->output, ".cu") && !str_ends(request->output, ".cuh"))
    return FAIL(task, "`output` is the path of the new source, and must end in .cu or .cuh");
  if ((request->output && !workspace_check(task, destination_of(request))) || !subject_plan(original))
    return false;
  if (source_is_ptx(&original->program.source))
    return FAIL(task, "cuda_optimize edits CUDA C++, and this is PTX");
  double started_s = clock_now_s();
  if (!contest_run(&campaign.original, (Terms){EFFORT_STEP, .budget = campaign.budget})) return false;
  if (!campaign.original.has_passed) return true;
  campaign.patience_s = 4 + 8 * (clock_now_s() - started_s),
  campaign.current_us = contest_us(&campaign.original);
  campaign.result->is_timed = original->gpu;
  if (!adopt(&campaign, (Version){original->program.source.files.items->text,
                                  request->launch ? original->program.script.text : NULL}) ||
      !improve(&campaign))
    return false;
  if (report_count(report, SEVERITY_ERROR)) return trial_summarise(report), true;
  return confirm(&campaign) && conclude(&campaign);
}
