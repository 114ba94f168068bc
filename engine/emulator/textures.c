#include "engine/emulator/textures.h"

#include "engine/emulator/vector/arithmetic.h"

#include <sys/param.h>

enum { MOST_TEXTURES = 1024, WHOLE_WEIGHT = 1 << WEIGHT_BITS, HALF_WEIGHT = WHOLE_WEIGHT / 2 };

static Texture textures[MOST_TEXTURES]; // By handle, of which 0 is none.

bool texture_open(Task *task, Texture *texture) {
  for (uint64_t handle = 1; handle < MOST_TEXTURES; handle++) {
    if (textures[handle].handle) continue;
    texture->handle = handle;
    textures[handle] = *texture;
    return true;
  }
  return FAIL(task, "the emulator has room for %d textures", MOST_TEXTURES - 1);
}

void texture_close(const Texture *texture) { textures[texture->handle] = (Texture){0}; }

const Texture *texture_find(uint64_t handle) {
  return handle < MOST_TEXTURES && textures[handle].handle ? &textures[handle] : NULL;
}

// A normalized coordinate is cut to a fixed point, which is finer in a larger texture.
static double denormalized(const PlanTexture *texture, uint32_t extent, double coordinate) {
  uint32_t largest = MAX(texture->width, texture->height);
  double steps = largest <= 1 << 13 ? 0x1p21 : largest <= 1 << 16 ? 0x1p22 : 0x1p23;
  double cut = floor(coordinate * steps) / steps;
  return (texture->sampling & SAMPLING_WRAP ? cut - floor(cut) : cut) * extent;
}

TexelPosition texture_locate(const PlanTexture *texture, uint32_t extent, float coordinate, bool is_between) {
  static const double FAR = 0x1p22; // Outside every texture.
  double place = isinf(coordinate) ? copysign(FAR, coordinate) : isnormal(coordinate) ? coordinate : 0;
  if (texture->sampling & SAMPLING_NORMALIZED) place = denormalized(texture, extent, place);
  place = MAX(-FAR, MIN(place, FAR));
  if (!is_between) return (TexelPosition){(int32_t)floor(place)};
  int32_t fixed = (int32_t)floor(place * WHOLE_WEIGHT + 0.5) - HALF_WEIGHT;
  return (TexelPosition){fixed >> WEIGHT_BITS, (uint32_t)fixed % WHOLE_WEIGHT};
}

uint32_t texture_confine(const PlanTexture *texture, uint32_t extent, int32_t index) {
  int32_t size = (int32_t)extent;
  return (uint32_t)(texture->sampling & SAMPLING_WRAP ? (index % size + size) % size
                                                      : MAX(0, MIN(index, size - 1)));
}

static int32_t integer_of(Format format, uint32_t stored) { return (int32_t)integer_wrap(format, stored); }

// Integers are filtered to 16 bits, and then scaled to [0, 1] or [-1, 1].
static float normalized_sum(Format format, int32_t sum) {
  int32_t level = format == FORMAT_I8   ? sum + (((sum >> 4) + (sum >> 12) + 4) >> 3)
                  : format == FORMAT_U8 ? (sum * (UINT16_MAX / UINT8_MAX) + HALF_WEIGHT) >> WEIGHT_BITS
                                        : (sum + HALF_WEIGHT) >> WEIGHT_BITS;
  return MAX(-1, (float)level / (format_is_signed(format) ? INT16_MAX : UINT16_MAX));
}

uint32_t texture_convert(const PlanTexture *texture, uint32_t stored, bool is_exact) {
  Format format = texture->format;
  if (format_is_float(format)) return format == FORMAT_F16 ? f32_bits(from_half(stored)) : stored;
  int32_t integer = integer_of(format, stored);
  if (!(texture->sampling & SAMPLING_LINEAR)) return (uint32_t)integer;
  if (is_exact && format == FORMAT_I8) return f32_bits(MAX(-1, (float)integer / INT8_MAX));
  return f32_bits(normalized_sum(format, integer * WHOLE_WEIGHT));
}

// The values are aligned to the largest, keeping four bits more than their format has. The sum is exact, and
// is rounded to that format with ties away from zero.
static float filter_finite(Format format, const double values[CORNERS], const uint32_t weights[CORNERS]) {
  enum { GUARD_BITS = 4 };
  int precision = format == FORMAT_F16 ? 11 : 24, least = format == FORMAT_F16 ? -14 : -126, largest = least;
  for (size_t i = 0; i < CORNERS; i++)
    if (weights[i] && values[i] != 0) largest = MAX(largest, ilogb(values[i]));
  double unit = ldexp(1, largest + 1 - precision - GUARD_BITS), sum = -0.0;
  for (size_t i = 0; i < CORNERS; i++)
    if (weights[i]) sum += trunc(values[i] / unit) * weights[i];
  sum *= unit / WHOLE_WEIGHT;
  if (sum == 0) return (float)sum;
  unit = ldexp(1, (format == FORMAT_F16 ? MAX(ilogb(sum), least) : ilogb(sum)) + 1 - precision);
  sum = round(sum / unit) * unit;
  return (float)(fabs(sum) < 0x1p-126 ? sum * 0 : sum);
}

uint32_t texture_filter(const PlanTexture *texture, const uint32_t stored[CORNERS], uint32_t right,
                        uint32_t below) {
  Format format = texture->format;
  uint32_t both = (right * below + HALF_WEIGHT) >> WEIGHT_BITS;
  const uint32_t weights[] = {WHOLE_WEIGHT - right - below + both, right - both, below - both, both};
  if (!format_is_float(format)) {
    int32_t sum = 0;
    for (size_t i = 0; i < CORNERS; i++) sum += integer_of(format, stored[i]) * (int32_t)weights[i];
    return f32_bits(normalized_sum(format, sum));
  }
  // An infinity or a NaN counts even where its weight has been rounded to nothing.
  const bool counts[] = {true, right, below, right && below};
  double values[CORNERS];
  float special = 0;
  for (size_t i = 0; i < CORNERS; i++) {
    float value = f32_of(texture_convert(texture, stored[i], false));
    if (counts[i] && !isfinite(value)) special += value;
    values[i] = isnormal(value) ? value : copysignf(0, value);
  }
  if (isnan(special)) return format == FORMAT_F16 ? 0x7fffe000 : 0x7fffffff;
  return f32_bits(isinf(special) ? special : filter_finite(format, values, weights));
}
