// The body of a VectorUnit. Define VECTOR_UNIT and VECTOR_UNIT_NAME, then include this.
#include "engine/emulator/vector/products.h"
#include "engine/emulator/vector/shadows.h"
#include "engine/emulator/vector/transfers.h"

#define SOURCE(type, name, index) const type *name##_row = row(warp, op->slots[1 + (index)]);
#define TAKE(type, name) type name = name##_row[lane];

// Which NaN a double-precision instruction gives is costly to work out, so that waits until there is one.
#define NAN_OF(result, ...) (has_nan ? with_nan_of(result, __VA_ARGS__) : (result))

#define LANE_HANDLER(name, result_type, sources, takes, result)                                              \
  static void name(const Op *op, Warp *warp) {                                                               \
    __attribute__((unused)) const u32 flags = op->flags;                                                     \
    sources ROW_OF(result_type, results);                                                                    \
    EACH_LANE (lane) {                                                                                       \
      __attribute__((unused)) const bool has_nan = false;                                                    \
      takes results[lane] = (result);                                                                        \
    }                                                                                                        \
    if (_Generic(*results, f64 : true, default : false) && has_any_nan(results))                             \
      EACH_LANE (lane) {                                                                                     \
        __attribute__((unused)) const bool has_nan = true;                                                   \
        takes results[lane] = (result);                                                                      \
      }                                                                                                      \
    write_row(output(op, warp, 0), warp->active, results, sizeof *results);                                  \
  }

// clang-format off
#define OP1(name, flow, cost, R, A, result) LANE_HANDLER(run_##name, R, SOURCE(A, a, 0), TAKE(A, a), result)
#define OP2(name, flow, cost, R, A, B, result) \
  LANE_HANDLER(run_##name, R, SOURCE(A, a, 0) SOURCE(B, b, 1), TAKE(A, a) TAKE(B, b), result)
#define OP3(name, flow, cost, R, A, B, C, result) \
  LANE_HANDLER(run_##name, R, SOURCE(A, a, 0) SOURCE(B, b, 1) SOURCE(C, c, 2), \
               TAKE(A, a) TAKE(B, b) TAKE(C, c), result)
#define OP4(name, flow, cost, R, A, B, C, D, result) \
  LANE_HANDLER(run_##name, R, SOURCE(A, a, 0) SOURCE(B, b, 1) SOURCE(C, c, 2) SOURCE(D, d, 3), \
               TAKE(A, a) TAKE(B, b) TAKE(C, c) TAKE(D, d), result)
// `flags` has the lanes whose answer is inverted.
#define OP_TEST(name, A, result) \
  static void run_##name(const Op *op, Warp *warp) { \
    SOURCE(A, a, 0) SOURCE(A, b, 1) \
    set_predicate(op, warp, 0, LANES_WHERE(__extension__({ TAKE(A, a) TAKE(A, b) result; })) ^ op->flags); \
  }
// clang-format on
#include "engine/emulator/vector/operations.h"

LANE void select_lanes(const Op *op, Warp *warp, size_t bytes) {
  ROW_OF(u64, results);
  blend_rows(results, *(const Mask *)input(op, warp, 2), input(op, warp, 0), input(op, warp, 1), bytes);
  write_row(output(op, warp, 0), warp->active, results, bytes);
}

static void select_32(const Op *op, Warp *warp) { select_lanes(op, warp, sizeof(u32)); }
static void select_64(const Op *op, Warp *warp) { select_lanes(op, warp, sizeof(u64)); }

LANE_HANDLER(fill_32, u32, const u32 value = *(const u32 *)op->detail;, , value)
LANE_HANDLER(fill_64, u64, const u64 value = *(const u64 *)op->detail;, , value)

static void shuffle(const Op *op, Warp *warp) {
  const u32 *values = input(op, warp, 0), *choices = input(op, warp, 1), *limits = input(op, warp, 2);
  const u32 mode = op->flags;
  ROW_OF(s32, sources);
  ROW_OF(s32, is_inside);
  ROW_OF(u32, results);
  for (s32 lane = 0; lane < WARP_THREADS; lane++) {
    s32 choice = (s32)(choices[lane] & 31), segment = (s32)(limits[lane] >> 8 & 31), first = lane & segment;
    s32 last = first | ((s32)(limits[lane] & 31) & ~segment);
    s32 source = ((lane - choice) & -(mode == SHUFFLE_UP)) | ((lane + choice) & -(mode == SHUFFLE_DOWN)) |
                 ((lane ^ choice) & -(mode == SHUFFLE_BUTTERFLY)) |
                 ((first | (choice & ~segment)) & -(mode == SHUFFLE_INDEX));
    is_inside[lane] = -(((source - last) * (mode == SHUFFLE_UP ? -1 : 1)) <= 0);
    sources[lane] = is_inside[lane] ? source : lane;
  }
  // What an absent lane gives is undefined. Here it is 0, on every run.
  static const ROW_OF(u32, zeros);
  ROW_OF(u32, offered);
  blend_rows(offered, warp->active, values, zeros, sizeof(u32));
#ifdef __AVX512DQ__
  for (int at = 0; at < 2; at++)
    ((__m512i *)results)[at] =
        _mm512_permutex2var_epi32(((__m512i *)offered)[0], ((__m512i *)sources)[at], ((__m512i *)offered)[1]);
#else
  EACH_LANE (lane) results[lane] = offered[sources[lane]];
#endif
  EACH_LANE (lane) warp->shuffled_from[lane] = (uint8_t)sources[lane];
  write_row(output(op, warp, 0), warp->active, results, sizeof *results);
  set_predicate(op, warp, 1, mask_of(is_inside));
}

#define BY_SHAPE(verb)                                                                                       \
  {                                                                                                          \
    {verb##_1x1, verb##_1x2, verb##_1x4}, {verb##_2x1, verb##_2x2, verb##_2x4},                              \
        {verb##_4x1, verb##_4x2, verb##_4x4, verb##_4x8}, {verb##_8x1, verb##_8x2, verb##_8x4},              \
  }

const VectorUnit VECTOR_UNIT = {
    .name = VECTOR_UNIT_NAME,
    .operations =
        {
#define OP1(name, ...) [OP_##name] = run_##name,
#define OP2 OP1
#define OP3 OP1
#define OP4 OP1
#define OP_TEST OP1
#include "engine/emulator/vector/operations.h"
        },
    .select = {select_32, select_64},
    .fill = {fill_32, fill_64},
    .load = BY_SHAPE(load),
    .store = BY_SHAPE(store),
    .load_passed = {load_passed_32, load_passed_64},
    .store_passed = {store_passed_32, store_passed_64},
    .shuffle = shuffle,
    .multiply_floats = multiply_floats,
    .multiply_doubles = multiply_doubles,
    .multiply_integers = multiply_integers,
    .locate = locate,
    .run_shadowed = run_shadowed,
};
