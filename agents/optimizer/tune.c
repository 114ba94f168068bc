// Compiles a space's configurations on all cores, while the device checks and times those that are ready.
#include "agents/optimizer/candidate.h"
#include "agents/optimizer/optimizer.h"
#include "agents/optimizer/space.h"
#include "agents/sweep.h"
#include "engine/compiler/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <uv.h>

enum { MOST_ATTEMPTS = 10000, MOST_FINALISTS = 8, CENTRES = 4, REMEMBERED_S = 3600, EMULATED_SHARES = 16 };
static const double SEARCH_SHARE = 0.8, HOPELESS_TIMES = 1.15, FINALIST_TIMES = 1.04;

typedef struct {
  Task *task;
  Request request; // What all configurations share.
  Report *report;
  Space space;
  Tuning *tuning;
  uint64_t budget;
  double started_s, end_s;
  double slowest_s;      // That a configuration took to pass; 0 until one has.
  uint64_t checked_size; // Of the first that did, in values.
  bool has_compiled, sizes_differ;
} Search;

typedef struct {
  Candidate candidate;
  uint64_t index;
} Slot;

static int by_rank(const void *left, const void *right) {
  const Attempt *a = left, *b = right;
  if (a->fate != b->fate) return (int)a->fate - (int)b->fate;
  if (a->is_finalist != b->is_finalist) return b->is_finalist - a->is_finalist;
  return a->us != b->us ? (a->us > b->us) - (a->us < b->us) : (a->index > b->index) - (a->index < b->index);
}

static void rank(Tuning *tuning) {
  if (tuning->attempts.count) qsort(tuning->attempts.items, tuning->attempts.count, sizeof(Attempt), by_rank);
}

static const Attempt *leader(const Tuning *tuning) {
  return tuning->attempts.count && tuning->attempts.items->fate == FATE_RANKED ? tuning->attempts.items
                                                                               : NULL;
}

// ---- What earlier calls found

typedef struct {
  Attempt attempt;
  int64_t made_at;
} Memo;

static void memo_codec(Wire *wire, void *value) {
  Memo *memo = value;
  WIRE(wire, memo->made_at), WIRE(wire, memo->attempt.fate), WIRE(wire, memo->attempt.us),
      WIRE(wire, memo->attempt.strain);
  wire_string(wire, &memo->attempt.reason);
}

static Hash memo_key(const Search *search, Candidate *candidate) {
  const Subject *subject = &candidate->contest.trial.subject;
  Bytes plan = wire_encode(&candidate->arena, plan_codec, &subject->program.plan);
  Text key = {&candidate->arena};
  text_printf(&key, "tuned on %s %s, %d, %" PRIu64 "\n",
              subject->gpu ? subject->gpu->uuid : "the emulator as",
              search->request.target ? search->request.target : "", search->request.is_warm,
              subject->gpu ? 0 : search->budget);
  text_add_bytes(&key, plan.data, plan.size);
  return hash_bytes((Bytes){(const uint8_t *)key.data, key.size});
}

static bool recall(Arena *arena, Hash key, Attempt *attempt) {
  Memo memo = {*attempt};
  Bytes entry;
  if (!cache_read(arena, key, &entry) || !wire_decode(arena, entry, memo_codec, &memo) ||
      time(NULL) - memo.made_at > REMEMBERED_S)
    return false;
  *attempt = memo.attempt;
  return true;
}

// ---- One configuration

static void start(const Search *search, Candidate *candidate, Settings set, double deadline_s) {
  Request request = search->request;
  request.set = settings_overlay(search->task->arena, request.set, set);
  candidate_start(candidate, search->task, &request, deadline_s);
}

