// One launch on the emulator, and the threads that execute it.
#pragma once

#include "engine/emulator/count/counter.h"
#include "engine/emulator/observer.h"
#include "engine/emulator/vector/vector.h"

#include <setjmp.h>
#include <stdatomic.h>

// What kernels have printed. Past a limit it is only counted.
typedef struct {
  Text text;
  uint64_t bytes;
} Printed;

static inline void printed_add(Printed *printed, const char *text, size_t bytes) {
  enum { MOST_KEPT_BYTES = 1 << 20 };
  if (bytes && printed->bytes < MOST_KEPT_BYTES) text_add_bytes(&printed->text, text, bytes);
  printed->bytes += bytes;
}

typedef enum {
  BLOCK_FINISHED,
  BLOCK_UNFINISHED, // It has had its time for now.
  BLOCK_WAITING,    // For another block, it seems.
  BLOCK_FAULTED,
  BLOCK_ABANDONED, // It came to depend on something unknown, or the launch has stopped.
} BlockState;

// One host thread's share of a launch.
struct Executor {
  Launch *launch;
  size_t index;
  Arena arena, scratch; // The second is emptied by whatever uses it.
  Frame **free_frames;  // By function.
  Block *free_blocks;
  jmp_buf escape; // Out of block_run.
  Fault fault;
  _Alignas(64) _Atomic uint64_t position; // It has finished all of its blocks before this one.
};

struct Launch {
  const Image *image;
  const VectorUnit *vector;
  const Architecture *architecture;
  const Observer *observer; // May be NULL.
  LaunchShape shape;
  Address grid_workspace; // For a cooperative launch.

  Printed *printed;
  GroupCounter *counter; // May be NULL.

  bool is_parallel, has_raced;
  bool may_be_repeated; // In order, if running it in parallel turns out to matter.
  bool may_abandon;     // Some memory is unknown, or may become so.
  bool is_partial;      // Some blocks will not run, so what they would have signalled is unknown.
  _Atomic bool has_stopped;
  size_t executor_count;
  Executor executors[MOST_THREADS];
};

enum {
  WARP_START_COST = 8,
  SAMPLES_IN_BUDGET = 8, // A sample of a launch cannot give `pass`, so it is kept short.
};

Block *block_start(Executor *executor, uint64_t index);
// Runs it until it has cost about `most` more.
BlockState block_run(Block *block, uint64_t most);
void block_end(Executor *executor, Block *block);
// The warp has arrived at a barrier with all its live lanes.
void block_arrive(Warp *warp, const Op *op, uint32_t number, uint32_t threads, Mask votes);
void block_note_exit(Block *block);

// Effects whose order shows, such as atomics and printf, wait here for all earlier blocks to finish.
void launch_wait_for_turn(Warp *warp);
static inline void launch_take_turn(Warp *warp) {
  if (!warp->block->has_turn) launch_wait_for_turn(warp);
}

// Says where a path is: its line of the PTX, then those of the calls that led there.
void fault_locate(Fault *fault, const Frame *frame, const Op *op);
// "thread (1,0,0) of block (2,0,0)"
const char *thread_name(const Warp *warp, unsigned lane);
// These leave block_run.
_Noreturn void warp_fault(Warp *warp, const Op *op, FaultKind kind, const char *format, ...) PRINTF_LIKE(4);
_Noreturn void warp_abandon(Warp *warp);
