// cvt for the microscaling formats: pairs of FP4 or FP6 values, and of their scales, which are powers of two.
#include "engine/emulator/decode/instructions.h"
#include "engine/emulator/vector/arithmetic.h"

#include <sys/param.h>

typedef union {
  uint32_t flags;
  struct {
    uint8_t exponent_bits, fraction_bits; // A scale has no fraction, and no sign.
    bool rounds_up, stays_finite;
  };
} TinyFormat;

enum { SCALE_BIAS = 127, SCALE_NAN = 0xff };

static f32 magnitude_of(TinyFormat format, u32 code) {
  int exponent = (int)(code >> format.fraction_bits), bias = (1 << (format.exponent_bits - 1)) - 1;
  u32 fraction = (code & ((1U << format.fraction_bits) - 1)) | (u32)(exponent > 0) << format.fraction_bits;
  return ldexpf((f32)fraction, MAX(exponent, 1) - bias - format.fraction_bits);
}

static f32 value_of_code(TinyFormat format, u32 code) {
  if (!format.fraction_bits) return code == SCALE_NAN ? NAN : ldexpf(1, (int)code - SCALE_BIAS);
  u32 sign = 1U << (format.exponent_bits + format.fraction_bits);
  return copysignf(magnitude_of(format, code & (sign - 1)), code & sign ? -1 : 1);
}

static u32 scale_code(TinyFormat format, f32 value) {
  if (value != value) return SCALE_NAN;
  u32 code = f32_bits(fabsf(value)) >> 23;
  code += format.rounds_up && code < SCALE_NAN && fabsf(value) > value_of_code(format, code);
  return format.stays_finite ? MIN(code, SCALE_NAN - 1) : code;
}

// To nearest, ties to even. With no code for it, a NaN becomes the largest number.
static u32 code_of_value(TinyFormat format, f32 value) {
  if (!format.fraction_bits) return scale_code(format, value);
  u32 sign = 1U << (format.exponent_bits + format.fraction_bits), code = 0;
  if (value != value) return sign - 1;
  for (u32 step = sign / 2; step; step /= 2) {
    u32 above = code + step;
    f32 halfway = (magnitude_of(format, above - 1) + magnitude_of(format, above)) / 2;
    if (fabsf(value) > halfway || (fabsf(value) == halfway && above % 2 == 0)) code = above;
  }
  return signbit(value) ? code | sign : code;
}

static void run_widen(const Op *op, Warp *warp) {
  FOR_LANES (lane, warp->active)
    ((f32 *)output(op, warp, 0))[lane] =
        value_of_code((TinyFormat){op->flags}, (uint8_t)input_lane(op, warp, 0, lane));
}

static void run_narrow(const Op *op, Warp *warp) {
  FOR_LANES (lane, warp->active)
    ((u32 *)output(op, warp, 0))[lane] =
        code_of_value((TinyFormat){op->flags}, f32_of((u32)input_lane(op, warp, 0, lane)));
}

static Term converted(Decoder *decoder, Handler *run, TinyFormat format, Term value) {
  Term result = temporary(decoder, WIDTH_32);
  Op *op = emit(decoder, run, FLOW_VALUE, TERMS(result), TERMS(value));
  op->flags = format.flags, op->site->cost = 128;
  return result;
}

bool decode_microscaling(Decoder *decoder) {
  static const TinyFormat formats[] = {
      {.exponent_bits = 2, 1}, {.exponent_bits = 2, 3}, {.exponent_bits = 3, 2}, {.exponent_bits = 8, 0}};
  bool widens = decoder->modifier_count && decoder->modifiers[decoder->modifier_count - 1].start;
  int choice = take_choice(decoder, "e2m1x2 e2m3x2 e3m2x2 ue8m0x2");
  if (choice < 0) return false;
  widens &= !decoder->modifiers[decoder->modifier_count - 1].start; // The source's type comes last.
  TinyFormat format = formats[choice];
  format.rounds_up = take_rounding(decoder) == ROUND_UP, format.stays_finite = take(decoder, "satfinite");
  bool rectifies = take(decoder, "relu");
  PtxType other = take_type(decoder), part_type = ptx_types[other].part;
  if (bits_in(other) != 32 || !is_float(other) || (widens && !is_packed(other)))
    return refuse(decoder, "of its type"), true;
  uint32_t code_bits = choice ? 8 : 4;
  Term parts[2];
  for (uint32_t part = 0; part < 2; part++) {
    Term value = widens ? converted(decoder, run_widen, format,
                                    APPLY_WITH(decoder, OP_SHIFT_RIGHT_BY_32, part * code_bits,
                                               source(decoder, 1, PTX_B16)))
                 : is_packed(other)
                     ? float_in(decoder, unpacked(decoder, source(decoder, 1, other), other, (int)part),
                                part_type, false)
                     : source(decoder, 2 - part, other);
    if (rectifies) value = APPLY(decoder, OP_RECTIFY_F32, value);
    parts[part] =
        widens ? float_out(decoder, value, part_type, false) : converted(decoder, run_narrow, format, value);
  }
  assign(decoder, widens ? packed(decoder, parts[0], parts[1], other)
                         : APPLY(decoder, OP_OR_32, parts[0],
                                 APPLY_WITH(decoder, OP_SHIFT_LEFT_BY_32, code_bits, parts[1])));
  return true;
}
