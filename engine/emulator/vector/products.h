// The tensor cores' step, D = A B + C on a tile of 16 rows and 8 columns, bit for bit as an H100 does it.
//
// The outputs are the four rows of D. The inputs are those of C, then A's registers and B's, all in the order
// of mma.sync. Lane 4g + t has row g (and g + 8) of A, C and D, and column g of B.
#pragma once

#include "engine/emulator/vector/rows.h"

enum { TILE_ROWS = 16, TILE_COLUMNS = 8, TILE_SUMS = 4, QUAD = 4 };
enum { MOST_DEPTH = 16 }; // Of the registers that a row of A is spread over, and of the floats in it.

// Unrolled, it would no longer be seen as one vector.
#define EACH_ROW(row) _Pragma("GCC unroll 1") for (size_t row = 0; row < TILE_ROWS; row++)
#define EACH_COLUMN(column) for (size_t column = 0; column < TILE_COLUMNS; column++)

// The matrices are transposed, so that the loops run down a column.
#define TILE(Tile, type)                                                                                     \
  typedef struct {                                                                                           \
    _Alignas(ROW_ALIGNMENT) type a[MOST_DEPTH][TILE_ROWS], b[MOST_DEPTH][TILE_COLUMNS];                      \
    _Alignas(ROW_ALIGNMENT) type sums[TILE_COLUMNS][TILE_ROWS];                                              \
  } Tile;                                                                                                    \
  LANE void read_tile_##type(const Op *op, const Warp *warp, size_t depth, Tile *tile) {                     \
    for (size_t i = 0; i < TILE_SUMS; i++)                                                                   \
      deal_##type(input(op, warp, i), &tile->sums[i % 2][i / 2 * 8], 2 * TILE_ROWS);                         \
    for (size_t i = 0; i < depth / QUAD; i++) {                                                              \
      deal_##type(input(op, warp, TILE_SUMS + 2 * i), &tile->a[QUAD * i][0], TILE_ROWS);                     \
      deal_##type(input(op, warp, TILE_SUMS + 2 * i + 1), &tile->a[QUAD * i][8], TILE_ROWS);                 \
      deal_##type(input(op, warp, TILE_SUMS + 2 * depth / QUAD + i), tile->b[QUAD * i], TILE_COLUMNS);       \
    }                                                                                                        \
  }                                                                                                          \
  LANE void write_tile_##type(const Op *op, const Warp *warp, const Tile *tile) {                            \
    for (size_t i = 0; i < TILE_SUMS; i++) {                                                                 \
      type *restrict lanes = output(op, warp, i);                                                            \
      for (size_t g = 0; g < 8; g++)                                                                         \
        for (size_t t = 0; t < QUAD; t++) lanes[QUAD * g + t] = tile->sums[2 * t + i % 2][i / 2 * 8 + g];    \
    }                                                                                                        \
  }

// Deals a register's lanes into four lines of eight, `stride` apart.
#define DEAL(type)                                                                                           \
  LANE void deal_##type(const type *restrict lanes, type *restrict lines, size_t stride) {                   \
    for (size_t g = 0; g < 8; g++)                                                                           \
      for (size_t t = 0; t < QUAD; t++) lines[t * stride + g] = lanes[QUAD * g + t];                         \
  }

DEAL(u32)
DEAL(f64)
TILE(WordTile, u32)
TILE(DoubleTile, f64)

LANE size_t tile_depth(const Op *op) { return (size_t)(op->inputs - TILE_SUMS) / 3 * QUAD; }

// ---- Floats
//
// Products are exact. They and C are cut, towards zero, 25 bits below the largest exponent among them, where
// a product's exponent is the sum of its factors'. The exact sum of those is then cut to f32, or rounded to
// f16.

enum { KEPT_BITS = 25, NO_EXPONENT = -1000, LEAST_F32_EXPONENT = -133, LEAST_F16_EXPONENT = -21 };

typedef struct {
  _Alignas(ROW_ALIGNMENT) f32 significands[MOST_DEPTH * TILE_ROWS]; // Below 2 in magnitude; 0 if not finite.
  s32 exponents[MOST_DEPTH * TILE_ROWS];                            // NO_EXPONENT for a zero.
  f32 rough[MOST_DEPTH * TILE_ROWS];                                // The significand, an infinity or a NaN.
} Parts;

