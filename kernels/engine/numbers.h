// Number formats and the rule for a right answer. This is both C and CUDA C++, so that the host and the
// device cannot disagree.
#pragma once

#ifdef __CUDACC_RTC__
#define ANYWHERE static __device__ __forceinline__
#else
#include <math.h>
#include <stdbool.h>
#define ANYWHERE static inline __attribute__((always_inline))
#endif

typedef unsigned long long Bits;

typedef enum {
  FORMAT_BOOL,
  FORMAT_U8,
  FORMAT_U16,
  FORMAT_U32,
  FORMAT_U64,
  FORMAT_I8,
  FORMAT_I16,
  FORMAT_I32,
  FORMAT_I64,
  FORMAT_E4M3,
  FORMAT_E5M2,
  FORMAT_F16,
  FORMAT_BF16,
  FORMAT_F32,
  FORMAT_F64,
} Format;

// One number inside a buffer's element.
typedef struct {
  Format format;
  unsigned offset;
} Lane;

// A wanted value is a double's bits or a widened integer. This one, a signalling NaN, says "anything".
#define UNCHECKED_HALF 0x7ff4deadu
#define UNCHECKED 0x7ff4dead7ff4deadull

ANYWHERE bool format_is_float(Format format) { return format >= FORMAT_E4M3; }
ANYWHERE bool format_is_signed(Format format) { return format >= FORMAT_I8; }

ANYWHERE unsigned format_bytes(Format format) {
  switch (format) {
  case FORMAT_U16:
  case FORMAT_I16:
  case FORMAT_F16:
  case FORMAT_BF16: return 2;
  case FORMAT_U32:
  case FORMAT_I32:
  case FORMAT_F32: return 4;
  case FORMAT_U64:
  case FORMAT_I64:
  case FORMAT_F64: return 8;
  default: return 1;
  }
}

typedef union {
  Bits bits;
  double f64;
  float f32;
} Pun;

ANYWHERE double double_of(Bits bits) {
  Pun pun = {bits};
  return pun.f64;
}

ANYWHERE Bits bits_of(double value) {
  Pun pun;
  pun.f64 = value;
  return pun.bits;
}

ANYWHERE double power_of_two(int exponent) { return double_of((Bits)(exponent + 1023) << 52); }
ANYWHERE bool is_finite(double value) { return (bits_of(value) >> 52 & 0x7ff) != 0x7ff; }

ANYWHERE Bits load_aligned_bits(const void *at, Format format) {
  switch (format_bytes(format)) {
  case 1: return *(const unsigned char *)at;
  case 2: return *(const unsigned short *)at;
  case 4: return *(const unsigned *)at;
  default: return *(const Bits *)at;
  }
}

ANYWHERE Bits load_bits(const unsigned char *at, Format format) {
#ifdef __CUDACC_RTC__
  if (((Bits)at & (format_bytes(format) - 1)) == 0) return load_aligned_bits(at, format);
  Bits bits = 0;
  for (unsigned i = 0; i < format_bytes(format); i++) bits |= (Bits)at[i] << 8 * i;
#else
  Bits bits = 0;
  __builtin_memcpy(&bits, at, format_bytes(format));
#endif
  return bits;
}

ANYWHERE void store_bits(unsigned char *at, Format format, Bits bits) {
  for (unsigned i = 0; i < format_bytes(format); i++) at[i] = (unsigned char)(bits >> 8 * i);
}

// Wraps to the format's width, and extends the sign.
ANYWHERE Bits integer_wrap(Format format, Bits bits) {
  unsigned spare = 64 - 8 * format_bytes(format);
  return format_is_signed(format) ? (Bits)((long long)(bits << spare) >> spare) : bits << spare >> spare;
}

// The formats narrower than float.
typedef struct {
  int fraction_bits, bias;
  unsigned sign, largest; // The sign's bit, and the code of the largest finite value.
} SmallFloat;

ANYWHERE SmallFloat small_float(Format format) {
  SmallFloat e4m3 = {3, 7, 0x80, 0x7e}, e5m2 = {2, 15, 0x80, 0x7b};
  SmallFloat f16 = {10, 15, 0x8000, 0x7bff}, bf16 = {7, 127, 0x8000, 0x7f7f};
  return format == FORMAT_E4M3 ? e4m3 : format == FORMAT_E5M2 ? e5m2 : format == FORMAT_F16 ? f16 : bf16;
}

