// mov and cvt.
#include "engine/emulator/decode/instructions.h"

static PtxType bits_type(unsigned bits) {
  return bits == 8 ? PTX_B8 : bits == 16 ? PTX_B16 : bits == 32 ? PTX_B32 : PTX_B64;
}

static Term join_parts(Decoder *decoder, const PtxOperand *parts, size_t count, unsigned bits) {
  if (count == 1) return value_of(decoder, parts, bits_type(bits));
  Term low = join_parts(decoder, parts, count / 2, bits / 2),
       high = join_parts(decoder, parts + count / 2, count / 2, bits / 2);
  return packed(decoder, low, high, bits_type(bits));
}

static void split_parts(Decoder *decoder, const PtxOperand *parts, size_t count, unsigned bits, Term value) {
  if (count == 1) return assign_to(decoder, parts, value);
  PtxType pair = bits == 64 ? PTX_F32X2 : bits_type(bits);
  for (int half = 1; half >= 0; half--)
    split_parts(decoder, parts + (size_t)half * count / 2, count / 2, bits / 2,
                unpacked(decoder, value, pair, half));
}

static void move_128(Decoder *decoder, PtxOperands to, PtxOperands from) {
  for (size_t half = 0; half < 2; half++) {
    size_t given = from.count / 2, wanted = to.count / 2;
    Term value = given ? join_parts(decoder, from.items + half * given, given, 64)
                       : source(decoder, 1, PTX_B64) + (Term)half;
    if (wanted)
      split_parts(decoder, to.items + half * wanted, wanted, 64, value);
    else
      assign_term(decoder, register_of(decoder, to.items, WIDTH_64) + (Term)half, value);
  }
}

void decode_move(Decoder *decoder, int variant) {
  (void)variant;
  PtxType type = take_type(decoder);
  PtxOperands to = operand_parts(decoder, operand(decoder, 0)),
              from = operand_parts(decoder, operand(decoder, 1));
  if (!to.count || !from.count || (take(decoder, "v2 v4") && to.count != from.count))
    return (void)refuse(decoder, "of its operands");
  if (type == PTX_B128) return move_128(decoder, to, from);
  if (to.count > from.count)
    return split_parts(decoder, to.items, to.count, bits_in(type), source(decoder, 1, type));
  if (to.count < from.count)
    return assign(decoder, join_parts(decoder, from.items, from.count, bits_in(type)));
  for (size_t i = 0; i < to.count; i++)
    assign_to(decoder, &to.items[i], value_of(decoder, &from.items[i], type));
}

typedef struct {
  Rounding rounding;
  bool to_whole, flushes, saturates, rectifies, stays_finite;
} ConvertForm;

// Of a value that is extended to its width, and is signed or not.
static Term clamped(Decoder *decoder, Term value, bool has_sign, unsigned bits, bool to_signed) {
  Width width = width_of(decoder, value);
  unsigned own_bits = width == WIDTH_64 ? 64 : 32, wide = 2 * (width == WIDTH_64);
  uint64_t largest = (bits < 64 ? (1ULL << bits) - 1 : UINT64_MAX) >> to_signed;
  if (bits - to_signed < own_bits - has_sign)
    value = APPLY(decoder, OP_MINIMUM_U32 + has_sign + wide, value, constant(decoder, width, largest));
  if (has_sign && (!to_signed || bits < own_bits))
    value = APPLY(decoder, OP_MAXIMUM_S32 + wide, value, constant(decoder, width, to_signed ? ~largest : 0));
  return value;
}

static Term between_integers(Decoder *decoder, Term value, PtxType from, PtxType to, bool saturates) {
  if (saturates || bits_in(to) > bits_in(from)) value = extended(decoder, value, from);
  if (saturates) value = clamped(decoder, value, is_signed(from), bits_in(to), is_signed(to));
  if (bits_in(to) == 64) return widened(decoder, value, is_signed(from) ? PTX_S32 : PTX_U32);
  return bits_in(from) == 64 ? APPLY(decoder, OP_LOW_HALF, value) : value;
}

