// A run under the emulator's counters: what they must be told of the machine code, and what they count.
#pragma once

#include "engine/arch/transactions.h"
#include "engine/base/wire.h"

// What the assembler made of one line of the PTX. It merges neighbouring accesses, and drops needless ones.
typedef struct {
  uint8_t bytes, local_bytes; // Of its widest load or store, outside local memory and in it; 0 for none.
  bool is_combined;           // An atomic that one lane makes for the whole warp.
  bool counts_lanes;          // One that adds up the lanes of each address first.
} PtxFate;

typedef struct {
  LIST(uint32_t)
  groups; // For each launch. Those of a group have one kernel and shape, and are counted together.
  LIST(uint64_t) group_blocks; // With none, nothing is counted.
  LIST(PtxFate) fates;         // By line of the PTX. With none, each access counts as it is written.
} Counting;

// Requests that touch the same offsets; outside shared memory, apart from whole cache lines.
typedef struct {
  WarpRequest first; // Its offsets are from the start of the variable.
  RequestCost cost;
  uint64_t count;
} Shape;

#define NO_STEP INT64_MIN

// One instruction's accesses to one variable.
typedef struct {
  int ptx_line, caller_ptx_line; // The second is that of the kernel's own call that first led here; or 0.
  Realm realm;
  Verb verb;
  Sharing sharing;
  int buffer;                   // Or -1.
  const char *variable;         // A symbol, or words; or NULL.
  uint64_t variable_bytes;      // 0 for dynamic shared memory.
  uint32_t bytes, source_bytes; // For each lane: as issued, and before any merging.
  uint64_t requests, lanes, transactions, ideal, fewest, cycles, used_bytes;
  uint64_t lowest, highest; // Offsets.
  // How the first thread's offset differs from that of the next in y, and from its own the next time; or
  // NO_STEP.
  int64_t y_step, next_step;
  uint64_t traced,
      repeats;        // Requests that were traced, and those among them that the same lanes had made before.
  double queue;       // The most atomics that one sector takes in turn, in a whole launch.
  LIST(Shape) shapes; // The first few that differ.
} SiteTally;

// What traced blocks did with one buffer or variable in global memory.
typedef struct {
  int buffer;
  const char *variable;
  uint64_t bytes;
  uint64_t read_bytes, read_sectors, written_bytes, written_sectors; // Each counted once in a launch.
  uint64_t block_bytes, block_sectors;                               // Read, and counted once in a block.
  uint64_t loaded_bytes;                                             // The same, once in a request.
} Footage;

typedef struct {
  int ptx_line;
  uint64_t warps, lanes;
} LineRuns;

// A group's counts, which are of its counted blocks. Of those the first few are also traced, address by
// address.
typedef struct {
  uint64_t counted_blocks;
  uint64_t global_requests, traced_requests;
  uint64_t near_waits, far_waits; // Of traced warps for loads: those that L1 can serve, and the rest.
  LIST(SiteTally) sites;
  LIST(Footage) footages;
  LIST(LineRuns) runs;
} Tally;

typedef LIST(Tally) Tallies;

// The same figures for one instruction of the machine code, from a GPU.
typedef struct {
  const char *function;
  uint32_t offset;
  uint64_t requests, transactions[REALM_COUNT], ideal[REALM_COUNT];
} InstructionCount;

typedef LIST(InstructionCount) InstructionCounts;

Codec counting_codec, tallies_codec, instruction_counts_codec;
