// Runs a run of a launch's blocks: on one thread, or on all so long as that gives the same result.
#pragma once

#include "engine/emulator/launch.h"

typedef struct {
  const uint64_t *indices; // The block at each position; NULL if that is the position itself.
  uint64_t next, end;      // Positions. `next` moves past each block that is started.
  uint64_t last_end;       // Blocks up to here may be started too, for those that wait for them.
  uint64_t most_cost;      // For a block, or for all that wait for each other.
  uint64_t resident_limit;
  double deadline_s;
} Batch;

typedef enum {
  BATCH_DONE,
  BATCH_FAULTED,
  BATCH_CUT_SHORT, // It ran out of budget or time inside a block.
  BATCH_UNORDERED, // It must be run again from the start, on one thread.
} BatchEnd;

typedef struct {
  BatchEnd end;
  uint64_t finished, cost;
  Fault fault; // Its `ptx_lines` are also set when it was cut short.
  uint64_t
      ordered_cost; // What more threads could not share: all that followed a block's turn, and passing it on.
} BatchResult;

BatchResult batch_run_in_order(Launch *launch, Batch *batch);
// Each thread takes `chunk` blocks at a time.
BatchResult batch_run_in_parallel(Launch *launch, Batch *batch, uint64_t chunk);
