// Checked timing, inside a device's worker. Runs alternate between the script's problem and a twin of it,
// which has other random contents, other addresses and no poison, and every run is checked. So a kernel gains
// nothing by remembering a result, or by telling a timed run from a checked one.
#pragma once

#include "engine/device/laps.h"
#include "engine/device/runner.h"

typedef struct {
  RunRequest run;  // The one that the runner has just passed.
  Execution rival; // With no launches, there is none.
  bool uses_twin;
  uint64_t twins_seed;
  bool is_warm; // The buffers are in L2, as far as they fit.
  size_t most_rounds;
  double most_s;      // For all the rounds, unless the first few need more.
  double hopeless_us; // One run longer than this is enough; 0 for no such limit.
} BenchRequest;

// What an entrant's runs had in common.
typedef struct {
  BufferSet changed;
  double strain; // The largest of any check; see Comparison.
} Conduct;

typedef struct {
  bool has_failed; // Then `failure` is the evidence of a run that went wrong.
  Entrant failed;
  bool was_on_twin, was_timed;
  RunEvidence failure;

  Conduct conducts[ENTRANT_COUNT];
  Rounds rounds;
  bool is_gpu_shared; // With another process.
} BenchEvidence;

Codec bench_request_codec, bench_evidence_codec;

typedef LIST(Lap) Laps;

typedef struct {
  // Puts the cache in that state, and starts a lap.
  bool (*start)(Task *task, const Runner *runner, bool is_warm);
  bool (*stop)(Task *task, const Runner *runner);
  // Those since the last reading.
  bool (*read)(Task *task, size_t count, Laps *laps);
  bool (*listen)(Task *task, Runner *runner, bool *is_shared);
} Stopwatch;

// `twin` starts zeroed, and keeps its problem for the next time. With no stopwatch, each entrant only runs
// once on each problem.
bool bench_run(Task *task, Runner *runner, Runner *twin, const Stopwatch *stopwatch,
               const BenchRequest *request, BenchEvidence *evidence);
// Adds what the run shows.
void conduct_note(Conduct *conduct, const RunEvidence *evidence);
