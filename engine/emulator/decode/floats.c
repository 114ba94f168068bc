// Floating-point arithmetic. The 16-bit formats are done in f32, which is wide enough to round twice.
#include "engine/emulator/decode/instructions.h"

// The bits of the smallest f32 that .ftz keeps. For f16, it is the one that rounds up to a normal value.
static uint32_t least_kept(PtxType type) {
  return (uint32_t)float_encode(FORMAT_F32, type == PTX_F16 ? 0x1p-14 - 0x1p-26 : 0x1p-126);
}

Term float_in(Decoder *decoder, Term value, PtxType type, bool flushes) {
  if (type == PTX_F16) value = APPLY(decoder, OP_F32_FROM_F16, value);
  if (type == PTX_BF16) value = APPLY_WITH(decoder, OP_SHIFT_LEFT_BY_32, 16, value);
  if (bits_in(type) == 8)
    value = APPLY(decoder, type == PTX_E4M3 ? OP_F32_FROM_E4M3 : OP_F32_FROM_E5M2, value);
  return flushes && type != PTX_F64 ? APPLY_WITH(decoder, OP_FLUSH_F32, least_kept(type), value) : value;
}

Term float_out(Decoder *decoder, Term value, PtxType type, bool flushes) {
  if (flushes && type != PTX_F64) value = APPLY_WITH(decoder, OP_FLUSH_F32, least_kept(type), value);
  if (type == PTX_F16) return APPLY(decoder, OP_F16_FROM_F32, value);
  return type == PTX_BF16 ? APPLY(decoder, OP_BF16_FROM_F32, value) : value;
}

static Term sign_bit(Decoder *decoder, Term like) {
  Width width = width_of(decoder, like);
  return constant(decoder, width, 1ULL << (width == WIDTH_64 ? 63 : 31));
}

static Term on_bits(Decoder *decoder, Operation for_32, Term a, Term b) {
  return APPLY(decoder, sized(decoder, for_32, a), a, b);
}
static Term sign_of(Decoder *decoder, Term a) { return on_bits(decoder, OP_AND_32, a, sign_bit(decoder, a)); }
static Term without_sign(Decoder *decoder, Term a) {
  return on_bits(decoder, OP_XOR_32, a, sign_of(decoder, a));
}

static Term extreme(Decoder *decoder, bool is_maximum, const Term *sources) {
  if (width_of(decoder, *sources) == WIDTH_64)
    return APPLY(decoder, is_maximum ? OP_MAXIMUM_F64 : OP_MINIMUM_F64, sources[0], sources[1]);
  bool nan_wins = take(decoder, "NaN"), has_xor_sign = take(decoder, "xorsign"),
       is_of_magnitudes = take(decoder, "abs");
  Term result = 0;
  for (size_t i = 0; i < 3 && sources[i]; i++) {
    Term next = is_of_magnitudes ? without_sign(decoder, sources[i]) : sources[i];
    result =
        i ? APPLY_WITH(decoder, is_maximum ? OP_MAXIMUM_F32 : OP_MINIMUM_F32, nan_wins, result, next) : next;
  }
  if (!has_xor_sign) return result;
  Term sign = sign_of(decoder, APPLY(decoder, OP_XOR_32, sources[0], sources[1]));
  return choose(decoder, APPLY(decoder, OP_ORDERED_F32, result, result),
                APPLY(decoder, OP_OR_32, result, sign), result);
}

static Term one_of(Decoder *decoder, PtxType type) {
  return constant(decoder, width_for(type), float_encode(type == PTX_F64 ? FORMAT_F64 : FORMAT_F32, 1));
}

// The approximate instructions are computed at least as exactly as the hardware promises.
static Term compute(Decoder *decoder, Arithmetic arithmetic, PtxType type, const Term *in) {
  static const Operation for_f32[] = {
      [ARITHMETIC_ADD] = OP_ADD_F32,           [ARITHMETIC_SUBTRACT] = OP_SUBTRACT_F32,
      [ARITHMETIC_MULTIPLY] = OP_MULTIPLY_F32, [ARITHMETIC_DIVIDE] = OP_DIVIDE_F32,
      [ARITHMETIC_EXP2] = OP_EXP2_F32,         [ARITHMETIC_LOG2] = OP_LOG2_F32,
      [ARITHMETIC_SINE] = OP_SINE_F32,         [ARITHMETIC_COSINE] = OP_COSINE_F32,
      [ARITHMETIC_TANH] = OP_TANH_F32};
  bool is_double = type == PTX_F64;
  Term one = one_of(decoder, type);
  switch (arithmetic) {
  case ARITHMETIC_MULTIPLY_ADD:
    return APPLY(decoder, bits_in(type) == 16 ? OP_FMA_TO_ODD : OP_FMA_F32 + is_double, in[0], in[1], in[2]);
  case ARITHMETIC_MINIMUM:
  case ARITHMETIC_MAXIMUM: return extreme(decoder, arithmetic == ARITHMETIC_MAXIMUM, in);
  case ARITHMETIC_NEGATE: return APPLY(decoder, OP_NEGATE_F32 + is_double, *in);
  case ARITHMETIC_MAGNITUDE: return APPLY(decoder, OP_MAGNITUDE_F32 + is_double, *in);
  case ARITHMETIC_RECIPROCAL: return APPLY(decoder, OP_DIVIDE_F32 + is_double, one, *in);
  case ARITHMETIC_ROOT: return APPLY(decoder, OP_ROOT_F32 + is_double, *in);
  case ARITHMETIC_RECIPROCAL_ROOT:
    return APPLY(decoder, OP_DIVIDE_F32 + is_double, one, APPLY(decoder, OP_ROOT_F32 + is_double, *in));
  case ARITHMETIC_REMAINDER: return refuse(decoder, "of its type");
  default:
    return apply_to(decoder, for_f32[arithmetic] + is_double, 0,
                    (Terms){(Term *)in, operand_count(decoder) - 1});
  }
}

