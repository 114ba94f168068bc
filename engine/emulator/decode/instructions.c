#include "engine/emulator/decode/instructions.h"

#include "engine/emulator/launch.h"

static const struct {
  const char *names;
  InstructionDecoder *decode;
  int variant;
} instructions[] = {
    {"mov", decode_move},
    {"ld ldu", decode_load},
    {"st", decode_store},
    {"add", decode_arithmetic, ARITHMETIC_ADD},
    {"sub", decode_arithmetic, ARITHMETIC_SUBTRACT},
    {"mul", decode_arithmetic, ARITHMETIC_MULTIPLY},
    {"mad fma", decode_arithmetic, ARITHMETIC_MULTIPLY_ADD},
    {"cvt", decode_convert},
    {"setp", decode_compare},
    {"bra", decode_branch},
    {"and", decode_logic, LOGIC_AND},
    {"or", decode_logic, LOGIC_OR},
    {"xor", decode_logic, LOGIC_XOR},
    {"shl", decode_shift, true},
    {"shr", decode_shift, false},
    {"selp", decode_select},
    {"cvta", decode_convert_address},
    {"div", decode_arithmetic, ARITHMETIC_DIVIDE},
    {"rem", decode_arithmetic, ARITHMETIC_REMAINDER},
    {"min", decode_arithmetic, ARITHMETIC_MINIMUM},
    {"max", decode_arithmetic, ARITHMETIC_MAXIMUM},
    {"neg", decode_arithmetic, ARITHMETIC_NEGATE},
    {"abs", decode_arithmetic, ARITHMETIC_MAGNITUDE},
    {"rcp", decode_arithmetic, ARITHMETIC_RECIPROCAL},
    {"sqrt", decode_arithmetic, ARITHMETIC_ROOT},
    {"rsqrt", decode_arithmetic, ARITHMETIC_RECIPROCAL_ROOT},
    {"ex2", decode_arithmetic, ARITHMETIC_EXP2},
    {"lg2", decode_arithmetic, ARITHMETIC_LOG2},
    {"sin", decode_arithmetic, ARITHMETIC_SINE},
    {"cos", decode_arithmetic, ARITHMETIC_COSINE},
    {"tanh", decode_arithmetic, ARITHMETIC_TANH},
    {"addc", decode_with_carry, ARITHMETIC_ADD},
    {"subc", decode_with_carry, ARITHMETIC_SUBTRACT},
    {"madc", decode_with_carry, ARITHMETIC_MULTIPLY_ADD},
    {"mul24", decode_multiply_24, false},
    {"mad24", decode_multiply_24, true},
    {"sad", decode_absolute_difference},
    {"vabsdiff2", decode_packed_difference, 16},
    {"vabsdiff4", decode_packed_difference, 8},
    {"dp4a", decode_dot_product, OP_DOT_4},
    {"dp2a", decode_dot_product, OP_DOT_2},
    {"not", decode_not, false},
    {"cnot", decode_not, true},
    {"lop3", decode_logic_table},
    {"shf", decode_funnel_shift},
    {"popc", decode_count_ones},
    {"clz", decode_leading_zeros},
    {"bfind", decode_find_top_bit},
    {"fns", decode_find_nth_one},
    {"brev", decode_reverse},
    {"bfe", decode_extract},
    {"bfi", decode_insert},
    {"bmsk", decode_bit_mask},
    {"szext", decode_extend},
    {"prmt", decode_permute},
    {"copysign", decode_copy_sign},
    {"testp", decode_test},
    {"set", decode_set},
    {"slct", decode_select_by_sign},
    {"isspacep", decode_is_space},
    {"atom", decode_atomic, true},
    {"red", decode_atomic, false},
    {"tex", decode_texture, false},
    {"tld4", decode_texture, true},
    {"txq", decode_texture_query},
    {"cp", decode_async_copy},
    {"membar fence", decode_fence},
    // There are no caches here, and launches do not overlap.
    {"prefetch prefetchu applypriority discard griddepcontrol pmevent", decode_without_effect, false},
    {"createpolicy", decode_without_effect, true},
    {"shfl", decode_shuffle},
    {"vote", decode_vote},
    {"match", decode_match},
    {"redux", decode_reduce},
    {"elect", decode_elect},
    {"activemask", decode_active_mask},
    {"bar barrier", decode_barrier},
    {"ldmatrix", decode_matrix_transfer, true},
    {"stmatrix", decode_matrix_transfer, false},
    {"movmatrix", decode_matrix_transpose},
    {"mma", decode_matrix_product},
    {"wmma", decode_warp_matrix},
    {"brx", decode_branch_table},
    {"call", decode_call},
    {"alloca", decode_stack_allocate},
    {"stacksave", decode_stack_mark, true},
    {"stackrestore", decode_stack_mark, false},
    {"ret", decode_end, CONTROL_RETURN},
    {"exit", decode_end, CONTROL_EXIT},
    {"trap brkpt", decode_trap},
    {"nanosleep", decode_sleep},
};

