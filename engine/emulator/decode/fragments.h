// How a matrix is spread over a warp's registers. For wmma the ISA leaves that open, and this is an H100's
// way.
#pragma once

#include "engine/emulator/decode/instructions.h"

typedef struct {
  unsigned m, n, k;
} MatrixShape;

typedef enum {
  ELEMENT_F16,
  ELEMENT_BF16,
  ELEMENT_TF32,
  ELEMENT_F32,
  ELEMENT_F64,
  ELEMENT_E4M3,
  ELEMENT_E5M2,
  ELEMENT_S32,
  ELEMENT_S8,
  ELEMENT_S4,
  ELEMENT_U8,
  ELEMENT_U4,
  ELEMENT_B1,
  NO_ELEMENT = -1,
} MatrixElement;

typedef enum { MATRIX_A, MATRIX_B, MATRIX_SUMS } MatrixRole;

// A fragment is a list of patches, each of 8 lines. Lane 4g + t has the t-th run of elements in line g.
typedef struct {
  unsigned lines, length; // Of the whole matrix.
  unsigned bits, run;     // Of an element; and the elements in a run.
  bool lines_are_columns;
  bool is_paired; // Each patch is followed by that of the next 8 lines, and not by the next along its own.
} Fragment;

typedef struct {
  unsigned line, along;
} PatchStart;

MatrixShape take_matrix_shape(Decoder *decoder);
MatrixElement take_matrix_element(Decoder *decoder);
unsigned matrix_element_bits(MatrixElement element);

// The tensor cores' tile has 16 rows, so a product with 8 rows and 32 columns is done transposed.
static inline bool is_done_transposed(MatrixShape shape) { return shape.n == 32; }

Fragment fragment_of(MatrixShape shape, MatrixRole role, MatrixElement element);
static inline unsigned patches_along(Fragment fragment) { return fragment.length / (4 * fragment.run); }
static inline unsigned patch_count(Fragment fragment) { return fragment.lines / 8 * patches_along(fragment); }
static inline unsigned patch_registers(Fragment fragment) { return fragment.bits < 32 ? 1 : fragment.run; }
PatchStart patch_start(Fragment fragment, unsigned patch);

// The registers in braces, of which there must be at least `count`.
PtxOperands fragment_operands(Decoder *decoder, size_t index, size_t count);
Terms fragment_source(Decoder *decoder, size_t index, Fragment fragment);
// Registers beyond the values get the same values again: wmma's f16 fragments are larger than they need be.
void assign_fragment(Decoder *decoder, Terms values);

// Every matrix instruction starts with this. What is emitted after it runs with all 32 lanes.
void emit_whole_warp(Decoder *decoder);

// wmma.load or wmma.store.
void decode_fragment_transfer(Decoder *decoder, bool is_load);