static void note_plan(Search *search, const Candidate *candidate, Attempt *attempt) {
  const Subject *subject = &candidate->contest.trial.subject;
  const Problem *problem = &subject->program.plan.problem;
  FOR_EACH (kernel, subject->program.kernels) attempt->registers = MAX(attempt->registers, kernel->registers);
  uint64_t size = 0;
  FOR_EACH (check, problem->checks) size += problem->buffers.items[check->buffer].shape.count;
  FOR_EACH (property, problem->properties) size += property->step.threads;
  if (!search->has_compiled) search->checked_size = size;
  search->sizes_differ |= size != search->checked_size, search->has_compiled = true;
  search->tuning->flops = subject->program.plan.flops, search->tuning->is_timed = subject->gpu;
}

// A hang is given several times what the slowest so far needed, the start of a worker included.
static double patience_s(const Search *search) {
  return search->slowest_s ? 1.5 + 4 * search->slowest_s : (search->task->deadline_s - search->started_s) / 4;
}

static void contend(Search *search, Candidate *candidate, Terms terms, double limit_s, Attempt *attempt) {
  double started_s = clock_now_s();
  const Report *own = &candidate->report;
  if (candidate_contend(candidate, search->task, terms, limit_s) &&
      (attempt->us = contest_us(&candidate->contest))) {
    attempt->fate = FATE_RANKED, attempt->strain = candidate->contest.conduct.strain;
    search->slowest_s = fmax(search->slowest_s, clock_now_s() - started_s);
    return;
  }
  bool has_run = own->ran_on && candidate->contest.trial.evidence.fault.kind != FAULT_REFUSED &&
                 candidate->contest.trial.evidence.fault.kind != FAULT_NOT_RESIDENT;
  attempt->fate = has_run ? FATE_FAILED : FATE_SKIPPED, attempt->us = 0;
  attempt->reason = candidate_complaint(search->task->arena, candidate);
}

static bool screen(Search *search, Slot *slot) {
  Task *task = search->task;
  Tuning *tuning = search->tuning;
  Candidate *candidate = &slot->candidate;
  Attempt attempt = {slot->index, space_settings(&search->space, slot->index), FATE_SKIPPED};
  bool has_plan = candidate_await(candidate);
  if (candidate_stops_all(candidate, task)) return false;
  if (clock_now_s() >= search->end_s) return true;
  Hash key = has_plan ? memo_key(search, candidate) : (Hash){0};
  if (has_plan) note_plan(search, candidate, &attempt);
  if (!has_plan) {
    attempt.reason = candidate_complaint(task->arena, candidate);
  } else if (recall(task->arena, key, &attempt)) {
    tuning->remembered++;
  } else {
    Terms terms = {EFFORT_SCREEN, .hopeless_us = leader(tuning) ? HOPELESS_TIMES * leader(tuning)->us : 0,
                   search->budget};
    contend(search, candidate, terms, fmin(patience_s(search), search->end_s - clock_now_s()), &attempt);
    if (candidate_stops_all(candidate, task)) return false;
    if (attempt.fate != FATE_RANKED && clock_now_s() >= search->end_s) return true;
    // One that ran out of time may do better with more.
    if (clock_now_s() < candidate->task.deadline_s)
      cache_write(task->arena, key, wire_encode(&candidate->arena, memo_codec, &(Memo){attempt, time(NULL)}));
  }
  LIST_PUSH(task->arena, &tuning->attempts, attempt);
  rank(tuning);
  const char *best =
      leader(tuning) && tuning->is_timed ? duration_text(task->arena, leader(tuning)->us) : NULL;
  task_step(task, str_printf(task->arena, "tried %zu of %" PRIu64 "%s%s", tuning->attempts.count,
                             tuning->size, best ? "; the best takes " : "", best ? best : ""));
  return true;
}

// ---- The search

// The second half of the time goes to the neighbours of the best so far.
static bool choose(Search *search, uint64_t *index) {
  const Tuning *tuning = search->tuning;
  double now_s = clock_now_s();
  if (now_s >= search->end_s || search->space.taken.count == MOST_ATTEMPTS) return false;
  bool is_late =
      2 * now_s > search->started_s + search->end_s || search->space.taken.count > MOST_ATTEMPTS / 2;
  for (size_t i = 0; is_late && i < MIN(CENTRES, tuning->attempts.count); i++)
    if (tuning->attempts.items[i].fate == FATE_RANKED &&
        space_take_neighbour(&search->space, tuning->attempts.items[i].index, index))
      return true;
  return space_take_spread(&search->space, index);
}

