#include "engine/device/bench.h"

#include <sys/param.h>

// Both orders on both problems.
enum { ROUNDS_IN_A_CYCLE = 4, FEWEST_ROUNDS = 2 * ROUNDS_IN_A_CYCLE };

void bench_request_codec(Wire *wire, void *value) {
  BenchRequest *request = value;
  run_request_codec(wire, &request->run);
  execution_codec(wire, &request->rival);
  WIRE(wire, request->uses_twin), WIRE(wire, request->twins_seed), WIRE(wire, request->is_warm);
  WIRE(wire, request->most_rounds), WIRE(wire, request->most_s), WIRE(wire, request->hopeless_us);
}

void bench_evidence_codec(Wire *wire, void *value) {
  BenchEvidence *evidence = value;
  WIRE(wire, evidence->has_failed), WIRE(wire, evidence->failed);
  WIRE(wire, evidence->was_on_twin), WIRE(wire, evidence->was_timed);
  run_evidence_codec(wire, &evidence->failure);
  WIRE(wire, evidence->conducts), WIRE(wire, evidence->is_gpu_shared);
  WIRE_LIST(wire, evidence->rounds, NULL);
}

// One problem, with both entrants loaded over its buffers.
typedef struct {
  Runner *runner;
  RunRequest request;
  Instance waiting;
  Entrant running;
} Stand;

typedef struct {
  Task *task;
  const Stopwatch *stopwatch;
  const BenchRequest *request;
  BenchEvidence *evidence;
  Stand stands[2];
  size_t stand_count, entrants;
} Bench;

static void bring_on(Stand *stand, Entrant entrant) {
  if (stand->running == entrant) return;
  Instance leaving = stand->runner->instance;
  stand->runner->instance = stand->waiting, stand->waiting = leaving, stand->running = entrant;
}

static bool is_clean(const RunEvidence *run) {
  bool is_clean = run->part == PART_LAUNCHES && !run->fault.kind && run->failed_step < 0;
  FOR_EACH (buffer, run->buffers) is_clean &= !buffer->before.bytes && !buffer->after.bytes;
  FOR_EACH (check, run->checks) is_clean &= !check->totals.wrong;
  FOR_EACH (property, run->properties) is_clean &= !property->breaches.failed;
  return is_clean;
}

void conduct_note(Conduct *conduct, const RunEvidence *evidence) {
  for (size_t i = 0; i < evidence->buffers.count; i++)
    conduct->changed |= (BufferSet)(evidence->buffers.items[i].inside.bytes != 0) << i;
  FOR_EACH (check, evidence->checks)
    conduct->strain = fmax(conduct->strain, double_of(check->totals.largest_strain));
}

static bool judge_run(Bench *bench, const Stand *stand, bool was_timed, const RunEvidence *run) {
  BenchEvidence *evidence = bench->evidence;
  conduct_note(&evidence->conducts[stand->running], run);
  if (is_clean(run)) return true;
  *evidence = (BenchEvidence){true, stand->running, stand > bench->stands, was_timed, *run};
  return false;
}

// These runs also load the code, which a timed one must not pay for.
static bool open_stand(Bench *bench, Stand *stand) {
  RunEvidence run = {0};
  if (stand > bench->stands && !(runner_run(bench->task, stand->runner, &stand->request, &run) &&
                                 judge_run(bench, stand, false, &run)))
    return false;
  if (bench->entrants == 1) return true;
  bring_on(stand, ENTRANT_RIVAL);
  return runner_run_other(bench->task, stand->runner, &bench->request->rival, &stand->request, &run) &&
         judge_run(bench, stand, false, &run);
}

static Entrant entrant_at(const Bench *bench, size_t round, size_t turn) {
  return (Entrant)((round + turn) % bench->entrants);
}

static bool run_round(Bench *bench, size_t round) {
  Task *task = bench->task;
  Stand *stand = &bench->stands[round / bench->entrants % bench->stand_count];
  Runner *runner = stand->runner;
  for (size_t turn = 0; turn < bench->entrants; turn++) {
    RunEvidence run;
    bring_on(stand, entrant_at(bench, round, turn));
    if (!runner_reset(task, runner) || !bench->stopwatch->start(task, runner, bench->request->is_warm) ||
        !runner_start_before(task, runner, runner->instance.execution.launches.count) ||
        !bench->stopwatch->stop(task, runner) || !runner_finish(task, runner) ||
        !runner_examine(task, runner, &stand->request.plan.problem, &run) ||
        !judge_run(bench, stand, true, &run))
      return false;
  }
  return true;
}

static bool read_rounds(Bench *bench, size_t end) {
  Rounds *rounds = &bench->evidence->rounds;
  Laps laps = {0};
  if (!bench->stopwatch->read(bench->task, (end - rounds->count) * bench->entrants, &laps)) return false;
  for (const Lap *lap = laps.items; lap && rounds->count < end;) {
    Round round = {0};
    for (size_t turn = 0; turn < bench->entrants; turn++)
      round.laps[entrant_at(bench, rounds->count, turn)] = *lap++;
    LIST_PUSH(bench->task->arena, rounds, round);
  }
  return true;
}

// The result is looked at less and less often, since each look is a chance to be misled.
static bool run_rounds(Bench *bench) {
  Task *task = bench->task;
  const BenchRequest *request = bench->request;
  const Rounds *rounds = &bench->evidence->rounds;
  double started_s = clock_now_s(), longest_s = task_seconds_left(task) / 3;
  size_t look = request->hopeless_us ? 1 : FEWEST_ROUNDS;
  for (size_t done = 1;; done++) {
    if (!run_round(bench, done - 1)) return false;
    bool is_last =
        done >= request->most_rounds ||
        clock_now_s() - started_s > (done < FEWEST_ROUNDS ? longest_s : fmin(longest_s, request->most_s));
    if (done < look && !is_last) continue;
    if (!read_rounds(bench, done)) return false;
    Result result = result_of(task->arena, *rounds);
    bool is_hopeless = request->hopeless_us && result.times[ENTRANT_OWN].low > request->hopeless_us;
    if (is_last || is_hopeless || result.is_settled) return true;
    look = MAX(FEWEST_ROUNDS, roundup(done + done / 2, ROUNDS_IN_A_CYCLE));
  }
}

bool bench_run(Task *task, Runner *runner, Runner *twin, const Stopwatch *stopwatch,
               const BenchRequest *request, BenchEvidence *evidence) {
  Task quiet = *task; // A stage for each run would drown the caller's progress.
  quiet.on_stage = NULL;
  Bench bench = {&quiet,
                 stopwatch,
                 request,
                 evidence,
                 {{runner, request->run}, {twin, request->run}},
                 1 + request->uses_twin,
                 1 + (request->rival.launches.count > 0)};
  Problem *other = &bench.stands[1].request.plan.problem;
  other->seed = request->twins_seed, other->hides_poison = true;
  twin->problem.machine = runner->problem.machine;
  bool goes_on = true;
  for (size_t i = 0; i < bench.stand_count; i++) goes_on = goes_on && open_stand(&bench, &bench.stands[i]);
  if (goes_on && stopwatch && run_rounds(&bench) && request->uses_twin)
    stopwatch->listen(&quiet, runner, &evidence->is_gpu_shared);
  for (Stand *stand = bench.stands; stand < bench.stands + bench.stand_count; stand++)
    bring_on(stand, ENTRANT_OWN), instance_close(&stand->waiting);
  task->failure = quiet.failure;
  return !task->failure.kind;
}