static Term as_double(Decoder *decoder, Term value) {
  return width_of(decoder, value) == WIDTH_64 ? value : APPLY(decoder, OP_F64_FROM_F32, value);
}

static Term whole(Decoder *decoder, Term value, Rounding rounding) {
  return rounded(decoder, rounding, APPLY(decoder, sized(decoder, OP_WHOLE_F32, value), value));
}

// From an f32 or an f64.
static Term float_to_integer(Decoder *decoder, Term value, PtxType to, Rounding rounding) {
  if (rounding != ROUND_TO_ZERO) value = whole(decoder, value, rounding);
  bool is_single = width_of(decoder, value) == WIDTH_32;
  if (is_single && to != PTX_U32 && bits_in(to) < 64) {
    value = APPLY(decoder, OP_S32_FROM_F32, value);
    return to == PTX_S32 ? value : between_integers(decoder, value, PTX_S32, to, true);
  }
  Term result = APPLY(decoder, to == PTX_U64 ? OP_U64_FROM_F64 : OP_S64_FROM_F64, as_double(decoder, value));
  if (bits_in(to) == 64) return result;
  // A NaN gives 0 from f32, and only the top bit from f64.
  Term is_number = APPLY(decoder, sized(decoder, OP_ORDERED_F32, value), value, value);
  return choose(decoder, is_number, between_integers(decoder, result, PTX_S64, to, true),
                constant_32(decoder, is_single ? 0 : 1U << (bits_in(to) - 1)));
}

// From an f32 or an f64.
static Term float_to_float(Decoder *decoder, Term value, PtxType to, ConvertForm how) {
  bool is_single = width_of(decoder, value) == WIDTH_32;
  if (how.saturates) value = APPLY(decoder, sized(decoder, OP_SATURATE_F32, value), value);
  if (how.rectifies) value = APPLY(decoder, OP_RECTIFY_F32, value);
  if (to == PTX_F64) return as_double(decoder, value);
  if (to == PTX_F32 && is_single) return float_out(decoder, value, to, how.flushes);
  if (to == PTX_F32)
    return rounded(decoder, how.rounding,
                   APPLY(decoder, how.flushes ? OP_NARROW_FLUSHING : OP_F32_FROM_F64, value));
  if (is_single && bits_in(to) == 16 && how.rounding == ROUND_NEAREST && !how.stays_finite)
    return float_out(decoder, value, to, false);
  if (how.rounding == ROUND_AWAY)
    return to == PTX_TF32 ? APPLY_WITH(decoder, OP_TF32_AWAY, how.stays_finite, value)
                          : refuse(decoder, "of its rounding");
  uint8_t exponent_bits = to == PTX_E4M3 ? 4 : to == PTX_F16 || to == PTX_E5M2 ? 5 : 8;
  Narrowing narrowing = {.exponent_bits = exponent_bits,
                         .fraction_bits = (uint8_t)(to == PTX_TF32 ? 10 : bits_in(to) - 1 - exponent_bits),
                         .rounding = (uint8_t)how.rounding,
                         .traits = (to == PTX_E4M3 ? 0 : HAS_INFINITY) |
                                   (how.stays_finite ? STAYS_FINITE : 0) | (is_single ? 0 : KEEPS_PAYLOAD)};
  value = APPLY_WITH(decoder, OP_NARROW_F64, narrowing.flags, as_double(decoder, value));
  return to == PTX_TF32 ? APPLY_WITH(decoder, OP_SHIFT_LEFT_BY_32, 13, value) : value;
}

