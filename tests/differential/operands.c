#include "tests/differential/operands.h"

#include <string.h>
#include <sys/param.h>

enum { WARP = 32, MOST_EDGES = 48, CORE_EDGES = 12 };

static const Kind KINDS[] = {
    {"pred", 1, 1, 0, DRAW_UNIFORM},
    {"word", 4, 32, 0, DRAW_UNIFORM},
    {"bits", 8, 64, 0, DRAW_UNIFORM},
    {"u8", 2, 16},
    {"s8", 2, 16},
    {"b16", 2, 16},
    {"u16", 2, 16},
    {"s16", 2, 16},
    {"b32", 4, 32},
    {"u32", 4, 32},
    {"s32", 4, 32},
    {"b64", 8, 64},
    {"u64", 8, 64},
    {"s64", 8, 64},
    {"u16x2", 4, 16},
    {"s16x2", 4, 16},
    {"f16", 2, 16, 5},
    {"bf16", 2, 16, 8},
    {"f32", 4, 32, 8},
    {"f64", 8, 64, 11},
    {"f16x2", 4, 16, 5},
    {"bf16x2", 4, 16, 8},
    {"e4m3x2", 2, 8, 4},
    {"e5m2x2", 2, 8, 5},
    {"e4m3x4", 4, 8, 4},
    {"e5m2x4", 4, 8, 5},
    {"count", 4, 32, 0, DRAW_COUNT, 70},
    {"position", 4, 32, 0, DRAW_BELOW, 256},
    {"lane", 4, 32, 0, DRAW_BELOW, 32},
    {"angle", 4, 32, 8, DRAW_ANGLE},
    {"votes", 1, 1, 0, DRAW_FEW},
    {"few", 4, 32, 0, DRAW_FEW},
    {"few64", 8, 64, 0, DRAW_FEW},
    {"members", 4, 32, 0, DRAW_MEMBERS},
};

const Kind *kind_named(const char *name, size_t length) {
  for (const Kind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++)
    if (strlen(kind->name) == length && !memcmp(kind->name, name, length)) return kind;
  return NULL;
}

size_t kinds_bytes(Kinds kinds) {
  size_t bytes = 0;
  FOR_EACH (kind, kinds) bytes += (*kind)->bytes;
  return bytes;
}