static void run_unsupported(const Op *op, Warp *warp) {
  const char *reason = op->detail;
  warp_fault(warp, op, FAULT_UNSUPPORTED, "%s%s%s", op->site->instruction->opcode,
             *reason ? ", because " : "", reason);
}

static void split_modifiers(Decoder *decoder, const char *at) {
  for (decoder->modifier_count = 0; *at && decoder->modifier_count < MOST_MODIFIERS;
       decoder->modifier_count++) {
    size_t length = strcspn(++at, ".");
    decoder->modifiers[decoder->modifier_count].start = at;
    decoder->modifiers[decoder->modifier_count].length = length;
    at += length;
  }
}

static void decode_unguarded(Decoder *decoder) {
  const char *opcode = decoder->instruction->opcode;
  size_t length = strcspn(opcode, "."), row = 0;
  if (decoder->block == NO_BLOCK) begin_block(decoder, new_block(decoder));
  int block = decoder->block;
  size_t op_count = decoder->ops.count;
  split_modifiers(decoder, opcode + length);
  while (row < COUNT_OF(instructions) && !word_is_in(opcode, length, instructions[row].names)) row++;
  decoder->refusal = row < COUNT_OF(instructions) ? NULL : "";
  if (!decoder->refusal) instructions[row].decode(decoder, instructions[row].variant);
  for (size_t i = decoder->modifier_count; i-- > 0;)
    if (decoder->modifiers[i].start) decoder->refusal = "";
  if (!decoder->refusal) return;
  decoder->block = block, decoder->ops.count = op_count;
  Op *op = emit(decoder, run_unsupported, FLOW_VALUE, NO_TERMS, NO_TERMS);
  op->detail = decoder->refusal;
  op->site->may_exit = true;
  op->site->address = (AddressUse){USE_ATOMIC}; // It might do anything.
}

// A guard is a branch around its instruction.
static void decode_guarded(Decoder *decoder) {
  PtxOperand guard = *decoder->instruction->guard;
  guard.is_negated = false;
  bool is_branch =
      word_is_in(decoder->instruction->opcode, strcspn(decoder->instruction->opcode, "."), "bra");
  int inside = is_branch ? label_block(decoder, operand(decoder, 0)) : new_block(decoder),
      after = new_block(decoder);
  emit_branch(decoder, value_of(decoder, &guard, PTX_PRED), decoder->instruction->guard->is_negated, inside,
              after);
  if (!is_branch) {
    begin_block(decoder, inside);
    decode_unguarded(decoder);
  }
  begin_block(decoder, after);
}

// Only these start blocks. Code built with -G has a label on nearly every line.
static void find_branch_targets(Decoder *decoder) {
  FOR_EACH (instruction, decoder->function->source->instructions) {
    decoder->instruction = instruction;
    if (instruction->opcode && str_starts(instruction->opcode, "bra"))
      label_block(decoder, operand(decoder, 0));
    const PtxSymbol *label = instruction->opcode ? NULL : operand_symbol(decoder, operand(decoder, 0));
    if (label)
      FOR_EACH (target, label->targets) label_block(decoder, target);
  }
}

void decode_body(Decoder *decoder) {
  const Function *function = decoder->function;
  begin_block(decoder, new_block(decoder));
  decode_passed_registers(decoder, function->source->parameters, function->parameters, true);
  find_branch_targets(decoder);
  FOR_EACH (instruction, decoder->function->source->instructions) {
    decoder->instruction = instruction;
    if (instruction->opcode) {
      (instruction->guard ? decode_guarded : decode_unguarded)(decoder);
      continue;
    }
    int block = decoder->by_symbol[operand_symbol(decoder, operand(decoder, 0))->index];
    if (block) begin_block(decoder, block - 1);
  }
  if (decoder->block != NO_BLOCK) decode_end(decoder, CONTROL_RETURN);
}
