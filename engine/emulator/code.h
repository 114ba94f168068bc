// A kernel decoded for running. Each PTX instruction becomes a few operations on rows of 32 lanes.
#pragma once

#include "engine/arch/arch.h"
#include "engine/emulator/ptx/ptx.h"

typedef uint32_t Mask; // One bit for each lane.
#define ALL_LANES UINT32_MAX
#define FOR_LANES(lane, mask)                                                                                \
  for (Mask lane##_left = (mask), lane; lane##_left && (lane = (Mask)__builtin_ctz(lane##_left), true);      \
       lane##_left &= lane##_left - 1)

// A value narrower than 32 bits lies in the low bits of a lane, and the rest of the lane is undefined.
// A predicate is a Mask at the start of its row.
typedef enum { WIDTH_32, WIDTH_64, WIDTH_PREDICATE, WIDTH_COUNT } Width;

enum { ROW_BYTES = WARP_THREADS * sizeof(uint32_t), ROW_ALIGNMENT = 64 };

static inline size_t row_bytes(Width width) { return width == WIDTH_64 ? 2 * ROW_BYTES : ROW_BYTES; }

// A row's offset in the frame's registers or, if it is negative, from the function's constants.
typedef int32_t Slot;

// What a shadow lane says of the value in its register.
typedef struct {
  uint16_t
      object; // What a pointer came from: an index in Image.objects, or past them an observer's own; or 0.
  uint16_t unset; // 0 for a value that was set; otherwise whatever the observer gave it.
} Shadow;

// How an operation's outputs get their shadows.
typedef enum {
  FLOW_VALUE,   // Unset if any input is.
  FLOW_POINTER, // Also keeps the object of its one input that has any.
  FLOW_SELECT,  // That of the input that the last input, a predicate, chooses.
  FLOW_SHUFFLE, // That of the first input, in the lane that was read.
  FLOW_ACROSS,  // Unset if any lane of any input is.
  FLOW_MEMORY,  // From the observer.
} Flow;

typedef enum {
  CONTROL_NONE,
  CONTROL_BRANCH, // On its input XOR `flags`; with no input it is always taken.
  CONTROL_RETURN,
  CONTROL_EXIT,
  CONTROL_CALL,       // `detail` is a CallSite. An input, if there is one, is the function's address.
  CONTROL_BARRIER,    // The inputs are its number, its thread count or 0, and a predicate. `flags` is a
                      // BarrierKind.
  CONTROL_COLLECTIVE, // Runs `inner` once the lanes of its last input have arrived.
} Control;

typedef enum { BARRIER_SYNC, BARRIER_ARRIVE, BARRIER_COUNT, BARRIER_ALL, BARRIER_ANY } BarrierKind;
typedef enum { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP, ROUND_AWAY } Rounding;

typedef struct Op Op;
typedef struct Warp Warp;
typedef void Handler(const Op *op, Warp *warp);

typedef enum { USE_NONE, USE_READ, USE_WRITE, USE_ATOMIC } Use;

// For working out what a kernel can reach, before its registers have places.
typedef struct {
  Use use;
  Space space;
  int32_t base;
  int64_t offset;
} AddressUse;

static inline bool may_be_global(Space space) { return space == SPACE_GENERIC || space == SPACE_GLOBAL; }

// What running an operation does not need.
typedef struct {
  const PtxInstruction *instruction;
  const Width *widths; // Of each slot.
  Flow flow;
  unsigned cost;    // In units of one simple operation.
  bool never_exits; // No way leads from here to the end of the function.
  bool may_exit;    // The thread may end here.
  AddressUse address;
} Site;

struct Op {
  Handler *run;      // NULL where the warp's scheduler must act.
  const Slot *slots; // The outputs, then the inputs.
  int64_t immediate; // At the end of a basic block, its cost.
  uint32_t flags;
  uint8_t outputs, inputs;
  uint8_t control, rounding;
  union {
    struct {
      const Op *taken, *untaken;
    };
    struct {
      Handler *inner;
      const void *detail;
    };
  };
  Site *site;
};

// Some bytes of a thread's stack, from the start of a function's frame.
typedef struct {
  uint32_t offset, bytes;
} StackRange;

typedef LIST(StackRange) StackRanges;

typedef struct {
  const PtxFunction *source;
  size_t index;
  // In an order where lanes that part meet again if the earliest always runs first.
  LIST(Op) ops;
  char *constants;       // Their end.
  size_t constant_bytes; // Their shadows lie this far before them.
  size_t register_bytes; // Their shadows lie this far after them.
  size_t lasting_bytes;  // The registers that outlive a basic block come first.
  uint32_t stack_bytes, stack_alignment;
  StackRanges results, parameters;
} Function;

static inline const Op *function_end(const Function *function) {
  return function->ops.items + function->ops.count;
}

typedef struct {
  const Function *callee; // NULL if it is called through a pointer.
  StackRanges results, arguments;
} CallSite;

// The global memory that some instructions can reach.
typedef struct {
  bool anything, variables;
  LIST(uint32_t) parameters; // The offsets of the kernel's arguments that the addresses come from.
} Reach;

// The driver keeps the first addresses of shared memory for itself and for cooperative groups.
enum { RESERVED_SHARED_BYTES = 1024 };

// One kernel, with the functions that it may call.
typedef struct {
  const PtxModule *module;
  LIST(Function *) functions; // The kernel is first.
  Function **by_symbol;
  PtxSymbols objects;  // The variables that it names. The first is NULL.
  uint64_t *addresses; // By symbol: in its own space, or from the start of its frame.
  uint32_t shared_start, dynamic_shared_start, parameter_bytes;
  bool has_shadows;

  Reach stores, atomics;
  bool polls;    // It has volatile or ordered loads that may be of global memory.
  bool listens;  // It has those, or uses what a global atomic returns.
  bool may_wait; // For another block: it listens, or has fences or loads that go past the SM's cache.
  bool reads_clock, uses_heap;
  bool calls_may_exit; // Some function has an exit, a trap or an assert.
} Image;