// SplitMix64. No expression here draws twice, since C leaves the order open.
static uint64_t next(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

static unsigned below(uint64_t *state, unsigned limit) {
  return (unsigned)((next(state) >> 32) * limit >> 32);
}
static uint64_t ones(unsigned bits) { return bits < 64 ? (1ULL << bits) - 1 : ~0ULL; }

// One element of a kind.
typedef struct {
  unsigned bits, fraction_bits;
  int bias; // 0 for an integer.
  uint64_t sign;
  uint64_t edges[MOST_EDGES]; // The most telling come first.
} Format;

static uint64_t power_of_two(const Format *format, int exponent) {
  return (uint64_t)MIN(MAX(exponent + format->bias, 0), 2 * format->bias + 1) << format->fraction_bits;
}

static void set_float_edges(Format *f) {
  uint64_t minus = f->sign, least = 1ULL << f->fraction_bits, half = least / 2, one = power_of_two(f, 0);
  uint64_t infinity = power_of_two(f, f->bias + 1), epsilon = power_of_two(f, -(int)f->fraction_bits - 1);
  // clang-format off
  const uint64_t edges[MOST_EDGES] = {
      0, minus, one, minus | one, infinity, minus | infinity, infinity | half | 1, minus | infinity | half / 2,
      1, minus | (least - 1), infinity - 1, least,
      one + 1, one - 1, minus | (infinity - 1), minus | least,
      minus | 1, least - 1, least + 1, one - 2, one - least, one + least, one + half, epsilon,
      minus | epsilon, epsilon + 1, minus | (one + 1), minus | (one - least), minus - 1, infinity | 1,
      one + least + half, half,
      minus | infinity | half, infinity | half, infinity - least, infinity - 2 * least, infinity - 2 * least + 1,
      minus | (one + half), one + least + half / 2, minus | (one + least + half / 2), one - least - 1,
      minus | (least + 1), 3, 2 * least - 1, minus | (one - 1), 2 * least, minus | half, one + 2 * least};
  // clang-format on
  memcpy(f->edges, edges, sizeof edges);
}

static void set_integer_edges(Format *f) {
  uint64_t top = f->sign, root = 1ULL << f->bits / 2;
  // clang-format off
  const uint64_t edges[MOST_EDGES] = {
      0, 1, -1ULL, top, top - 1, 2, -2ULL, top + 1, root, root - 1, 0x5555555555555555, 0xaaaaaaaaaaaaaaaa,
      3, -3ULL, 127, 128, 255, 256, -128ULL, -129ULL, 0x7fff, 0x8000, -0x8000ULL, -0x8001ULL,
      0x7fffff, 0x800000, 0xffffff, 0x1000001, top / 2, top - 2, -root, 0x8080808080808080,
      0x7fffffff, 0x80000000, -0x80000000ULL, -0x80000001ULL, 0xffff, 0x10000, 65504, 65519, 65520, 2049, 257,
      7, 8, -8ULL, -9ULL, 0x20000000000001};
  // clang-format on
  memcpy(f->edges, edges, sizeof edges);
}

static void set_count_edges(Format *f) {
  const uint64_t edges[MOST_EDGES] = {0,     1,  31, 32, 33,         63, 64, 16, 15,  255,     256,
                                      -1ULL, 17, 8,  65, 0x80000000, 7,  24, 30, 257, 0x10000, 128};
  for (unsigned i = 0; i < MOST_EDGES; i++) f->edges[i] = edges[i] ? edges[i] : i;
}

static Format format_of(const Kind *kind) {
  Format format = {kind->element_bits, .sign = 1ULL << (kind->element_bits - 1)};
  if (kind->exponent_bits) {
    format.fraction_bits = format.bits - 1 - kind->exponent_bits;
    format.bias = (1 << (kind->exponent_bits - 1)) - 1;
  }
  (kind->exponent_bits ? set_float_edges : kind->limit ? set_count_edges : set_integer_edges)(&format);
  return format;
}

// Digits that end at, or just beside, a tie of some narrower format.
static uint64_t draw_digits(uint64_t *state, unsigned bits) {
  static const unsigned KEPT[] = {2, 3, 7, 10, 23, 52};
  uint64_t digits = next(state) & ones(bits);
  unsigned kept = below(state, 2) ? KEPT[below(state, COUNT_OF(KEPT))] : below(state, bits + 1);
  if (kept >= bits || !below(state, 4)) return digits;
  uint64_t cut = ones(bits - kept), tie = cut / 2 + 1;
  const uint64_t heads[] = {digits, digits, digits, 0, ones(bits)},
                 tails[] = {0, tie, tie, tie - 1, tie + 1, 1, cut};
  uint64_t head = heads[below(state, COUNT_OF(heads))];
  return (head & ~cut) | (tails[below(state, COUNT_OF(tails))] & cut);
}

static uint64_t draw_float_near(uint64_t *state, const Format *format, int exponent, unsigned spread) {
  exponent += (int)below(state, 2 * spread + 1) - (int)spread;
  uint64_t sign = next(state) & format->sign;
  return sign | power_of_two(format, MIN(exponent, format->bias)) | draw_digits(state, format->fraction_bits);
}

static uint64_t draw_float(uint64_t *state, const Format *format) {
  // Where some integer or floating-point type ends.
  static const int ENDS[] = {7,   8,  15,  16,  23,  31,  32,   52,   63,   64,
                             127, -7, -10, -15, -17, -24, -126, -127, -133, -149};
  switch (below(state, 8)) {
  case 0: return next(state);
  case 1: return draw_float_near(state, format, below(state, 2) ? format->bias : -format->bias, 2);
  case 2: return draw_float_near(state, format, (below(state, 2) ? format->bias : -format->bias) / 2, 3);
  case 3:
  case 4: return draw_float_near(state, format, ENDS[below(state, COUNT_OF(ENDS))], 1);
  case 5: return draw_float_near(state, format, 0, format->fraction_bits);
  default: return draw_float_near(state, format, 0, 3);
  }
}

static uint64_t draw_integer(uint64_t *state, const Format *format) {
  if (!below(state, 3)) return next(state);
  unsigned bits = below(state, format->bits);
  uint64_t magnitude = 1ULL << bits | draw_digits(state, bits);
  return below(state, 3) ? magnitude : -magnitude;
}

typedef struct {
  const Pattern *pattern;
  const Kind *kind;
  Format format;
  unsigned index, count; // Which operand it is, of how many.
  unsigned side;         // The first threads pair this many edges with one another.
  uint64_t state;
} Column;

// Each warp has one sort of values, from harmless ones to those that underflow, overflow or are no numbers.
static uint64_t draw_summand(Column *column, unsigned thread) {
  const Format *format = &column->format;
  uint64_t *state = &column->state;
  bool is_first = column->index < column->count / 3;
  switch (thread / WARP % 12) {
  case 0: return draw_float_near(state, format, 0, 0) & ~format->sign;
  case 1: return draw_float_near(state, format, 0, 1);
  case 2: return draw_float_near(state, format, 0, 6);
  case 3: return draw_float_near(state, format, 0, (unsigned)format->bias / 2);
  case 4: return draw_float_near(state, format, is_first ? -format->bias : 0, 2);
  case 5: return draw_float_near(state, format, -format->bias, 2);
  case 6:
    return below(state, 3) ? next(state) & format->sign
                           : draw_float_near(state, format, -format->bias / 2 - 4, 4);
  case 7: return draw_float_near(state, format, format->bias / 2 - 1, 2);
  case 8:
    return below(state, 16) ? draw_float_near(state, format, 0, 2) : format->edges[below(state, MOST_EDGES)];
  case 9: return below(state, 6) ? next(state) & format->sign : format->edges[below(state, MOST_EDGES)];
  case 10: return format->edges[below(state, 4)];
  default: return draw_float_near(state, format, 0, (unsigned)format->bias);
  }
}

static uint64_t draw_number(Column *column, unsigned thread, unsigned element, uint64_t neighbour) {
  const Format *format = &column->format;
  uint64_t *state = &column->state;
  unsigned side = column->side, paired = column->count == 1 ? MOST_EDGES : side * side;
  if (column->pattern->summed) return draw_summand(column, thread);
  if (thread < paired && column->count == 1) return format->edges[(thread + 5 * element) % MOST_EDGES];
  if (thread < paired && column->index < 2)
    return format->edges[((column->index ? thread / side : thread) + 5 * element) % side];
  if (thread < paired && below(state, 2)) return format->edges[below(state, 2)];
  if (column->count > 2 && thread % 4 == 0) return format->edges[below(state, CORE_EDGES)];
  if (column->count > 1 && !below(state, 6)) return format->edges[below(state, MOST_EDGES)];
  if (column->kind->limit) return below(state, MIN(column->kind->limit, below(state, 2) ? 34 : 70));
  if (column->index && !below(state, 6)) { // For cancellation and equality.
    uint64_t sign = next(state) & format->sign;
    return (neighbour ^ sign) + below(state, 3) - 1;
  }
  return format->bias ? draw_float(state, format) : draw_integer(state, format);
}

static uint64_t draw_members(unsigned thread) {
  static const uint32_t SPLITS[] = {~0U, 0xffff, 0x55555555, 1, 0x80000000, 0x00ff00ff};
  uint64_t state = thread / WARP;
  unsigned lane = thread % WARP, warp = thread / WARP;
  if (warp % 7 == 6) return 0xfU << (lane & ~3U);
  uint32_t split = warp < COUNT_OF(SPLITS) ? SPLITS[warp] : (uint32_t)next(&state);
  return split >> lane & 1 ? split : ~split;
}

static uint64_t draw_few(Column *column, unsigned thread) {
  static const unsigned ODDS[] = {1000, 2, 1000, 40, 1000, 8};
  uint64_t usual = thread / 128 % 2 ? ~0ULL : 0;
  if (below(&column->state, ODDS[thread / 128 / 2 % COUNT_OF(ODDS)])) return usual;
  return usual ^ (below(&column->state, 2) ? 1 : column->format.sign);
}

static uint64_t draw_element(Column *column, unsigned thread, unsigned element, uint64_t neighbour) {
  const Format *format = &column->format;
  if (column->kind->draw == DRAW_MEMBERS) return draw_members(thread);
  if (column->kind->draw == DRAW_FEW) return draw_few(column, thread);
  if (column->kind->draw == DRAW_UNIFORM) return next(&column->state);
  uint64_t value = draw_number(column, thread, element, neighbour), size = value & (format->sign - 1);
  if (column->kind->draw == DRAW_BELOW) return value % column->kind->limit;
  if (column->kind->draw == DRAW_ANGLE && size >= power_of_two(format, 8) && size < power_of_two(format, 128))
    return draw_float_near(&column->state, format, 4, 3);
  return value;
}

Bytes operands_draw(Arena *arena, const Pattern *pattern, Kinds kinds) {
  size_t size = kinds_bytes(kinds) * pattern->threads;
  uint8_t *data = arena_alloc(arena, size), *at = data;
  uint64_t *previous = NEW_ARRAY(arena, uint64_t, pattern->threads);
  unsigned side = 1;
  while (side < MOST_EDGES && 2 * (side + 1) * (side + 1) <= pattern->threads) side++;
  for (unsigned i = 0; i < kinds.count; i++) {
    const Kind *kind = kinds.items[i];
    Column column = {pattern, kind, format_of(kind), i, (unsigned)kinds.count, side, (uint64_t)i << 32};
    unsigned bits = kind->element_bits, elements = bits == 1 ? 1 : 8 * kind->bytes / bits;
    for (unsigned thread = 0; thread < pattern->threads; thread++, at += kind->bytes) {
      uint64_t value = 0;
      for (unsigned e = 0; e < elements; e++)
        value |= (draw_element(&column, thread, e, previous[thread] >> e * bits) & ones(bits)) << e * bits;
      previous[thread] = value;
      memcpy(at, &value, kind->bytes);
    }
  }
  return (Bytes){data, size};
}