// Takes apart the floats at the top of each word, once it is shifted left. False if all are finite.
LANE bool take_apart(Parts *parts, size_t first, const u32 *words, size_t count, u32 shift, bool is_half,
                     u32 kept) {
  const u32 exponent_bits = is_half ? 5 : 8, top = (1U << exponent_bits) - 1;
  u32 any_special = 0;
  for (size_t i = 0; i < count; i++) {
    u32 bits = words[i] << shift & kept, field = bits << 1 >> (32 - exponent_bits);
    u32 digits = bits << (1 + exponent_bits) >> 9 | (field ? 1U << 23 : 0), sign = bits & SIGN_32;
    f32 significand = f32_of(f32_bits((f32)(s32)digits * 0x1p-23F) | sign);
    u32 is_special = -(u32)(field == top);
    parts->significands[first + i] = f32_of(f32_bits(significand) & ~is_special);
    parts->exponents[first + i] = digits ? (s32)(field ? field : 1) - (s32)(top / 2) : NO_EXPONENT;
    parts->rough[first + i] = f32_of(f32_bits(significand) | (is_special & 0x7f800000));
    any_special |= is_special;
  }
  return any_special;
}

// `count` words of 16-bit pairs give all their low halves and then all their high ones.
LANE bool take_factors_apart(Parts *parts, const u32 *words, size_t count, PtxType type) {
  if (type == PTX_TF32) return take_apart(parts, 0, words, count, 0, false, UINT32_MAX << 13);
  bool in_low = take_apart(parts, 0, words, count, 16, type == PTX_F16, UINT32_MAX);
  return take_apart(parts, count, words, count, 0, type == PTX_F16, UINT32_MAX << 16) || in_low;
}

// In units of 2^-KEPT_BITS, of a significand that is `below` places under the largest exponent.
LANE s32 aligned_term(f32 significand, s32 below) {
  s32 field = 127 + KEPT_BITS - below;
  return (s32)(significand * f32_of((u32)(field > 0 ? field : 0) << 23));
}

// A zero is positive, even one that a negative sum was rounded to.
LANE u32 finished_sum(f64 units, s32 exponent, bool is_half) {
  f64 size = fabs(units) * double_of((u64)(exponent - KEPT_BITS + 1023) << 52);
  f32 nearest = (f32)size;
  u32 is_above = (u32)(bits_of(size - nearest) >> 63), is_finite = (u32)(bits_of(size - 0x1p128) >> 63);
  u32 sign = (u32)(bits_of(units) >> 32) & SIGN_32;
  u32 magnitude = is_half ? to_half((f32)double_of(rounded_to_odd(bits_of(size), (1 << 29) - 1)))
                          : f32_bits(nearest) - (is_above & is_finite);
  return magnitude ? magnitude | sign >> (is_half ? 16 : 0) : 0;
}

static void add_specials(WordTile *tile, const Parts *a, const Parts *b, const Parts *c, size_t terms,
                         bool to_half_sums) {
  EACH_COLUMN(n) EACH_ROW(m) {
    f32 sum = c->rough[n * TILE_ROWS + m];
    for (size_t k = 0; k < terms; k++) sum += a->rough[k * TILE_ROWS + m] * b->rough[k * TILE_COLUMNS + n];
    if (!isfinite(sum)) tile->sums[n][m] = to_half_sums ? to_half(sum) : f32_bits(canonical(sum));
  }
}

