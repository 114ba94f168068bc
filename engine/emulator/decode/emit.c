// Operations, constants and basic blocks.
#include "engine/emulator/decode/decoder.h"

#include <fenv.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

Term constant_of(Decoder *decoder, Constant wanted) {
  if (wanted.width != WIDTH_64) wanted.bits = (uint32_t)wanted.bits;
  for (size_t i = decoder->constants.count; i-- > 0;) {
    const Constant *known = &decoder->constants.items[i];
    if (known->bits == wanted.bits && known->width == wanted.width && known->object == wanted.object)
      return ~(Term)i;
  }
  LIST_PUSH(decoder->scratch, &decoder->constants, wanted);
  return -(Term)decoder->constants.count;
}

Term constant(Decoder *decoder, Width width, uint64_t bits) {
  return constant_of(decoder, (Constant){width, bits});
}

Term temporary(Decoder *decoder, Width width) {
  LIST_PUSH(decoder->scratch, &decoder->registers, {width, true});
  return (Term)decoder->registers.count - 1;
}

Width width_of(const Decoder *decoder, Term term) {
  return term < 0 ? as_constant(decoder, term)->width : decoder->registers.items[term].width;
}

Op *emit(Decoder *decoder, Handler *run, Flow flow, Terms outputs, Terms inputs) {
  if (decoder->block == NO_BLOCK) begin_block(decoder, new_block(decoder));
  size_t count = outputs.count + inputs.count;
  Slot *slots = NEW_ARRAY(decoder->scratch, Slot, count);
  Width *widths = NEW_ARRAY(decoder->arena, Width, count);
  for (size_t i = 0; i < count; i++) {
    slots[i] = i < outputs.count ? outputs.items[i] : inputs.items[i - outputs.count];
    widths[i] = width_of(decoder, slots[i]);
  }
  Site site = {decoder->instruction, widths, flow, .cost = 1};
  LIST_PUSH(decoder->scratch, &decoder->ops,
            {run, slots, .outputs = (uint8_t)outputs.count, .inputs = (uint8_t)inputs.count,
             .site = arena_copy(decoder->arena, &site, sizeof site)});
  return LIST_LAST(decoder->ops);
}

Op *emit_control(Decoder *decoder, Control control, Terms outputs, Terms inputs) {
  Op *op = emit(decoder, NULL, FLOW_VALUE, outputs, inputs);
  op->control = (uint8_t)control;
  op->site->cost = control == CONTROL_BRANCH ? 1 : 8;
  return op;
}

Op *emit_collective(Decoder *decoder, Handler *run, Flow flow, Terms outputs, Terms inputs) {
  Op *op = emit_control(decoder, CONTROL_COLLECTIVE, outputs, inputs);
  op->inner = run;
  op->site->flow = flow;
  op->site->meeting = outputs.count ? MEETING_IN_STEP : MEETING_FENCED;
  return op;
}

Op *emit_access(Decoder *decoder, Handler *run, AddressOperand address, Terms outputs, Terms other_inputs) {
  Terms inputs = {0};
  LIST_PUSH(decoder->arena, &inputs, address.base);
  FOR_EACH (term, other_inputs) LIST_PUSH(decoder->arena, &inputs, *term);
  Op *op = emit(decoder, run, FLOW_MEMORY, outputs, inputs);
  op->flags = address.form.flags;
  op->immediate = address.offset;
  op->site->cost = 2 + 2 * (unsigned)(outputs.count + other_inputs.count);
  return op;
}

#define WIDTH_u32 WIDTH_32
#define WIDTH_s32 WIDTH_32
#define WIDTH_f32 WIDTH_32
#define WIDTH_u64 WIDTH_64
#define WIDTH_s64 WIDTH_64
#define WIDTH_f64 WIDTH_64
#define FLOAT_u32 PTX_NO_TYPE
#define FLOAT_s32 PTX_NO_TYPE
#define FLOAT_f32 PTX_F32
#define FLOAT_u64 PTX_NO_TYPE
#define FLOAT_s64 PTX_NO_TYPE
#define FLOAT_f64 PTX_F64

