// What one lane of an operation computes, where that takes more than an expression. The hot ones have no
// branches, so that their loops vectorise.
#pragma once

#include "engine/emulator/vector/vector.h"

#include <float.h>
#include <math.h>

typedef uint32_t u32;
typedef int32_t s32;
typedef uint64_t u64;
typedef int64_t s64;
typedef float f32;
typedef double f64;

#define LANE static inline __attribute__((always_inline))
#define SIGN_32 0x80000000U

#define REINTERPRET(to, from, value)                                                                         \
  (((union {                                                                                                 \
     from a;                                                                                                 \
     to b;                                                                                                   \
   }){value})                                                                                                \
       .b)
LANE u32 f32_bits(f32 value) { return REINTERPRET(u32, f32, value); }
LANE f32 f32_of(u32 bits) { return REINTERPRET(f32, u32, bits); }

// A quotient of 32-bit integers is never so near a whole number that a double cannot tell.
LANE u32 divide_u32(u32 a, u32 b) { return (u32)((f64)a / (b ? b : 1)); }

LANE u32 divide_s32(s32 a, s32 b) {
  f64 quotient = (f64)a / (b ? b : 1);
  return (u32)(s32)(quotient < 0x1p31 ? quotient : -0x1p31);
}

LANE s32 saturate_s32(s64 value) {
  return (s32)(value > INT32_MAX ? INT32_MAX : value < INT32_MIN ? INT32_MIN : value);
}