// An f32 operation that flushes its own operands and result; or 0 if there is none.
static Term compute_flushing(Decoder *decoder, Arithmetic arithmetic, const Term *in) {
  switch (arithmetic) {
  case ARITHMETIC_ADD: return APPLY(decoder, OP_ADD_FLUSHING, in[0], in[1]);
  case ARITHMETIC_SUBTRACT: return APPLY(decoder, OP_SUBTRACT_FLUSHING, in[0], in[1]);
  case ARITHMETIC_MULTIPLY: return APPLY(decoder, OP_MULTIPLY_FLUSHING, in[0], in[1]);
  case ARITHMETIC_MULTIPLY_ADD: return APPLY(decoder, OP_FMA_FLUSHING, in[0], in[1], in[2]);
  case ARITHMETIC_DIVIDE: return APPLY(decoder, OP_DIVIDE_FLUSHING, in[0], in[1]);
  case ARITHMETIC_RECIPROCAL: return APPLY(decoder, OP_DIVIDE_FLUSHING, one_of(decoder, PTX_F32), *in);
  default: return 0;
  }
}

Term float_arithmetic(Decoder *decoder, Arithmetic arithmetic, PtxType type, const Term *sources) {
  bool flushes = take(decoder, "ftz"), is_fast = take_choice(decoder, "full approx") == 1;
  Rounding rounding = take_rounding(decoder);
  if (rounding && bits_in(type) == 16) return refuse(decoder, "of its rounding");
  Term in[] = {sources[0], sources[1], sources[2]};
  if (is_fast && flushes && type == PTX_F64) {
    *in = APPLY(decoder, OP_UPPER_WORD_F64, *in);
    return APPLY(decoder, OP_UPPER_WORD_F64, compute(decoder, arithmetic, type, in));
  }
  if (is_fast && arithmetic == ARITHMETIC_DIVIDE) in[1] = APPLY(decoder, OP_FAST_DIVISOR, in[1]);
  Term result = flushes && type == PTX_F32 ? compute_flushing(decoder, arithmetic, in) : 0;
  flushes &= !result;
  for (size_t i = 0; i < COUNT_OF(in) && in[i]; i++) in[i] = float_in(decoder, in[i], type, flushes);
  result = rounded(decoder, rounding, result ? result : compute(decoder, arithmetic, type, in));
  if (take(decoder, "sat")) result = APPLY(decoder, OP_SATURATE_F32, result);
  if (take(decoder, "relu")) result = APPLY(decoder, OP_RECTIFY_F32, result);
  return float_out(decoder, result, type, flushes);
}

void decode_copy_sign(Decoder *decoder, int variant) {
  (void)variant;
  PtxType type = take_type(decoder);
  assign(decoder, on_bits(decoder, OP_OR_32, sign_of(decoder, source(decoder, 1, type)),
                          without_sign(decoder, source(decoder, 2, type))));
}

// Each class is a range of the magnitude's bits. PTX counts zero as normal.
void decode_test(Decoder *decoder, int variant) {
  enum { FINITE, INFINITE, NUMBER, NOT_A_NUMBER, NORMAL, SUBNORMAL };
  (void)variant;
  int class = take_choice(decoder, "finite infinite number notanumber normal subnormal");
  PtxType type = take_type(decoder);
  Width width = width_for(type);
  Operation less = type == PTX_F64 ? OP_LESS_U64 : OP_LESS_U32;
  Term bits = without_sign(decoder, source(decoder, 1, type));
  Term infinity = constant(decoder, width, float_encode(type == PTX_F64 ? FORMAT_F64 : FORMAT_F32, INFINITY));
  if (class == INFINITE) return assign(decoder, on_bits(decoder, OP_EQUAL_32, bits, infinity));
  if (class == NUMBER || class == NOT_A_NUMBER)
    return assign(decoder, APPLY_WITH(decoder, less, class == NUMBER ? ALL_LANES : 0, infinity, bits));
  Term is_finite = APPLY(decoder, less, bits, infinity);
  if (class == FINITE) return assign(decoder, is_finite);
  Term from_one = on_bits(decoder, OP_SUBTRACT_32, bits, constant(decoder, width, 1));
  Term last_subnormal = constant(decoder, width, (1ULL << (type == PTX_F64 ? 52 : 23)) - 1);
  Term in_range = APPLY_WITH(decoder, less, class == NORMAL ? ALL_LANES : 0, from_one, last_subnormal);
  assign(decoder, combine_predicates(decoder, LOGIC_AND, is_finite, in_range));
}
