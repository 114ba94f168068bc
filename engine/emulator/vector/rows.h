// Between masks and rows, which compilers do not vectorise well by themselves.
#pragma once

#include "engine/emulator/vector/arithmetic.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define EACH_LANE(lane) for (size_t lane = 0; lane < WARP_THREADS; lane++)
#define ROW_OF(type, name) _Alignas(ROW_ALIGNMENT) type name[WARP_THREADS]

// Each lane is 0 or -1.
LANE Mask mask_of(const s32 *lanes) {
  Mask mask = 0;
#if defined __AVX512DQ__
  for (int at = 0; at < WARP_THREADS; at += 16)
    mask |= (Mask)_mm512_movepi32_mask(_mm512_load_si512(lanes + at)) << at;
#elif defined __AVX2__
  for (int at = 0; at < WARP_THREADS; at += 8)
    mask |= (Mask)_mm256_movemask_ps(_mm256_load_ps((const f32 *)lanes + at)) << at;
#elif defined __SSE2__
  for (int at = 0; at < WARP_THREADS; at += 4)
    mask |= (Mask)_mm_movemask_ps(_mm_load_ps((const f32 *)lanes + at)) << at;
#else
  EACH_LANE (lane) mask |= (Mask)lanes[lane] & 1U << lane;
#endif
  return mask;
}

// The lanes for which `condition` holds of `lane`.
#define LANES_WHERE(condition)                                                                               \
  __extension__({                                                                                            \
    ROW_OF(s32, holds);                                                                                      \
    EACH_LANE (lane) holds[lane] = -(s32)(condition);                                                        \
    mask_of(holds);                                                                                          \
  })

// Whether any bit of a row of 32-bit lanes is set.
LANE bool has_any_bit(const u32 *lanes) {
#ifdef __AVX512DQ__
  __m512i both = ((const __m512i *)lanes)[0] | ((const __m512i *)lanes)[1];
  return _mm512_test_epi32_mask(both, both);
#else
  u32 bits = 0;
  EACH_LANE (lane) bits |= lanes[lane];
  return bits;
#endif
}

LANE bool has_any_nan(const void *doubles) {
#ifdef __AVX512DQ__
  const __m512d *parts = doubles;
  return _mm512_cmp_pd_mask(parts[0], parts[1], _CMP_UNORD_Q) |
         _mm512_cmp_pd_mask(parts[2], parts[3], _CMP_UNORD_Q);
#else
  return LANES_WHERE(isnan(((const f64 *)doubles)[lane]) != 0);
#endif
}

// Lanes of `bytes` each, from `chosen` where the mask is set and otherwise from `others`.
LANE void blend_rows(void *to, Mask mask, const void *chosen, const void *others, size_t bytes) {
#ifdef __AVX512DQ__
  for (size_t at = 0; at < bytes * WARP_THREADS / 64; at++) {
    __m512i a = ((const __m512i *)others)[at], b = ((const __m512i *)chosen)[at];
    __m512i blend = bytes == 4 ? _mm512_mask_blend_epi32((__mmask16)(mask >> 16 * at), a, b)
                               : _mm512_mask_blend_epi64((__mmask8)(mask >> 8 * at), a, b);
    __asm__("" : "+v"(blend)); // Or it becomes a masked store, which the next load must wait for.
    ((__m512i *)to)[at] = blend;
  }
#else
#define BIT_4(at) 1U << (at), 2U << (at), 4U << (at), 8U << (at)
  static const u32 bits[] = {BIT_4(0),  BIT_4(4),  BIT_4(8),  BIT_4(12),
                             BIT_4(16), BIT_4(20), BIT_4(24), BIT_4(28)};
#pragma GCC ivdep
  EACH_LANE (lane) {
    s32 choice = -(s32)((mask & bits[lane]) != 0);
    if (bytes == 4)
      ((s32 *)to)[lane] = (((const s32 *)chosen)[lane] & choice) | (((const s32 *)others)[lane] & ~choice);
    else
      ((s64 *)to)[lane] =
          (((const s64 *)chosen)[lane] & choice) | (((const s64 *)others)[lane] & ~(s64)choice);
  }
#endif
}

LANE void write_row(void *to, Mask active, const void *from, size_t bytes) {
  if (__builtin_expect(active == ALL_LANES, true)) {
    EACH_LANE (lane) memcpy((char *)to + lane * bytes, (const char *)from + lane * bytes, bytes);
    return;
  }
  blend_rows(to, active, from, to, bytes);
}