LANE u32 logic_table(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
#pragma GCC unroll 8
  for (u32 row = 0; row < 8; row++)
    result |= -(table >> row & 1) & (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

// Each of the selector's four low digits picks a byte, or with 8 added, that byte's sign.
LANE u32 permute_bytes(u32 a, u32 b, u32 selector) {
  u32 result = 0;
#pragma GCC unroll 4
  for (u32 at = 0; at < 4; at++) {
    u32 digit = selector >> 4 * at, byte = (digit & 4 ? b : a) >> 8 * (digit & 3);
    result |= ((digit & 8 ? -(byte >> 7 & 1) : byte) & 0xff) << 8 * at;
  }
  return result;
}

LANE u32 count_ones(u64 a) { return (u32)__builtin_popcountll(a); }

LANE u64 reverse_bits(u64 a) {
  a = (a & 0x5555555555555555) << 1 | (a >> 1 & 0x5555555555555555);
  a = (a & 0x3333333333333333) << 2 | (a >> 2 & 0x3333333333333333);
  return __builtin_bswap64((a & 0x0f0f0f0f0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f0f0f0f0f));
}

LANE u32 find_nth_one(u32 mask, u32 base, s32 offset) {
  if (!offset) return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
  s32 step = offset > 0 ? 1 : -1;
  for (u32 at = base; at < 32; at += (u32)step)
    if (mask >> at & 1 && !(offset -= step)) return at;
  return UINT32_MAX;
}

LANE u32 extract_u32(u32 a, u32 first, u32 length) {
  return (first < 32 ? a >> first % 32 : 0) & (length < 32 ? (1U << length % 32) - 1 : UINT32_MAX);
}

LANE u64 low_ones(u32 count) { return count < 64 ? (1ULL << count) - 1 : UINT64_MAX; }
LANE u64 extract_u64(u64 a, u32 first, u32 length) { return first < 64 ? a >> first & low_ones(length) : 0; }

LANE s64 extract_s64(s64 a, u32 first, u32 length) {
  u32 spare = length < 64 ? 64 - length : 0;
  return length ? (s64)((u64)(a >> (first < 63 ? first : 63)) << spare) >> spare : 0;
}

LANE u64 insert_64(u64 field, u64 into, u32 first, u32 length) {
  return first < 64 ? (into & ~(low_ones(length) << first)) | (field & low_ones(length)) << first : into;
}

// The parts of `a` have `bits` each, and those of `b` are bytes.
LANE u32 dot_product(u32 a, u32 b, u32 bits, u32 signs) {
  u32 sum = 0, a_sign = (signs & 1) << (bits - 1), b_sign = (signs >> 1) << 7;
  const u32 parts = 32 / bits;
#pragma GCC unroll 4
  for (u32 at = 0; at < parts; at++)
    sum += (((a >> at * bits & ((1U << bits) - 1)) ^ a_sign) - a_sign) *
           (((b >> at * 8 & 0xff) ^ b_sign) - b_sign);
  return sum;
}

// Single-precision instructions give one NaN, whatever went in.
LANE f32 canonical(f32 value) { return value == value ? value : f32_of(INT32_MAX); }

// Double-precision ones pass on the NaN of the first of these operands that has one. Processors choose
// otherwise.
LANE f64 with_nan_of(f64 result, f64 first, f64 second, f64 third) {
  u64 nan = first != first     ? bits_of(first)
            : second != second ? bits_of(second)
            : third != third   ? bits_of(third)
                               : 0xfffULL << 52;
  return result == result ? result : double_of(nan | 1ULL << 51);
}

LANE f64 fma_f64(f64 a, f64 b, f64 c) { return with_nan_of(fma(a, b, c), b, c, a); }

LANE f32 flush(f32 value) {
  return f32_of(f32_bits(value) & (fabsf(value) < FLT_MIN ? SIGN_32 : UINT32_MAX));
}

// A result is flushed if it would round to a subnormal with a wider exponent, which `twice` the result has
// room for.
LANE f32 flush_result(f32 result, f32 twice) {
  bool is_tiny = (fabsf(result) <= FLT_MIN) & (fabsf(twice) < 2 * FLT_MIN);
  return f32_of(f32_bits(result) & (is_tiny ? SIGN_32 : UINT32_MAX));
}

// All that the approximate f64 instructions read and write.
LANE u64 upper_word(u64 bits) {
  f64 value = double_of(bits >> 32 << 32);
  u64 kept = fabs(value) < DBL_MIN ? 1ULL << 63 : UINT64_MAX;
  return value == value ? bits_of(value) & kept : (u64)INT32_MAX << 32;
}

// A negative zero is the smaller one, and a NaN loses to a number.
LANE f32 extreme_f32(f32 a, f32 b, bool is_maximum, u32 nan_wins) {
  f32 tie = f32_of(is_maximum ? f32_bits(a) & f32_bits(b) : f32_bits(a) | f32_bits(b));
  f32 result = a == b ? tie : (is_maximum ? a > b : a < b) ? a : b;
  return canonical(
      f32_of(f32_bits(b != b ? a : result) | (((a != a) | (b != b)) & nan_wins ? INT32_MAX : 0)));
}

LANE f64 extreme_f64(f64 a, f64 b, bool is_maximum) {
  f64 tie = double_of(is_maximum ? bits_of(a) & bits_of(b) : bits_of(a) | bits_of(b));
  return with_nan_of(b != b ? a : a == b ? tie : (is_maximum ? a > b : a < b) ? a : b, b, b, b);
}

// Clears the bits of `cut`, and sets the next one if any was set. What is rounded to odd can be rounded
// again.
LANE u64 rounded_to_odd(u64 bits, u64 cut) { return (bits | ((bits & cut) + cut)) & ~cut; }

// For f16 and bf16 operands. The 14 bits that are kept fit an f32 even where bf16 is subnormal.
LANE f32 fma_to_odd(f32 a, f32 b, f32 c) {
  f64 product = (f64)a * b, sum = product + c, part = sum - product;
  f64 error = (product - (sum - part)) + (c - part);
  u64 step = (bits_of(error) ^ bits_of(sum)) >> 63 ? -1ULL : 1;
  return (f32)double_of(rounded_to_odd(bits_of(sum) + (fabs(error) > 0 ? step : 0), (1ULL << 39) - 1));
}

// Within 2 units in the last place, as the hardware's is.
LANE f32 exp2_approximate(f32 x) {
  static const f32 ROUNDER = 0x1.8p23F, LN2 = 0.693147181F;
  f32 clamped = x > 130 ? 130 : x > -160 ? x : -160, shifted = clamped + ROUNDER;
  f32 y = (clamped - (shifted - ROUNDER)) * LN2, series = 1;
#pragma GCC unroll 7
  for (int term = 7; term > 0; term--) series = 1 + series * (y * (1.0F / (f32)term));
  s32 exponent = (s32)(f32_bits(shifted) - f32_bits(ROUNDER)), half = exponent >> 1;
  f32 result = series * f32_of((u32)(half + 127) << 23) * f32_of((u32)(exponent - half + 127) << 23);
  return x == x ? result : f32_of(INT32_MAX);
}

LANE f32 log2_approximate(f32 x) {
  const u32 bits = f32_bits(x < FLT_MIN ? x * 0x1p24F : x);
  const s32 exponent = (s32)(bits - f32_bits((f32)M_SQRT1_2)) >> 23;
  // The logarithm of what is left, which is near 1, is twice the inverse tanh of this.
  f32 rest = f32_of(bits - ((u32)exponent << 23)), ratio = (rest - 1) / (rest + 1), series = 0;
#pragma GCC unroll 5
  for (int term = 9; term > 0; term -= 2) series = (f32)(2 * M_LOG2E / term) + series * (ratio * ratio);
  f32 result = (f32)(exponent - (x < FLT_MIN ? 24 : 0)) + ratio * series;
  return x > 0 ? (x < INFINITY ? result : x) : x == 0 ? -INFINITY : f32_of(INT32_MAX);
}

// The angle becomes turns in single precision, as on the hardware, so large angles lose as much as there.
LANE f32 sine_approximate(f32 x, bool is_cosine) {
  f32 turns = fabsf(x) * (f32)(M_1_PI / 2), part = turns - nearbyintf(turns), size = fabsf(part);
  f32 angle = (is_cosine ? 0.25F - size : size > 0.25F ? 0.5F - size : size) * (f32)(2 * M_PI), series = 1;
#pragma GCC unroll 6
  for (int term = 12; term > 0; term -= 2)
    series = 1 - series * (angle * angle * (1.0F / (f32)(term * (term + 1))));
  f32 result = angle * series > 1 ? 1 : angle * series;
  return canonical(f32_of(f32_bits(result) ^ (is_cosine ? 0 : (f32_bits(x) ^ f32_bits(part)) & SIGN_32)));
}

LANE f32 tanh_approximate(f32 x) {
  f32 size = fabsf(x), square = x * x, large = 1 - 2 / (exp2_approximate(size * (f32)(2 * M_LOG2E)) + 1);
  f32 small = size * (1 - square * (1.0F / 3 - square * (2.0F / 15 - square * (17.0F / 315))));
  return canonical(copysignf(size < 0.25F ? small : large, x));
}

// A NaN keeps its sign and payload.
LANE f32 from_half(u32 half) {
  u32 magnitude = half & 0x7fff,
      normal = (magnitude << 13) + (magnitude < 0x7c00 ? (127 - 15) << 23 : (255 - 31) << 23);
  return f32_of((magnitude < 0x400 ? f32_bits((f32)(s32)magnitude * 0x1p-24F) : normal) | (half & 0x8000)
                                                                                              << 16);
}

LANE u32 to_half(f32 value) {
  u32 bits = f32_bits(value), magnitude = bits & INT32_MAX;
  // Adding a half leaves multiples of 2^-24, the subnormals' step, in the last bits.
  u32 subnormal = f32_bits(fabsf(value) + 0.5F) - f32_bits(0.5F);
  u32 normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  u32 code = magnitude < f32_bits(0x1p-14F) ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
  return value == value ? code | (bits >> 16 & 0x8000) : 0x7fff;
}

LANE u32 to_bfloat(u32 bits) {
  return (bits & INT32_MAX) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Any narrow format under any rounding. Only the value's upper word is looked at, rounded to odd.
LANE u32 narrow(u64 value, u32 flags) {
  const Narrowing how = {flags};
  const u32 fraction_bits = how.fraction_bits, sign = 1U << (how.exponent_bits + fraction_bits);
  const u32 largest = sign - 1 - (1U << (how.traits & HAS_INFINITY ? fraction_bits : 0)),
            least = 1025 - (1U << (how.exponent_bits - 1));
  const u32 word = (u32)(rounded_to_odd(value, UINT32_MAX) >> 32), is_negative = word >> 31,
            field = word << 1 >> 21;
  const u32 exponent = field > least ? field : least, digits = (word & 0xfffff) | (field ? 1U << 20 : 0);
  const u32 spare = 20 - fraction_bits + exponent - field, cut = spare < 30 ? spare : 30;
  const u32 is_nearest = how.rounding == ROUND_NEAREST,
            is_outward = how.rounding == (is_negative ? ROUND_DOWN : ROUND_UP);
  u32 nudge = ((is_nearest << cut >> 1) - is_nearest + (digits >> cut & is_nearest)) |
              ((is_outward << cut) - is_outward);
  u32 code = ((exponent - least) << fraction_bits) + ((digits + nudge) >> cut);
  u32 limit = largest + ((is_nearest | is_outward | (field + 1) >> 11) & !(how.traits & STAYS_FINITE));
  u32 keeps = how.traits & KEEPS_PAYLOAD ? UINT32_MAX : 0;
  u32 nan = ((largest + 1) | (digits | 1U << 19) >> (20 - fraction_bits) | (-is_negative & sign)) & keeps;
  nan |= (sign - 1) & ~keeps;
  return word << 1 > 0xffe00000 ? nan : (code < limit ? code : limit) | (-is_negative & sign);
}

// cvt.rna is done on the bits, which shows in what it makes of a NaN.
LANE u32 to_tf32_away(u32 bits, u32 stays_finite) {
  const u32 infinity = 0x7f800000, step = 1 << 13;
  bits = (bits + ((bits & infinity) == infinity ? 0 : step / 2)) & -step;
  return bits - (stays_finite & ((bits & infinity) == infinity) ? step : 0);
}

// Compilers convert an unsigned 64-bit integer in steps that give -0 for 0 when rounding down.
LANE f32 u64_to_f32(u64 a) { return fabsf((f32)a); }
LANE f64 u64_to_f64(u64 a) { return fabs((f64)a); }