ANYWHERE double float_decode(Format format, Bits bits) {
  Pun pun = {format == FORMAT_BF16 ? bits << 16 : bits};
  if (format == FORMAT_F64) return pun.f64;
  if (format == FORMAT_F32 || format == FORMAT_BF16) return pun.f32;
#ifdef __CUDACC_RTC__
  if (format == FORMAT_F16) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)bits));
    return value;
  }
#endif
  SmallFloat shape = small_float(format);
  unsigned code = (unsigned)bits & (shape.sign - 1), one = 1u << shape.fraction_bits;
  int field = (int)(code >> shape.fraction_bits);
  double magnitude = ((code & (one - 1)) + (field ? one : 0)) *
                     power_of_two((field ? field : 1) - shape.bias - shape.fraction_bits);
  if (code > shape.largest)
    magnitude =
        double_of(code == shape.largest + 1 && format != FORMAT_E4M3 ? 0x7ffull << 52 : 0xfffull << 51);
  return bits & shape.sign ? -magnitude : magnitude;
}

// Rounds to nearest, ties to even. FP8 saturates, as CUDA's own conversions do.
ANYWHERE Bits float_encode(Format format, double value) {
  if (format == FORMAT_F64) return bits_of(value);
  if (format == FORMAT_F32) {
    Pun pun = {0};
    pun.f32 = (float)value;
    return pun.bits & 0xffffffff;
  }
  SmallFloat shape = small_float(format);
  if (value != value) return shape.sign - 1;
  int exponent = (int)(bits_of(value) >> 52 & 0x7ff) - 1023;
  if (exponent < 1 - shape.bias) exponent = 1 - shape.bias;
  unsigned code = shape.sign;
  if (exponent <= shape.bias + 1)
    code = ((unsigned)(exponent + shape.bias - 1) << shape.fraction_bits) +
           (unsigned)rint(fabs(value) * power_of_two(shape.fraction_bits - exponent));
  if (code > shape.largest) code = shape.largest + (format_bytes(format) > 1);
  return code | (bits_of(value) >> 63 ? shape.sign : 0);
}

ANYWHERE double float_round(Format format, double value) {
  return float_decode(format, float_encode(format, value));
}

// From a number's stored bits to the form that wanted values have.
ANYWHERE Bits widen(Format format, Bits bits) {
  return format_is_float(format) ? bits_of(float_decode(format, bits)) : integer_wrap(format, bits);
}

// Allows an error of relative * |want| + absolute.
typedef struct {
  bool is_custom; // Otherwise each format has its default, and `scale` applies.
  double relative, absolute, scale;
} Tolerance;

ANYWHERE double default_tolerance(Format format) {
  switch (format) {
  case FORMAT_F64: return 1e-10;
  case FORMAT_F32: return 1e-4;
  case FORMAT_F16: return 4e-3;
  case FORMAT_BF16: return 2e-2;
  case FORMAT_E4M3: return 0.25;
  case FORMAT_E5M2: return 0.5;
  default: return 0;
  }
}

typedef struct {
  bool right;
  double error; // Absolute; not finite if a NaN or a lone infinity is involved.
} Judgement;

// Both values are widened.
ANYWHERE Judgement judge(Format format, Bits got_bits, Bits want_bits, Tolerance tolerance) {
  double got = double_of(got_bits), want = double_of(want_bits);
  Judgement result = {false, got == want ? 0 : fabs(got - want)};
  if (!format_is_float(format)) {
    bool is_signed = format_is_signed(format);
    bool above = is_signed ? (long long)got_bits > (long long)want_bits : got_bits > want_bits;
    result.error = (double)(above ? got_bits - want_bits : want_bits - got_bits);
    want = is_signed ? (double)(long long)want_bits : (double)want_bits;
  }
  if (!is_finite(result.error)) return result;
  double allowed = tolerance.is_custom ? tolerance.relative * fabs(want) + tolerance.absolute
                                       : default_tolerance(format) * (fabs(want) + tolerance.scale);
  // No kernel can do better than the nearest value that the format has.
  result.right = result.error == 0 || result.error <= allowed ||
                 (format_is_float(format) && got == float_round(format, want));
  return result;
}