static const struct {
  Flow flow;
  unsigned cost;
  PtxType result;
  Width widths[5]; // The result's, then the inputs'.
} operations[] = {
#define OP1(name, flow, cost, R, A, ...) {FLOW_##flow, cost, FLOAT_##R, {WIDTH_##R, WIDTH_##A}},
#define OP2(name, flow, cost, R, A, B, ...) {FLOW_##flow, cost, FLOAT_##R, {WIDTH_##R, WIDTH_##A, WIDTH_##B}},
#define OP3(name, flow, cost, R, A, B, C, ...)                                                               \
  {FLOW_##flow, cost, FLOAT_##R, {WIDTH_##R, WIDTH_##A, WIDTH_##B, WIDTH_##C}},
#define OP4(name, flow, cost, R, A, B, C, D, ...)                                                            \
  {FLOW_##flow, cost, FLOAT_##R, {WIDTH_##R, WIDTH_##A, WIDTH_##B, WIDTH_##C, WIDTH_##D}},
#define OP_TEST(name, A, ...) {FLOW_VALUE, 1, PTX_NO_TYPE, {WIDTH_PREDICATE, WIDTH_##A, WIDTH_##A}},
#include "engine/emulator/vector/operations.h"
};

static Flow flow_of(const Decoder *decoder, Operation operation, Terms inputs) {
  const Constant *mask =
      operation == OP_AND_32 || operation == OP_AND_64 ? as_constant(decoder, inputs.items[1]) : NULL;
  bool keeps_most = mask && __builtin_popcountll(mask->bits) > (operation == OP_AND_32 ? 16 : 32);
  return keeps_most ? FLOW_CLEAR : operations[operation].flow;
}

Term apply_to(Decoder *decoder, Operation operation, uint32_t flags, Terms inputs) {
  // A handler trusts its rows' sizes, so a form that its decoder did not foresee must stop here.
  for (size_t i = 0; i < inputs.count; i++)
    if (width_of(decoder, inputs.items[i]) != operations[operation].widths[1 + i])
      refuse(decoder, "of its operands' sizes");
  Term result = temporary(decoder, *operations[operation].widths);
  Op *op = emit(decoder, decoder->vector->operations[operation], flow_of(decoder, operation, inputs),
                TERMS(result), inputs);
  op->flags = flags;
  op->site->cost = operations[operation].cost;
  op->site->result = operation == OP_F16_FROM_F32 ? PTX_F16 : operations[operation].result;
  return result;
}

static void set_rounding(Rounding rounding) {
#ifdef __x86_64__ // fesetround also sets the x87 unit, which takes several times as long.
  static const unsigned modes[] = {_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN, _MM_ROUND_UP};
  _MM_SET_ROUNDING_MODE(modes[rounding]);
#else
  static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  fesetround(modes[rounding]);
#endif
}

static void run_rounded(const Op *op, Warp *warp) {
  set_rounding(op->rounding);
  op->inner(op, warp);
  set_rounding(ROUND_NEAREST);
}

Term rounded(Decoder *decoder, Rounding rounding, Term result) {
  if (rounding == ROUND_AWAY) refuse(decoder, "of its rounding");
  if (rounding == ROUND_NEAREST) return result;
  Op *op = LIST_LAST(decoder->ops);
  op->inner = op->run, op->run = run_rounded, op->rounding = (uint8_t)rounding;
  op->site->cost += 4;
  return result;
}

static void run_logic(const Op *op, Warp *warp) {
  Mask a = *(const Mask *)input(op, warp, 0), b = *(const Mask *)input(op, warp, 1), table = op->flags;
  set_predicate(op, warp, 0,
                (a & b & -(table >> 3 & 1)) | (a & ~b & -(table >> 2 & 1)) | (~a & b & -(table >> 1 & 1)) |
                    (~a & ~b & -(table & 1)));
}

Term combine_predicates(Decoder *decoder, Logic logic, Term a, Term b) {
  Term result = temporary(decoder, WIDTH_PREDICATE);
  emit(decoder, run_logic, FLOW_BYTES, TERMS(result), TERMS(a, b))->flags = logic;
  return result;
}

Term choose(Decoder *decoder, Term predicate, Term if_true, Term if_false) {
  Width width = width_of(decoder, if_true);
  if (width == WIDTH_PREDICATE || width != width_of(decoder, if_false))
    return refuse(decoder, "of its operands' sizes");
  Term result = temporary(decoder, width);
  emit(decoder, decoder->vector->select[width], FLOW_SELECT, TERMS(result),
       TERMS(if_true, if_false, predicate));
  return result;
}

Term extended(Decoder *decoder, Term value, PtxType type) {
  if (bits_in(type) >= 32 || type == PTX_PRED) return value;
  uint32_t spare = 32 - bits_in(type);
  const Constant *known = as_constant(decoder, value);
  if (!known) return APPLY_WITH(decoder, is_signed(type) ? OP_EXTEND_SIGN : OP_EXTEND_ZERO, spare, value);
  uint32_t top = (uint32_t)known->bits << spare;
  return constant_32(decoder, is_signed(type) ? (uint32_t)((int32_t)top >> spare) : top >> spare);
}

Term widened(Decoder *decoder, Term value, PtxType type) {
  if (width_of(decoder, value) == WIDTH_64) return value;
  return APPLY(decoder, is_signed(type) ? OP_WIDEN_S32 : OP_WIDEN_U32, extended(decoder, value, type));
}

Term unpacked(Decoder *decoder, Term value, PtxType type, int part) {
  if (bits_in(type) == 64 && is_packed(type)) return APPLY(decoder, part ? OP_HIGH_HALF : OP_LOW_HALF, value);
  return part ? APPLY_WITH(decoder, OP_SHIFT_RIGHT_BY_32, bits_in(type) / 2, value) : value;
}

Term packed(Decoder *decoder, Term low, Term high, PtxType type) {
  return APPLY(decoder,
               bits_in(type) == 64   ? OP_JOIN_32
               : bits_in(type) == 32 ? OP_JOIN_16
                                     : OP_JOIN_8,
               low, high);
}

int new_block(Decoder *decoder) {
  LIST_PUSH(decoder->scratch, &decoder->blocks, {.taken = NO_BLOCK, .untaken = NO_BLOCK});
  return (int)decoder->blocks.count - 1;
}

void begin_block(Decoder *decoder, int block) {
  if (decoder->block != NO_BLOCK) emit_branch(decoder, 0, false, block, NO_BLOCK);
  decoder->blocks.items[block].first = decoder->ops.count;
  decoder->block = block;
}

static void end_block(Decoder *decoder, int taken, int untaken) {
  BasicBlock *block = &decoder->blocks.items[decoder->block];
  block->end = decoder->ops.count, block->taken = taken, block->untaken = untaken;
  decoder->block = NO_BLOCK;
}

void emit_branch(Decoder *decoder, Term predicate, bool is_inverted, int taken, int untaken) {
  emit_control(decoder, CONTROL_BRANCH, NO_TERMS, predicate ? TERMS(predicate) : NO_TERMS)->flags =
      is_inverted ? ALL_LANES : 0;
  end_block(decoder, taken, untaken);
}

void emit_end(Decoder *decoder, Control control) {
  emit_control(decoder, control, NO_TERMS, NO_TERMS);
  end_block(decoder, NO_BLOCK, NO_BLOCK);
}

int label_block(Decoder *decoder, const PtxOperand *label) {
  const PtxSymbol *symbol = operand_symbol(decoder, label);
  if (!symbol || symbol->kind != PTX_LABEL) return refuse(decoder, "of its target"), 0;
  if (!decoder->by_symbol[symbol->index]) decoder->by_symbol[symbol->index] = new_block(decoder) + 1;
  return decoder->by_symbol[symbol->index] - 1;
}
