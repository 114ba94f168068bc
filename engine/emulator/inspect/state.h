// What the checkers share.
#pragma once

#include "engine/base/table.h"
#include "engine/emulator/inspect/knowledge.h"
#include "engine/emulator/launch.h"

enum { MOST_SPOT_CALLS = 8, FIRST_GLOBAL_OBJECT = MOST_OBJECTS };

// An instruction, as reached from one of the user's lines.
typedef struct {
  uint16_t index;
  int ptx_line; // Of the innermost of the user's functions.
  const PtxPlace *place;
  Deed deed;
  Strength strength;
  bool bypasses_cache;
  bool is_blind;  // The user's code makes no use of what it reads.
  bool polls;     // What it reads decides whether a loop goes on.
  bool peeks;     // It reads the value that a compare-and-swap then expects.
  bool swaps;     // It is a compare-and-swap.
  uint32_t bytes; // For each lane.
  Stamp since;    // The barrier after which it last ran,
  uint64_t turn;  // and its place among the spots that ran for the first time since then.
  size_t depth;
  const Op *calls[MOST_SPOT_CALLS]; // From the kernel's inwards, ending with the instruction, as first seen.
} Spot;

// One access to one cell of memory.
typedef struct {
  Stamp when;
  uint16_t spot;
  uint16_t thread; // In its block, which `when` tells; with AGREED.
} Record;

enum { THREAD_BITS = MOST_BLOCK_THREADS - 1, AGREED = 1 << 15 }; // Another thread wrote the same value.
#define IN_FLIGHT UINT32_MAX // The `when` of an asynchronous copy that has not been waited for.

// A cell keeps two writes and two reads: of those that nothing later is known to follow, the furthest apart.
typedef enum { PLANE_WRITE, PLANE_OTHER_WRITE, PLANE_READ, PLANE_OTHER_READ, PLANE_COUNT } Plane;

// What is known of a stretch of global or shared memory. Each array is made when it is first needed.
typedef struct {
  uint64_t bytes;
  unsigned cell_shift; // A cell is as large as the narrowest access so far, and at most a word.
  Record *planes[PLANE_COUNT];
  Stamp last_written; // No write's record is later.
  Shadow *shadows;    // For each word, XOR `fresh`.
  Shadow fresh;
} Watch;

// Which of its neighbours' accesses each lane comes after.
typedef struct {
  Stamp all;
  bool has_rows; // Only part of the warp has met since.
  Stamps *rows;
} LaneOrder;

// What a thread has from fences, atomics and volatile accesses. The pairs are for its block, then for the
// grid.
typedef enum {
  LINK_ACQUIRED,
  LINK_RELAYED, // Heard by a thread of its block, before a barrier.
  LINK_HEARD,   // Published where it has read, but not acquired until it fences.
  LINK_HEARD_WIDELY,
  LINK_RELEASED, // What its writes publish.
  LINK_RELEASED_WIDELY,
  LINK_COUNT
} Link;

typedef struct {
  const Knowledge *of[LINK_COUNT];
} Links;

// Lanes that branched on a value with an origin. Once they reach the join, what they may have set has it too.
typedef struct {
  const Op *branch, *join;
  const Frame *frame;
  Shadow shadow;
} Doubt;

typedef struct {
  uint16_t spot;
  Mask lanes;
} Agreement;

typedef struct {
  LaneOrder fenced, in_step; // The second orders only reads before what follows.
  Stamps warps;              // From barriers for part of the block.
  bool has_links;
  Links links[WARP_THREADS];
  uint16_t last_work[WARP_THREADS]; // The spot of each lane's latest access since it met the others; or 0.
  Agreement agreements[8];          // Its latest writes of a value that other threads wrote too.
  size_t agreement_count;
  Mask doubtful;
  Doubt doubts[WARP_THREADS];
} WarpWatch;

typedef struct {
  Stamps warps;
  Links links;
  const Spot *spot; // Of the first thread at a __syncthreads.
  uint16_t thread;
} BarrierWatch;

typedef struct {
  uint32_t ordinal; // Among all the blocks that have started.
  Stamp now;
  Stamp synced;          // The last barrier for all its threads, or its start.
  Stamp heard;           // When it last read global memory in an atomic or volatile way; or 0.
  uint16_t listeners[2]; // Two of the spots that did and used the value; or 0.
  int64_t copies_in_flight;
  Watch shared;
  BarrierWatch barriers[BARRIERS];
  WarpWatch warps[];
} BlockWatch;

typedef struct {
  uint64_t index;
  int launch;
  Stamp signalled; // Its last atomic or volatile write; or 0.
} BlockRecord;

// With what tells whether it still counts once the launch has ended.
typedef struct {
  Hazard hazard;
  const Spot *spots[2];
} Suspicion;

enum { STAMP_RUN = 64 }; // Blocks take their stamps this many at a time.

typedef struct {
  Observer observer;
  Arena arena;
  Inspection inspection;
  LIST(LaunchShape) launches;
  LIST(BlockRecord) blocks;
  LIST(uint32_t) owners; // The ordinal of the block that has each run of stamps.
  LIST(Spot *) spots;    // The first is none, here and in the origins.
  LIST(Origin) origins;
  LIST(Spot *) origin_spots;
  LIST(Suspicion *) suspicions;
  Table spots_by_site, origins_by_line, suspicions_by_kind, watches, reaches;
  LIST(Watch *) all_watches;
  Watch *last_watch; // With the allocation that it is for.
  const Allocation *last_watched;
  uint64_t refusals, searches, turns;
  bool is_overwhelmed; // There were too many instructions or origins to tell apart.

  // These last for a launch.
  const Launch *launch;
  Stamp launched;
  KnowledgeStore knowledge;
  Table signals, participants;
  LIST(BlockWatch *) block_watches;
  Shadow copied[WARP_THREADS][4]; // What an asynchronous copy has just read.
} Inspector;

// Lanes whose accesses all lie in one stretch of memory.
typedef struct {
  Warp *warp;
  const Access *access;
  Mask lanes;
  Space space;
  const Allocation *allocation; // For global memory.
  Watch *watch;                 // NULL for local memory, and for what cannot change.
  const uint8_t *memory;
  uint64_t bias; // Added to each offset.
  const uint32_t *offsets;
  AccessPattern pattern;
} Visit;

static inline uint64_t visit_offset(const Visit *visit, unsigned lane) {
  return visit->bias + visit->offsets[lane];
}
static inline BlockWatch *block_watch(const Block *block) { return block->notes; }
static inline WarpWatch *warp_watch(const Warp *warp) {
  return &block_watch(warp->block)->warps[warp->index];
}
static inline uint16_t thread_of(const Warp *warp, unsigned lane) {
  return (uint16_t)(warp->index * WARP_THREADS + lane);
}

static inline uint32_t owner_of(const Inspector *inspector, Stamp when) {
  return inspector->owners.items[when / STAMP_RUN];
}

// Of each register that the access moves.
static inline uint32_t element_bytes(const Access *access) {
  return access->bytes / (access->kind == ACCESS_READ ? access->op->outputs : access->op->inputs - 1U);
}
