// The decoders of PTX's instructions. The table in instructions.c says which takes which.
#pragma once

#include "engine/emulator/decode/decoder.h"

typedef enum {
  ARITHMETIC_ADD,
  ARITHMETIC_SUBTRACT,
  ARITHMETIC_MULTIPLY,
  ARITHMETIC_MULTIPLY_ADD,
  ARITHMETIC_DIVIDE,
  ARITHMETIC_MINIMUM,
  ARITHMETIC_MAXIMUM,
  ARITHMETIC_NEGATE,
  ARITHMETIC_MAGNITUDE,
  ARITHMETIC_REMAINDER,  // The rest are for integers alone,
  ARITHMETIC_RECIPROCAL, // or from here for floats alone.
  ARITHMETIC_ROOT,
  ARITHMETIC_RECIPROCAL_ROOT,
  ARITHMETIC_EXP2,
  ARITHMETIC_LOG2,
  ARITHMETIC_SINE,
  ARITHMETIC_COSINE,
  ARITHMETIC_TANH,
} Arithmetic;

// Each gives one part of the result, from that part of each source. They take their modifiers for each part.
Term integer_arithmetic(Decoder *decoder, Arithmetic arithmetic, PtxType type, const Term *sources);
Term float_arithmetic(Decoder *decoder, Arithmetic arithmetic, PtxType type, const Term *sources);

InstructionDecoder decode_arithmetic, decode_with_carry, decode_multiply_24, decode_absolute_difference,
    decode_dot_product, decode_packed_difference;
InstructionDecoder decode_logic, decode_not, decode_logic_table, decode_shift, decode_funnel_shift,
    decode_count_ones, decode_leading_zeros, decode_find_top_bit, decode_find_nth_one, decode_reverse,
    decode_extract, decode_insert, decode_bit_mask, decode_extend, decode_permute;
InstructionDecoder decode_copy_sign, decode_test, decode_compare, decode_set, decode_select,
    decode_select_by_sign;
InstructionDecoder decode_move, decode_convert, decode_convert_address, decode_is_space;
InstructionDecoder decode_load, decode_store, decode_atomic, decode_async_copy, decode_fence,
    decode_without_effect;
InstructionDecoder decode_shuffle, decode_vote, decode_match, decode_reduce, decode_elect, decode_active_mask,
    decode_barrier;
InstructionDecoder decode_matrix_transfer, decode_matrix_transpose, decode_matrix_product, decode_warp_matrix;
InstructionDecoder decode_texture, decode_texture_query;
InstructionDecoder decode_branch, decode_branch_table, decode_call, decode_end, decode_trap, decode_sleep;
InstructionDecoder decode_stack_allocate, decode_stack_mark;

// False if the cvt is of no such format.
bool decode_microscaling(Decoder *decoder);

// Adds the function's instructions to the decoder's blocks, of which the first is where it starts.
void decode_body(Decoder *decoder);
// Emits the access for an instruction, or for parameters that are passed in registers.
void emit_load(Decoder *decoder, AddressOperand address, PtxType type, PtxOperands targets);
void emit_store(Decoder *decoder, AddressOperand address, PtxType type, PtxOperands sources);
// The state space, order and scope.
AccessForm take_access_form(Decoder *decoder);
AddressOperand ordered_address(Decoder *decoder, size_t index, AccessForm form);
// A call of a function that the driver provides, such as vprintf. Its `detail` must be set to a CallSite.
Op *emit_builtin(Decoder *decoder, const char *name, size_t arguments);
// Moves those of a function's own parameters or results that are registers from or to the stack.
void decode_passed_registers(Decoder *decoder, PtxSymbols symbols, StackRanges ranges, bool is_load);
