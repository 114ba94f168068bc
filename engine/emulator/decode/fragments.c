#include "engine/emulator/decode/fragments.h"

#include "engine/emulator/launch.h"

MatrixShape take_matrix_shape(Decoder *decoder) {
  static const MatrixShape shapes[] = {{8, 8, 4},    {8, 8, 16},  {8, 8, 32},   {8, 8, 128}, {16, 8, 4},
                                       {16, 8, 8},   {16, 8, 16}, {16, 8, 32},  {16, 8, 64}, {16, 8, 128},
                                       {16, 8, 256}, {16, 16, 8}, {16, 16, 16}, {8, 32, 16}, {32, 8, 16}};
  for (const MatrixShape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++)
    if (take(decoder, str_printf(decoder->scratch, "m%un%uk%u", shape->m, shape->n, shape->k))) return *shape;
  refuse(decoder, "of its shape");
  return *shapes;
}

MatrixElement take_matrix_element(Decoder *decoder) {
  return (MatrixElement)take_choice(decoder, "f16 bf16 tf32 f32 f64 e4m3 e5m2 s32 s8 s4 u8 u4 b1");
}

unsigned matrix_element_bits(MatrixElement element) {
  static const unsigned bits[] = {16, 16, 32, 32, 64, 8, 8, 32, 8, 4, 8, 4, 1};
  return bits[element];
}

Fragment fragment_of(MatrixShape shape, MatrixRole role, MatrixElement element) {
  bool is_transposed = is_done_transposed(shape);
  unsigned bits = matrix_element_bits(element), run = role == MATRIX_SUMS ? 2 : bits < 32 ? 32 / bits : 1;
  Fragment fragment = {shape.m, role == MATRIX_SUMS ? shape.n : shape.k, bits, run};
  if (role == MATRIX_B) fragment = (Fragment){shape.n, shape.k, bits, run, true};
  if (role == MATRIX_SUMS && is_transposed) fragment = (Fragment){shape.n, shape.m, bits, run, true};
  fragment.is_paired = fragment.lines > 8 && fragment.lines_are_columns == is_transposed;
  return fragment;
}

PatchStart patch_start(Fragment fragment, unsigned patch) {
  unsigned together = 1 + fragment.is_paired, along = patches_along(fragment), group = patch / together;
  return (PatchStart){8 * (group / along * together + patch % together), group % along * 4 * fragment.run};
}

PtxOperands fragment_operands(Decoder *decoder, size_t index, size_t count) {
  PtxOperands parts = operand_parts(decoder, operand(decoder, index));
  if (parts.count >= count) return parts;
  refuse(decoder, "of its operands");
  return (PtxOperands){NEW_ARRAY(decoder->scratch, PtxOperand, count), count};
}

Terms fragment_source(Decoder *decoder, size_t index, Fragment fragment) {
  size_t count = (size_t)patch_count(fragment) * patch_registers(fragment);
  PtxOperands parts = fragment_operands(decoder, index, count);
  Terms values = {0};
  for (size_t i = 0; i < count; i++)
    LIST_PUSH(decoder->scratch, &values,
              value_of(decoder, &parts.items[i], fragment.bits == 64 ? PTX_F64 : PTX_F32));
  return values;
}

void assign_fragment(Decoder *decoder, Terms values) {
  PtxOperands parts = fragment_operands(decoder, 0, values.count);
  for (size_t i = values.count; i-- > 0;) assign_to(decoder, &parts.items[i], values.items[i]);
  for (size_t i = values.count; i < parts.count; i++)
    assign_to(decoder, &parts.items[i], value_of(decoder, &parts.items[i - values.count], PTX_B32));
}

static void run_whole_warp(const Op *op, Warp *warp) {
  if (warp->active != ALL_LANES)
    warp_fault(warp, op, FAULT_DIVERGED,
               "%s needs all 32 lanes of a warp together, but %s reaches it in a group of %d",
               op->site->instruction->opcode, thread_name(warp, first_lane(warp->active)),
               __builtin_popcount(warp->active));
}

void emit_whole_warp(Decoder *decoder) {
  take(decoder, "sync"), take(decoder, "aligned");
  // FLOW_MEMORY keeps lanes that are at different instructions from counting as together.
  emit_collective(decoder, run_whole_warp, FLOW_MEMORY, NO_TERMS, TERMS(constant_32(decoder, ALL_LANES)));
}
