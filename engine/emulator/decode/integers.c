// Integer arithmetic. Narrow types are extended where their spare bits would matter, and then done in 32
// bits.
#include "engine/emulator/decode/instructions.h"

static Term add(Decoder *decoder, Term a, Term b) {
  return APPLY(decoder, sized(decoder, OP_ADD_32, a), a, b);
}
static Term subtract(Decoder *decoder, Term a, Term b) {
  return APPLY(decoder, sized(decoder, OP_SUBTRACT_32, a), a, b);
}
static Term multiply(Decoder *decoder, Term a, Term b) {
  return APPLY(decoder, sized(decoder, OP_MULTIPLY_32, a), a, b);
}

static Term on_extended(Decoder *decoder, Operation operation, PtxType type, Term a, Term b) {
  return APPLY(decoder, operation, extended(decoder, a, type), extended(decoder, b, type));
}

typedef enum { PRODUCT_LOW, PRODUCT_HIGH, PRODUCT_WIDE } ProductPart;

static Term product(Decoder *decoder, ProductPart part, PtxType type, Term a, Term b) {
  if (part == PRODUCT_LOW) return multiply(decoder, a, b);
  if (bits_in(type) > 16)
    return APPLY(decoder, typed(part == PRODUCT_WIDE ? OP_MULTIPLY_WIDE_U32 : OP_MULTIPLY_HIGH_U32, type), a,
                 b);
  Term whole = on_extended(decoder, OP_MULTIPLY_32, type, a, b);
  return part == PRODUCT_WIDE ? whole : APPLY_WITH(decoder, OP_SHIFT_RIGHT_BY_32, 16, whole);
}

static ProductPart take_product_part(Decoder *decoder) {
  int part = take_choice(decoder, "lo hi wide");
  return part < 0 ? PRODUCT_LOW : (ProductPart)part;
}

// The hardware subtracts by adding the complement, and its flag is the carry of that sum.
static Term sum_with_carry(Decoder *decoder, Arithmetic arithmetic, Term a, Term b, bool takes_carry) {
  if (!decoder->carry) decoder->carry = temporary(decoder, WIDTH_32);
  bool subtracts = arithmetic == ARITHMETIC_SUBTRACT;
  if (subtracts)
    b = APPLY(decoder, sized(decoder, OP_XOR_32, b), b, constant(decoder, width_of(decoder, b), UINT64_MAX));
  Term carry = takes_carry ? decoder->carry : constant_32(decoder, subtracts);
  Term sum = add(decoder, add(decoder, a, b),
                 width_of(decoder, a) == WIDTH_64 ? widened(decoder, carry, PTX_U32) : carry);
  if (take(decoder, "cc"))
    assign_term(decoder, decoder->carry, APPLY(decoder, sized(decoder, OP_CARRY_32, a), a, b, carry));
  return sum;
}

static Term sum(Decoder *decoder, Arithmetic arithmetic, Term a, Term b) {
  bool subtracts = arithmetic == ARITHMETIC_SUBTRACT;
  if (strstr(decoder->instruction->opcode, ".cc")) return sum_with_carry(decoder, arithmetic, a, b, false);
  if (take(decoder, "sat"))
    return APPLY(decoder, subtracts ? OP_SUBTRACT_SATURATING : OP_ADD_SATURATING, a, b);
  return (subtracts ? subtract : add)(decoder, a, b);
}

static Term multiply_add(Decoder *decoder, PtxType type, const Term *sources) {
  ProductPart part = take_product_part(decoder);
  if (part == PRODUCT_LOW && bits_in(type) <= 32 && !strstr(decoder->instruction->opcode, ".cc"))
    return APPLY(decoder, OP_MULTIPLY_ADD_32, sources[0], sources[1], sources[2]);
  return sum(decoder, ARITHMETIC_ADD, product(decoder, part, type, sources[0], sources[1]), sources[2]);
}

Term integer_arithmetic(Decoder *decoder, Arithmetic arithmetic, PtxType type, const Term *sources) {
  Term a = sources[0], b = sources[1], zero = constant(decoder, width_for(type), 0);
  switch (arithmetic) {
  case ARITHMETIC_ADD:
  case ARITHMETIC_SUBTRACT: return sum(decoder, arithmetic, a, b);
  case ARITHMETIC_MULTIPLY: return product(decoder, take_product_part(decoder), type, a, b);
  case ARITHMETIC_MULTIPLY_ADD: return multiply_add(decoder, type, sources);
  case ARITHMETIC_DIVIDE: return on_extended(decoder, typed(OP_DIVIDE_U32, type), type, a, b);
  case ARITHMETIC_REMAINDER:
    return subtract(decoder, a,
                    multiply(decoder, on_extended(decoder, typed(OP_DIVIDE_U32, type), type, a, b), b));
  case ARITHMETIC_MINIMUM:
  case ARITHMETIC_MAXIMUM:
    a = on_extended(decoder, typed(arithmetic == ARITHMETIC_MINIMUM ? OP_MINIMUM_U32 : OP_MAXIMUM_U32, type),
                    type, a, b);
    return take(decoder, "relu") ? APPLY(decoder, OP_MAXIMUM_S32, a, zero) : a;
  case ARITHMETIC_NEGATE: return subtract(decoder, zero, a);
  case ARITHMETIC_MAGNITUDE:
    return on_extended(decoder, typed(OP_MAXIMUM_U32, type), type, a, subtract(decoder, zero, a));
  default: return refuse(decoder, "of its type");
  }
}

