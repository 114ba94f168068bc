// A kernel decoded for running. Each PTX instruction becomes a few operations on rows of 32 lanes.
#pragma once

#include "engine/arch/arch.h"
#include "engine/device/inspection.h"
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

// What a shadow lane says of the value in its register, or of a word of memory. From the top down:
typedef uint32_t Shadow;
enum {
  UNSET_SHIFT = 24,  // A bit for each byte that was never set.
  ORIGIN_SHIFT = 12, // The observer's number for why it is unset, or otherwise worth following; or 0.
  ORIGIN_BITS = 0xfff << ORIGIN_SHIFT,
  // What a pointer came from: an index in Image.objects, or past them an observer's own; or 0.
  OBJECT_BITS = 0xfff,
  MOST_OBJECTS = 0xc00,
  MIXED_OBJECTS = OBJECT_BITS,
  UNSET_WORD = 0xf << UNSET_SHIFT,
};
#define UNSET_BITS 0xff000000U

static inline unsigned shadow_origin(Shadow shadow) { return (shadow & ORIGIN_BITS) >> ORIGIN_SHIFT; }

// That of a value's first or second word in memory, and the reverse.
static inline Shadow shadow_word(Shadow value, unsigned word) {
  return (value >> 4 * word & UNSET_WORD) | (value & (word ? ORIGIN_BITS : ORIGIN_BITS | OBJECT_BITS));
}

static inline Shadow shadow_of_words(Shadow low, Shadow high) {
  return (high & UNSET_WORD) << 4 | (low & (UNSET_WORD | OBJECT_BITS)) |
         ((low > high ? low : high) & ORIGIN_BITS);
}

// How an operation's outputs get their shadows.
typedef enum {
  FLOW_VALUE,      // Unset if any byte of any input is.
  FLOW_BYTES,      // Unset in the bytes that depend on unset ones.
  FLOW_SUM,        // Unset from the lowest such byte up. This and the next three keep a pointer's object.
  FLOW_DIFFERENCE, // The same, but only the first input's.
  FLOW_COPY,       // As FLOW_BYTES.
  FLOW_CLEAR,   // The same, but it makes room for a bit-field, so a byte that it partly clears counts as set.
  FLOW_SELECT,  // That of the input that the last input, a predicate, chooses.
  FLOW_SHUFFLE, // That of the first input, in the lane that was read.
  FLOW_VOTE,    // Unset if the first input is in any lane that takes part.
  FLOW_ACROSS,  // As FLOW_BYTES, where lanes depend on each other.
  FLOW_MEMORY,  // From the observer, or from the operation itself.
  FLOW_NONE,
} Flow;

// What an operation means for the order of its lanes' accesses.
typedef enum { MEETING_NONE, MEETING_IN_STEP, MEETING_FENCED } Meeting;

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
  bool discards;    // A call whose result nothing reads.
  AddressUse address;
  const Op *op;
  PtxType result;  // The floating-point type of what it works out, if it has one.
  Meeting meeting; // Of a collective.
  void *notes;     // The observer's.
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

// A variable with bounds of its own.
typedef struct {
  const PtxSymbol *symbol;
  uint32_t offset, bytes; // In the symbol, which in compiled code holds all of a function's local variables.
  int local;              // Its index among the Locals, or -1.
} Object;

// One kernel, with the functions that it may call.
typedef struct {
  const PtxModule *module;
  LIST(Function *) functions; // The kernel is first.
  Function **by_symbol;
  PtxSymbols variables; // Those that it names.
  LIST(Object) objects; // With shadows, those in shared and local memory. The first is none.
  uint64_t *addresses;  // By symbol: in its own space, or from the start of its frame.
  uint32_t shared_start, dynamic_shared_start, parameter_bytes;
  bool has_shadows;

  Reach stores, atomics;
  bool polls;    // It has volatile or ordered loads that may be of global memory.
  bool listens;  // It has those, or uses what a global atomic returns.
  bool may_wait; // For another block: it listens, or has fences or loads that go past the SM's cache.
  bool reads_clock, uses_heap;
  bool calls_may_exit; // Some function has an exit, a trap or an assert.
} Image;
