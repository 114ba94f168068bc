// The handlers that are compiled once for each vector instruction set.
#pragma once

#include "engine/emulator/access.h"

typedef enum {
#define OP1(name, ...) OP_##name,
#define OP2 OP1
#define OP3 OP1
#define OP4 OP1
#define OP_TEST OP1
#include "engine/emulator/vector/operations.h"
  OPERATION_COUNT
} Operation;

enum { HAS_INFINITY = 1, STAYS_FINITE = 2, KEEPS_PAYLOAD = 4 };

// The `flags` of OP_NARROW_F64.
typedef union {
  uint32_t flags;
  struct {
    uint8_t exponent_bits, fraction_bits, rounding,
        traits; // Bit-fields would keep its loop from vectorising.
  };
} Narrowing;

// The `flags` of a product of tiles.
typedef union {
  uint32_t flags;
  struct {
    uint8_t type; // PtxType, of floating-point factors.
    uint8_t bits; // Of integer ones.
    bool has_half_sums : 1, is_a_signed : 1, is_b_signed : 1, saturates : 1;
    bool is_exclusive : 1; // Single bits are combined by XOR, and not by AND.
  };
} TileForm;

typedef enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX } ShuffleMode;

typedef struct {
  const char *name;
  Handler *operations[OPERATION_COUNT];
  Handler *select[2]; // By Width. The inputs are the two values, then the predicate.
  Handler *fill[2];   // By Width, with the value at `detail`.
  // By the logarithms of an element's bytes and of the number of elements. The address is the first input.
  Handler *load[4][4], *store[4][4];
  Handler *load_passed[2], *store_passed[2]; // By Width, `immediate` bytes into the frame.
  // The outputs are the value and a predicate; the inputs, as in PTX. `flags` is a ShuffleMode.
  Handler *shuffle;
  // A step of the tensor cores, for a whole warp. products.h describes the operands.
  Handler *multiply_floats, *multiply_doubles, *multiply_integers;
  // Checks and notes an access to global or shared memory, and says where each active lane's lands.
  // Returns the lanes that are in global memory.
  Mask (*locate)(Warp *warp, Access *access, uint8_t *places[WARP_THREADS]);
  // Runs operations, with their shadows, up to the next that the warp's scheduler must act on.
  const Op *(*run_shadowed)(const Op *op, Warp *warp);
} VectorUnit;

extern const VectorUnit vector_portable, vector_avx2, vector_avx512;

// The widest that this processor has; or the one that CUDA_MCP_VECTORS names, if it has that.
const VectorUnit *vector_unit(void);
