// kernels/engine/numbers.h, as the host compiles it.
#include "kernels/engine/numbers.h"
#include "tests/support/test.h"

static const struct {
  const char *name;
  Format format;
  Bits one, largest_code;
  double smallest, largest, beyond;
} formats[] = {
    {"e4m3", FORMAT_E4M3, 0x38, 0x7e, 0x1p-9, 448, 448},
    {"e5m2", FORMAT_E5M2, 0x3c, 0x7b, 0x1p-16, 57344, 57344},
    {"half", FORMAT_F16, 0x3c00, 0x7bff, 0x1p-24, 65504, INFINITY},
    {"bf16", FORMAT_BF16, 0x3f80, 0x7f7f, 0x1p-133, 0x1.fep127, INFINITY},
};

TEST_TABLE(small_float_has_its_range, formats) {
  assert_true(float_decode(row->format, row->one) == 1);
  assert_true(float_decode(row->format, 1) == row->smallest);
  assert_true(float_decode(row->format, row->largest_code) == row->largest);
  assert_true(float_round(row->format, row->largest * 1.2) == row->beyond);
  assert_true(float_round(row->format, -1e300) == -row->beyond);
  assert_true(float_round(row->format, INFINITY) == row->beyond);
  assert_true(isnan(float_round(row->format, NAN)));
  assert_int_equal(bits_of(float_round(row->format, -1e-300)), bits_of(-0.0));
}

TEST_TABLE(small_float_rounds_to_nearest_even, formats) {
  for (Bits code = 0; code < row->largest_code; code++) {
    double low = float_decode(row->format, code), high = float_decode(row->format, code + 1),
           tie = (low + high) / 2;
    assert_int_equal(float_encode(row->format, low), code);
    assert_int_equal(float_encode(row->format, nextafter(tie, low)), code);
    assert_int_equal(float_encode(row->format, tie), code + code % 2);
    assert_int_equal(float_encode(row->format, nextafter(tie, high)), code + 1);
    assert_true(float_round(row->format, -high) == -high);
  }
}

static const struct {
  const char *name;
  Format format;
  double got, want;
  bool right;
  Tolerance tolerance;
} reals[] = {
    {"inside", FORMAT_F32, 1.00009, 1, true},
    {"outside", FORMAT_F32, 1.00011, 1, false},
    {"double is tighter", FORMAT_F64, 1 + 1e-9, 1, false},
    {"near zero, with a scale", FORMAT_F32, 9e-4, 0, true, {.scale = 10}},
    {"near zero, without", FORMAT_F32, 1e-30, 0, false},
    {"its own tolerance", FORMAT_F32, 2.29, 2, true, {true, 0.1, 0.1}},
    {"its own tolerance has no scale", FORMAT_F32, 2.31, 2, false, {true, 0.1, 0.1, 100}},
    {"the nearest that the format has", FORMAT_F16, 0x1.998p-4, 0.1, true, {true}},
    {"a NaN result", FORMAT_F32, NAN, 1, false, {true, 1e300, 1e300}},
    {"two NaNs", FORMAT_F32, NAN, NAN, false},
    {"the same infinity", FORMAT_F32, -INFINITY, -INFINITY, true},
    {"the other infinity", FORMAT_F32, INFINITY, -INFINITY, false},
    {"finite for infinite", FORMAT_F32, 3e38, INFINITY, false},
    {"an overflow", FORMAT_F16, INFINITY, 7e4, false},
};

TEST_TABLE(judge_real, reals) {
  assert_int_equal(judge(row->format, bits_of(row->got), bits_of(row->want), row->tolerance).right,
                   row->right);
}

TEST(judge_integers_exactly) {
  assert_false(judge(FORMAT_I64, (1ULL << 60) + 1, 1ULL << 60, (Tolerance){.scale = 1e30}).right);
  assert_true(judge(FORMAT_I8, widen(FORMAT_I8, 0xff), 1, (Tolerance){0}).error == 2);
  assert_true(judge(FORMAT_U8, widen(FORMAT_U8, 0xff), 1, (Tolerance){0}).error == 254);
  assert_true(judge(FORMAT_I32, -3ULL, -2ULL, (Tolerance){true, 0, 1}).right);
  assert_true(judge(FORMAT_U64, ~0ULL, ~0ULL, (Tolerance){0}).right); // As a double it is a NaN.
}