static Term integer_to_float(Decoder *decoder, Term value, PtxType from, PtxType to, ConvertForm how) {
  bool is_exact_in_f32 = bits_in(from) <= 16, is_single = to == PTX_F32 || (is_exact_in_f32 && to != PTX_F64);
  Operation operation = (is_single ? OP_F32_FROM_S32 : OP_F64_FROM_S32) +
                        (from == PTX_U64 ? 2 : !is_exact_in_f32 && from != PTX_S32);
  value = is_exact_in_f32 || from == PTX_S32 ? extended(decoder, value, from) : widened(decoder, value, from);
  if (bits_in(from) == 64 && bits_in(to) == 16) value = APPLY(decoder, OP_STICKY_64, value);
  return float_to_float(decoder, rounded(decoder, how.rounding, APPLY(decoder, operation, value)), to, how);
}

static Term convert(Decoder *decoder, Term value, PtxType from, PtxType to, ConvertForm how) {
  if (!is_float(from))
    return is_float(to) ? integer_to_float(decoder, value, from, to, how)
                        : between_integers(decoder, value, from, to, how.saturates);
  // The hardware ignores .ftz on the way to f16, and where it does flush it also loses a NaN's payload.
  value = from == PTX_F16 && to == PTX_F32
              ? APPLY(decoder, OP_CONVERT_F16, value)
              : float_in(decoder, value, from, how.flushes && from == PTX_F32 && to != PTX_F16);
  if (how.flushes && from != PTX_F64 && (to == PTX_F32 || to == PTX_F64))
    value = APPLY(decoder, OP_CANONICAL_F32, value);
  if (!is_float(to)) return float_to_integer(decoder, value, to, how.rounding);
  if (how.to_whole) value = whole(decoder, value, how.rounding), how.rounding = ROUND_NEAREST;
  return float_to_float(decoder, value, to, how);
}

// cvt.pack: two saturated integers go into the low bits, and a third operand moves up above them.
static void decode_pack(Decoder *decoder) {
  static const unsigned sizes[] = {16, 8, 4, 2};
  int choice = take_choice(decoder, "u16 s16 u8 s8 u4 s4 u2 s2");
  if (choice < 0) return (void)refuse(decoder, "of its type");
  unsigned bits = sizes[choice / 2];
  take(decoder, "sat"), take(decoder, "s32");
  Term result = take(decoder, "b32") ? source(decoder, 3, PTX_B32) : constant_32(decoder, 0);
  for (size_t i = 1; i <= 2; i++) {
    Term part = APPLY_WITH(decoder, OP_EXTEND_ZERO, 32 - bits,
                           clamped(decoder, source(decoder, i, PTX_S32), true, bits, choice % 2));
    result = APPLY(decoder, OP_OR_32, APPLY_WITH(decoder, OP_SHIFT_LEFT_BY_32, bits, result), part);
  }
  assign(decoder, result);
}

void decode_convert(Decoder *decoder, int variant) {
  (void)variant;
  if (take(decoder, "pack")) return decode_pack(decoder);
  if (decode_microscaling(decoder)) return;
  int whole_rounding = take_choice(decoder, "rni rzi rmi rpi");
  ConvertForm how = {whole_rounding < 0 ? take_rounding(decoder) : (Rounding)whole_rounding,
                     whole_rounding >= 0,
                     take(decoder, "ftz"),
                     take(decoder, "sat"),
                     take(decoder, "relu"),
                     take(decoder, "satfinite")};
  PtxType to = take_type(decoder), from = take_type(decoder);
  if (!is_packed(to))
    return assign_extended(decoder, operand(decoder, 0),
                           convert(decoder, source(decoder, 1, from), from, to, how), to);
  Term parts[2];
  for (int part = 0; part < 2; part++) {
    Term value = is_packed(from) ? unpacked(decoder, source(decoder, 1, from), from, part)
                                 : source(decoder, 2 - (size_t)part, from);
    parts[part] = convert(decoder, value, ptx_types[from].part, ptx_types[to].part, how);
  }
  assign_extended(decoder, operand(decoder, 0), packed(decoder, parts[0], parts[1], to), to);
}