void decode_arithmetic(Decoder *decoder, int arithmetic) {
  PtxType type = take_type(decoder), part_type = ptx_types[type].part;
  bool has_wide_addend = strstr(decoder->instruction->opcode, ".wide.") && bits_in(type) == 32;
  Term sources[3] = {0}, results[2] = {0};
  size_t count = operand_count(decoder) - 1;
  if (count - 1 >= COUNT_OF(sources)) return (void)refuse(decoder, "of its operands");
  for (size_t i = 0; i < count; i++)
    sources[i] = source(decoder, 1 + i, i == 2 && has_wide_addend ? PTX_B64 : type);
  const Decoder before = *decoder;
  for (int part = 0; part <= is_packed(type); part++) {
    Term parts[COUNT_OF(sources)] = {0};
    for (size_t i = 0; i < count; i++) parts[i] = unpacked(decoder, sources[i], type, part);
    memcpy(decoder->modifiers, before.modifiers, sizeof before.modifiers);
    results[part] = (is_float(type) ? float_arithmetic : integer_arithmetic)(decoder, (Arithmetic)arithmetic,
                                                                             part_type, parts);
  }
  assign(decoder, is_packed(type) ? packed(decoder, results[0], results[1], type) : results[0]);
}

void decode_with_carry(Decoder *decoder, int arithmetic) {
  PtxType type = take_type(decoder);
  Term a = source(decoder, 1, type), b = source(decoder, 2, type);
  if (arithmetic == ARITHMETIC_MULTIPLY_ADD) {
    a = product(decoder, take_product_part(decoder), type, a, b);
    b = source(decoder, 3, type);
  }
  assign(decoder, sum_with_carry(decoder, (Arithmetic)arithmetic, a, b, true));
}

void decode_multiply_24(Decoder *decoder, int adds) {
  PtxType type = take_type(decoder);
  Operation extend = is_signed(type) ? OP_EXTEND_SIGN : OP_EXTEND_ZERO;
  Term a = APPLY_WITH(decoder, extend, 8, source(decoder, 1, type)),
       b = APPLY_WITH(decoder, extend, 8, source(decoder, 2, type));
  Term result =
      take_product_part(decoder) == PRODUCT_LOW
          ? multiply(decoder, a, b)
          : APPLY(decoder, OP_LOW_HALF,
                  APPLY_WITH(decoder, OP_SHIFT_RIGHT_BY_64, 16, product(decoder, PRODUCT_WIDE, type, a, b)));
  assign(decoder, adds ? sum(decoder, ARITHMETIC_ADD, result, source(decoder, 3, type)) : result);
}

static Term difference(Decoder *decoder, PtxType type, Term a, Term b) {
  return subtract(decoder, APPLY(decoder, typed(OP_MAXIMUM_U32, type), a, b),
                  APPLY(decoder, typed(OP_MINIMUM_U32, type), a, b));
}

void decode_absolute_difference(Decoder *decoder, int variant) {
  (void)variant;
  PtxType type = take_type(decoder);
  Term a = source_extended(decoder, 1, type), b = source_extended(decoder, 2, type);
  assign(decoder, add(decoder, source(decoder, 3, type), difference(decoder, type, a, b)));
}

// vabsdiff2 and vabsdiff4, which are all that CUDA's SIMD intrinsics use of the video instructions.
void decode_packed_difference(Decoder *decoder, int bits) {
  PtxType types[3];
  for (size_t i = 0; i < COUNT_OF(types); i++) types[i] = take_type(decoder);
  bool adds = take(decoder, "add"), saturates = take(decoder, "sat");
  Term result = adds ? source(decoder, 3, PTX_B32) : constant_32(decoder, 0);
  for (uint32_t at = 0; at < 32; at += bits) {
    Term sides[2];
    for (size_t i = 0; i < 2; i++)
      sides[i] = APPLY_WITH(decoder, is_signed(types[1 + i]) ? OP_EXTEND_SIGN : OP_EXTEND_ZERO, 32 - bits,
                            APPLY_WITH(decoder, OP_SHIFT_RIGHT_BY_32, at, source(decoder, 1 + i, PTX_B32)));
    Term part = difference(decoder, PTX_S32, sides[0], sides[1]);
    if (saturates)
      part =
          APPLY(decoder, OP_MINIMUM_U32, part, constant_32(decoder, (1U << (bits - is_signed(*types))) - 1));
    if (!adds)
      part =
          APPLY_WITH(decoder, OP_SHIFT_LEFT_BY_32, at, APPLY_WITH(decoder, OP_EXTEND_ZERO, 32 - bits, part));
    result = add(decoder, result, part);
  }
  assign(decoder, result);
}

void decode_dot_product(Decoder *decoder, int operation) {
  uint32_t signs = is_signed(take_type(decoder));
  signs |= (uint32_t)is_signed(take_type(decoder)) << 1;
  Term bytes = source(decoder, 2, PTX_B32);
  if (take_product_part(decoder) == PRODUCT_HIGH)
    bytes = APPLY_WITH(decoder, OP_SHIFT_RIGHT_BY_32, 16, bytes);
  assign(decoder, APPLY_WITH(decoder, (Operation)operation, signs, source(decoder, 1, PTX_B32), bytes,
                             source(decoder, 3, PTX_B32)));
}