LANE void multiply_float_tile(const Op *op, Warp *warp, PtxType type, bool has_half_sums) {
  enum { SUM_COUNT = TILE_ROWS * TILE_COLUMNS };
  const size_t depth = tile_depth(op), terms = type == PTX_TF32 ? depth : 2 * depth;
  WordTile tile;
  Parts a, b, c;

  read_tile_u32(op, warp, depth, &tile);
  bool has_specials = take_factors_apart(&a, (const u32 *)tile.a, depth * TILE_ROWS, type);
  has_specials |= take_factors_apart(&b, (const u32 *)tile.b, depth * TILE_COLUMNS, type);
  has_specials |=
      take_apart(&c, 0, (const u32 *)tile.sums, SUM_COUNT, has_half_sums ? 16 : 0, has_half_sums, UINT32_MAX);

  const s32 least = has_half_sums ? LEAST_F16_EXPONENT : LEAST_F32_EXPONENT;
  EACH_COLUMN(n) {
    const s32 *c_exponents = &c.exponents[n * TILE_ROWS];
    _Alignas(ROW_ALIGNMENT) s32 tops[TILE_ROWS], totals[TILE_ROWS] = {0};
    EACH_ROW(m) tops[m] = c_exponents[m] > least ? c_exponents[m] : least;
    for (size_t k = 0; k < terms; k++) EACH_ROW(m) {
        s32 exponent = a.exponents[k * TILE_ROWS + m] + b.exponents[k * TILE_COLUMNS + n];
        tops[m] = exponent > tops[m] ? exponent : tops[m];
      }
    // Sixteen products of less than 4 each just fit.
    for (size_t k = 0; k < terms; k++) EACH_ROW(m) {
        size_t in_a = k * TILE_ROWS + m, in_b = k * TILE_COLUMNS + n;
        totals[m] += aligned_term(a.significands[in_a] * b.significands[in_b],
                                  tops[m] - a.exponents[in_a] - b.exponents[in_b]);
      }
    EACH_ROW(m) {
      s32 from_c = aligned_term(c.significands[n * TILE_ROWS + m], tops[m] - c_exponents[m]);
      tile.sums[n][m] = finished_sum((f64)totals[m] + from_c, tops[m], has_half_sums);
    }
  }
  if (has_specials) add_specials(&tile, &a, &b, &c, terms, has_half_sums);
  write_tile_u32(op, warp, &tile);
}

static void multiply_floats(const Op *op, Warp *warp) {
  const TileForm form = {op->flags};
  if (form.has_half_sums)
    multiply_float_tile(op, warp, PTX_F16, true);
  else if (form.type == PTX_F16)
    multiply_float_tile(op, warp, PTX_F16, false);
  else if (form.type == PTX_BF16)
    multiply_float_tile(op, warp, PTX_BF16, false);
  else
    multiply_float_tile(op, warp, PTX_TF32, false);
}

static void multiply_doubles(const Op *op, Warp *warp) {
  const size_t depth = tile_depth(op);
  DoubleTile tile;
  read_tile_f64(op, warp, depth, &tile);
  for (size_t k = 0; k < depth; k++)
    EACH_COLUMN(n) EACH_ROW(m) tile.sums[n][m] = fma_f64(tile.a[k][m], tile.b[k][n], tile.sums[n][m]);
  write_tile_f64(op, warp, &tile);
}

// ---- Integers

LANE s32 element_of(u32 word, u32 at, u32 bits, bool has_sign) {
  u32 sign = (u32)has_sign << (bits - 1);
  return (s32)((word >> at & ((1U << bits) - 1)) ^ sign) - (s32)sign;
}

static void multiply_integers(const Op *op, Warp *warp) {
  const TileForm form = {op->flags};
  const size_t depth = tile_depth(op);
  WordTile tile;
  _Alignas(ROW_ALIGNMENT) s32 totals[TILE_COLUMNS][TILE_ROWS] = {0};
  read_tile_u32(op, warp, depth, &tile);
  for (size_t k = 0; k < depth && form.bits == 1; k++) EACH_COLUMN(n)
  EACH_ROW(m)
  totals[n][m] +=
      (s32)count_ones(form.is_exclusive ? tile.a[k][m] ^ tile.b[k][n] : tile.a[k][m] & tile.b[k][n]);
  for (size_t k = 0; k < depth && form.bits > 1; k++)
    for (u32 at = 0; at < 32; at += form.bits) {
      s32 a[TILE_ROWS], b[TILE_COLUMNS];
      EACH_ROW(m) a[m] = element_of(tile.a[k][m], at, form.bits, form.is_a_signed);
      EACH_COLUMN(n) b[n] = element_of(tile.b[k][n], at, form.bits, form.is_b_signed);
      EACH_COLUMN(n) EACH_ROW(m) totals[n][m] += a[m] * b[n];
    }
  EACH_COLUMN(n) EACH_ROW(m) {
    s64 sum = (s64)(s32)tile.sums[n][m] + totals[n][m];
    tile.sums[n][m] = (u32)(form.saturates ? saturate_s32(sum) : sum);
  }
  write_tile_u32(op, warp, &tile);
}
