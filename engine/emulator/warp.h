// The state of running code, as the operations' handlers see it.
#pragma once

#include "engine/device/evidence.h"
#include "engine/emulator/code.h"
#include "engine/emulator/memory.h"

#include <sys/param.h>

// One call of a function, shared by the lanes that made it from the same place.
typedef struct Frame Frame;
struct Frame {
  const Function *function;
  Frame *caller; // Also links the free frames.
  const Op *call;
  Mask lanes;
  uint32_t depth, stack_start;
  uint32_t allocated_bytes; // The most that any lane has had from alloca.
  _Alignas(ROW_ALIGNMENT) char registers[];
};

typedef enum {
  PATH_READY,
  PATH_YIELDED, // It seems to be waiting for something, so the others go first.
  PATH_AT_COLLECTIVE,
  PATH_AT_BARRIER,
} PathState;

// Lanes that are at one operation.
typedef struct {
  const Op *at;
  Frame *frame;
  Mask lanes;
  PathState state;
  bool is_looping; // It stopped at the start of a loop, which was the warp's last.
} Path;

// An asynchronous copy that has been read and is yet to land.
typedef struct {
  Mask lanes;
  uint32_t bytes;
  uint32_t offsets[WARP_THREADS], groups[WARP_THREADS];
  uint8_t data[WARP_THREADS][16];
} PendingCopy;

typedef struct Block Block;
typedef struct Executor Executor;
typedef struct Observer Observer;
typedef struct GroupCounter GroupCounter;

struct Warp {
  // These are the running path's.
  char *registers, *constants;
  Mask active;
  Frame *frame;

  Block *block;
  Executor *executor;
  const Observer *observer; // May be NULL.
  GroupCounter *counter;    // NULL unless its block is counted.
  uint32_t index;
  Mask live;            // The lanes that exist and have not exited.
  unsigned idle_polls;  // Loads of what others may write, since this warp last changed memory.
  unsigned long_slices; // Used up in a row, while its lanes were apart.
  const Op *last_loop;  // The branch that closed it.
  int barrier;          // The one that it waits at, or NO_BARRIER.
  uint64_t clock;
  size_t path_count;
  Path paths[WARP_THREADS];

  // Local memory. As on a GPU, word w of each lane lies in row w, so that lanes in step read one row.
  uint32_t *stack;
  Shadow *stack_shadows;   // One for each word, if there is an observer.
  uint32_t stack_capacity; // In bytes of one thread.
  _Alignas(ROW_ALIGNMENT) uint32_t thread[3][WARP_THREADS];
  uint8_t shuffled_from[WARP_THREADS];
  LIST(PendingCopy) copies;
  uint32_t copy_groups[WARP_THREADS];
};

enum { BARRIERS = 16, NO_BARRIER = -1 };

typedef struct {
  uint32_t arrived, expected; // Threads, in whole warps. No expectation means all that are live.
  uint32_t voters, votes;
} Barrier;

// Bytes that a block wrote while it could still be abandoned.
typedef struct {
  Allocation *allocation;
  uint64_t offset, bytes;
} Write;

struct Block {
  Block *next; // Among the resident, or the free.
  uint64_t index;
  uint32_t position[3];
  uint8_t *shared;
  uint32_t shared_start, shared_bytes; // Addresses below the start are not the kernel's to use.
  Barrier barriers[BARRIERS];
  uint32_t live_warps;
  unsigned idle_polls; // As a warp's, for global memory.
  unsigned waits;      // Slices in a row that it ended by seeming to wait.
  uint64_t cost;
  bool has_company; // Other blocks are resident on its thread.
  bool has_turn;
  uint64_t cost_before_turn;
  LIST(Write) writes;
  void *notes;         // The observer's. They stay when the block is used again.
  uint64_t counted_as; // Its number among the counted blocks, from 1, once it has had its turn.
  bool is_traced;
  uint32_t warp_count;
  Warp warps[];
};

// Where refused accesses go, after the block's shared memory.
enum { SINK_BYTES = 32 };

static inline uint8_t *block_sink(const Block *block) {
  return block->shared + roundup(block->shared_start + block->shared_bytes, SINK_BYTES);
}

static inline void *row(const Warp *warp, Slot slot) {
  return (slot < 0 ? warp->constants : warp->registers) + slot;
}

static inline void *output(const Op *op, const Warp *warp, size_t index) {
  return warp->registers + op->slots[index];
}

static inline const void *input(const Op *op, const Warp *warp, size_t index) {
  return row(warp, op->slots[op->outputs + index]);
}

static inline Shadow *shadow_row(const Warp *warp, Slot slot) {
  const Function *function = warp->frame->function;
  return (Shadow *)(slot < 0 ? warp->constants - function->constant_bytes + slot
                             : warp->registers + function->register_bytes + slot);
}

// One lane of an input of any width.
static inline uint64_t input_lane(const Op *op, const Warp *warp, size_t index, unsigned lane) {
  const void *lanes = input(op, warp, index);
  Width width = op->site->widths[op->outputs + index];
  return width == WIDTH_32   ? ((const uint32_t *)lanes)[lane]
         : width == WIDTH_64 ? ((const uint64_t *)lanes)[lane]
                             : *(const Mask *)lanes >> lane & 1;
}

static inline void set_output_lane(const Op *op, const Warp *warp, size_t index, unsigned lane,
                                   uint64_t value) {
  if (op->site->widths[index] == WIDTH_64)
    ((uint64_t *)output(op, warp, index))[lane] = value;
  else
    ((uint32_t *)output(op, warp, index))[lane] = (uint32_t)value;
}

static inline void set_predicate(const Op *op, const Warp *warp, size_t index, Mask value) {
  Mask *predicate = output(op, warp, index);
  *predicate = (*predicate & ~warp->active) | (value & warp->active);
}

static inline unsigned first_lane(Mask lanes) { return (unsigned)__builtin_ctz(lanes); }

static inline uint32_t stack_end(const Frame *frame) {
  return frame->stack_start + frame->function->stack_bytes + frame->allocated_bytes;
}

static inline uint8_t *stack_byte(const Warp *warp, unsigned lane, uint32_t offset) {
  return (uint8_t *)&warp->stack[offset / 4 * WARP_THREADS + lane] + offset % 4;
}

static inline Shadow *stack_shadow(const Warp *warp, unsigned lane, uint32_t offset) {
  return &warp->stack_shadows[offset / 4 * WARP_THREADS + lane];
}

static inline Shadow *input_shadows(const Op *op, const Warp *warp, size_t index) {
  return shadow_row(warp, op->slots[op->outputs + index]);
}

// Readies a warp of a new block.
void warp_start(Warp *warp, Mask lanes);
// Runs it until it waits, has exited, or has had its turn.
void warp_run(Warp *warp);
// Has its running lanes give way at their next loop. False if no others could run.
bool warp_lose_patience(Warp *warp);
// Frees the frames of the lanes, which run no more.
void warp_drop_lanes(Warp *warp, Frame *frame, Mask lanes);
// Lets it go on from the barrier that it waits at.
void warp_leave_barrier(Warp *warp, const Barrier *barrier);
// Makes the path the running one, for the handlers.
static inline void warp_enter(Warp *warp, const Path *path) {
  warp->frame = path->frame;
  warp->registers = path->frame->registers;
  warp->constants = path->frame->function->constants;
  warp->active = path->lanes;
}