// The first is compiled alone, since the others then find the script's own code in the cache.
static bool screen_all(Search *search) {
  size_t width = 2 * (size_t)uv_available_parallelism(), started = 0, ended = 0;
  Slot *slots = NEW_ARRAY(search->task->arena, Slot, width);
  bool ok = true;
  for (;; ended++) {
    for (Slot *slot; ok && started - ended < (search->has_compiled || ended >= width ? width : 1) &&
                     choose(search, &(slot = &slots[started % width])->index);
         started++)
      start(search, &slot->candidate, space_settings(&search->space, slot->index), search->end_s);
    if (ended == started) return ok;
    ok = ok && screen(search, &slots[ended % width]);
    candidate_free(&slots[ended % width].candidate);
  }
}

// A tile that does not divide a sum may skip terms, and still pass a loose check.
static void drop_less_accurate(Search *search) {
  Samples strains = {0};
  FOR_EACH (attempt, search->tuning->attempts)
    if (attempt->fate == FATE_RANKED) LIST_PUSH(search->task->arena, &strains, attempt->strain);
  if (!strains.count || search->request.lower_precision || search->request.original) return;
  double usual = quantiles_of(search->task->arena, strains).lower_quartile;
  FOR_EACH (attempt, search->tuning->attempts)
    if (attempt->fate == FATE_RANKED && is_less_accurate(attempt->strain, usual))
      attempt->fate = FATE_FAILED, attempt->us = 0,
      attempt->reason = "less-accurate: it passes the checks, but with over 10 times the error of others; "
                        "`lower_precision` allows that";
  rank(search->tuning);
}

static void take_report(Report *report, Candidate *candidate) {
  Report *own = &candidate->report;
  report->findings = own->findings, report->checks = own->checks, report->has_checks = own->has_checks;
  report->ran_on = own->ran_on, report->device = own->device, report->target = own->target;
  report->incomplete = own->incomplete, report->emulation = own->emulation;
  arena_adopt(report->arena, &candidate->arena);
}

// Those near the best are timed closely, on other inputs too. The report gets the winner's own findings.
static bool hold_final(Search *search) {
  Task *task = search->task;
  double best_us = INFINITY, first_us = 0;
  size_t finalists = 0;
  FOR_EACH (attempt, search->tuning->attempts) {
    size_t most = search->tuning->is_timed ? MOST_FINALISTS : 1;
    if (attempt->fate != FATE_RANKED || task_seconds_left(task) <= 0 ||
        (finalists && (finalists == most || attempt->us > FINALIST_TIMES * first_us ||
                       task_seconds_left(task) < 2 * search->slowest_s)))
      break;
    task_announce(task, "checking the best on other inputs");
    Candidate candidate;
    Attempt final = *attempt;
    start(search, &candidate, attempt->set, task->deadline_s);
    if (candidate_await(&candidate))
      contend(search, &candidate, (Terms){EFFORT_STEP, .budget = search->budget}, task_seconds_left(task),
              &final);
    bool stops = candidate_stops_all(&candidate, task),
         has_passed = final.fate == FATE_RANKED && candidate.contest.has_passed;
    if (has_passed && !finalists++) first_us = attempt->us;
    if (task_seconds_left(task) > 0 || has_passed) *attempt = final, attempt->is_finalist = has_passed;
    if (has_passed && final.us < best_us) best_us = final.us, take_report(search->report, &candidate);
    candidate_free(&candidate);
    if (stops) return false;
  }
  rank(search->tuning);
  return true;
}

