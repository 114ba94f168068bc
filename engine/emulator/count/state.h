// What the counters share.
#pragma once

#include "engine/base/table.h"
#include "engine/emulator/launch.h"

// A request, by its first lane.
typedef struct {
  const Warp *warp;
  uint64_t block, offset;
  unsigned lane;
} Mark;

typedef struct CountedSite {
  SiteTally tally;
  struct CountedSite *next;     // Of the same operation.
  const Allocation *allocation; // For global memory, with its footage.
  Footage *footage;
  uint64_t start; // In shared memory, of its variable.
  bool is_dropped, is_combined, is_ordered;
  bool passes_stores; // It reads what the kernel does not write.
  Mark first, latest;
} CountedSite;

typedef struct {
  uint64_t warps, lanes; // If it ends a basic block.
  CountedSite *sites;
} CountedOp;

// What the running warp's latest loads need, unless it has stored since.
typedef enum { WAIT_NONE, WAIT_NEAR, WAIT_FAR, WAIT_STORED } Wait;

struct GroupCounter {
  Tally tally;
  Arena *arena;
  const Counting *counting;
  const Image *image;
  CountedOp **ops; // By function.
  LIST(CountedSite *) sites;
  LIST(Footage *) footages;
  Table shapes, footages_by_allocation;
  size_t shape_count;
  uint64_t blocks, started_blocks, trace_work;
  uint64_t threshold; // A block is counted if its hash is no more.
  bool has_chosen;

  // These last for a launch.
  uint64_t launch_blocks, launch_budget, traced_blocks;
  uint64_t first_block; // Among all the group's.
  Arena trace_arena;
  Table sectors, requests;
  LIST(struct TracedSector *) queues;
  Wait wait;
};

// ---- trace.c

void trace_start_block(GroupCounter *counter, Block *block);
void trace_request(GroupCounter *counter, const Warp *warp, CountedSite *site, const WarpRequest *request,
                   RequestCost cost);
void trace_end_launch(GroupCounter *counter);