static void warn(Report *report, const char *message, const char *fix) {
  report->incomplete = true;
  report_add(report, (Finding){RULE_SEARCH, SEVERITY_WARNING, .message = message, .fix = fix});
}

static bool conclude_without_winner(const Search *search) {
  Report *report = search->report;
  const Tuning *tuning = search->tuning;
  if (!tuning->attempts.count)
    return FAIL_AS(search->task, FAILURE_TIMEOUT, "the time ran out before one configuration was done");
  const Attempt *first = tuning->attempts.items;
  const char *example =
      str_printf(report->arena, "with %s, %s", settings_text(report->arena, first->set), first->reason);
  report->summary = str_printf(report->arena, "none of the %s tried passed",
                               str_count(report->arena, tuning->attempts.count, "configuration"));
  report_add(report, (Finding){RULE_SEARCH, SEVERITY_ERROR, .message = example,
                               .fix = "call cuda_run with these values in `set`, for the whole story"});
  return true;
}

static bool conclude(const Search *search) {
  Report *report = search->report;
  Arena *arena = report->arena;
  const Tuning *tuning = search->tuning;
  const Attempt *best = leader(tuning);
  if (!best) return conclude_without_winner(search);
  report->summary =
      str_printf(arena, "of %s the best is %s, %s", str_count(arena, tuning->attempts.count, "configuration"),
                 settings_text(arena, best->set),
                 tuning->is_timed ? str_printf(arena, "at %s", duration_text(arena, best->us))
                                  : "by the emulator's counts; none was timed");
  if (!best->is_finalist)
    warn(report, "the time ran out before the best was checked on other inputs", "call again");
  if (tuning->attempts.count < tuning->size)
    warn(report,
         str_printf(arena,
                    "%zu of the %" PRIu64
                    " configurations were tried: a spread of them, and then the neighbours of the best",
                    tuning->attempts.count, tuning->size),
         "call again with the same arguments, which carries on from here; or raise `timeout_s`");
  if (search->sizes_differ)
    warn(report, "the configurations have results of different sizes, so the best may only do the least work",
         "give sizes in `set` or `sweep`, and not in `space`");
  if (!tuning->is_timed) warn(report, "timing needs a GPU, so the ranking is an estimate", NULL);
  if (search->request.original)
    report_add(
        report,
        (Finding){
            RULE_WEAK_CHECK, SEVERITY_NOTE,
            .message =
                "the script has no check, so results were compared with those of the source as it stands"});
  return true;
}

static bool tune_once(Task *task, const Request *request, Report *report) {
  Search search = {task,
                   *request,
                   report,
                   .tuning = NEW(task->arena, Tuning),
                   emulator_budget(task) / EMULATED_SHARES,
                   clock_now_s()};
  search.end_s = search.started_s + SEARCH_SHARE * task_seconds_left(task);
  if (!space_open(task, request->space, &search.space)) return false;
  Request first = *request;
  first.set = settings_overlay(task->arena, request->set, space_settings(&search.space, 0));
  Subject subject = {task, &first, report};
  if (!subject_check_request(&subject)) return false;
  if (!script_has_checks(task->arena, &subject.program.script)) search.request.original = request;
  report->tuning = search.tuning, search.tuning->size = search.space.size;
  task->steps = task->step + (int)MIN(search.space.size, MOST_ATTEMPTS);
  if (!screen_all(&search)) return false;
  drop_less_accurate(&search);
  return hold_final(&search) && conclude(&search);
}

// Each size gets an equal share of the time that is left.
static bool tune_share(Task *task, const Request *request, Report *report) {
  double deadline_s = task->deadline_s;
  task->deadline_s = clock_now_s() + task_seconds_left(task) / (double)request->sweep.count;
  bool ok = tune_once(task, request, report);
  task->deadline_s = deadline_s;
  return ok;
}

bool optimizer_tune(Task *task, const Request *request, Report *report) {
  return request->sweep.count ? sweep_run(task, request, report, tune_share)
                              : tune_once(task, request, report);
}
