// A script's host expressions mean what C's do.
#include "engine/launch/planner.h"
#include "tests/support/test.h"

// The type and value of the script's last name, or its error.
static const char *last_value(const char *text) {
  Task *task = new_task();
  Script script = script_from_text(text);
  Planning planning;
  if (!script_parse(task, &script) ||
      !planner_pass(task, &script, &(Source){0}, &(Lookups){0}, &(PlanOptions){0}, &planning))
    return task->failure.message;
  Value value = LIST_LAST(planning.scope.symbols)->value;
  require(value.kind == VALUE_NUMBER, "%s gives no number", text);
  return FORMAT("%s %s", value.type->name, number_text(test_arena, value.type->format, value.number));
}

#define FORMAT_OF(x)                                                                                         \
  _Generic((x), int                                                                                          \
           : FORMAT_I32, unsigned                                                                            \
           : FORMAT_U32, long                                                                                \
           : FORMAT_I64, long long                                                                           \
           : FORMAT_I64, unsigned long                                                                       \
           : FORMAT_U64, unsigned long long                                                                  \
           : FORMAT_U64, float                                                                               \
           : FORMAT_F32, double                                                                              \
           : FORMAT_F64)

static void require_value(const char *expression, Format format, double real, Bits whole) {
  const char *wanted = number_text(test_arena, format, format_is_float(format) ? bits_of(real) : whole);
  const char *got = last_value(FORMAT("auto v = %s;", expression));
  require(str_equal(got, FORMAT("%s %s", type_of_format(format)->name, wanted)), "%s is %s, not %s %s",
          expression, got, type_of_format(format)->name, wanted);
}

// This file's own compiler gives the right type and value.
#define AS_IN_C(x)                                                                                           \
  do {                                                                                                       \
    __typeof__(x) value = (x);                                                                               \
    require_value(#x, FORMAT_OF(value), (double)value, (Bits)(__int128)value);                               \
  } while (0)

TEST(literals_are_as_in_c) {
  AS_IN_C(2147483647);
  AS_IN_C(2147483648);
  AS_IN_C(0x80000000);
  AS_IN_C(0x100000000);
  AS_IN_C(0xffffffffffffffff);
  AS_IN_C(0x1e);
  AS_IN_C(017);
  AS_IN_C(0b101);
  AS_IN_C(4294967296u);
  AS_IN_C(7ul);
  AS_IN_C(1e-3);
  AS_IN_C(.1f);
  AS_IN_C(0x1.8p3f);
  AS_IN_C('a' + '\n');
}

TEST(operators_are_as_in_c) {
  AS_IN_C(1 + 2 * 3 - 8 / 3 % 2);
  AS_IN_C(10 - 4 - 3);
  AS_IN_C(-7 / 2);
  AS_IN_C(-7 % 3);
  AS_IN_C(-8 >> 1);
  AS_IN_C(1u << 31);
  AS_IN_C(1LL << 40);
  AS_IN_C(1 << 3LL);
  AS_IN_C((6 & 3) | (8 ^ 1));
  AS_IN_C(~5);
  AS_IN_C(~5u);
  AS_IN_C(-1u);
  AS_IN_C(0u - 1);
  AS_IN_C(-1 + 0u);
  AS_IN_C(-1L + 0u);
  AS_IN_C(-2 / 2ul);
  AS_IN_C(0xffffffffffffffff * 0xffffffffffffffff);
  AS_IN_C((2 <= 2) + (2 != 2) + (3 > 2.5) + !7);
  AS_IN_C(1 / 3.f);
  AS_IN_C(0.1f + 0.2);
  AS_IN_C(16777216.f + 1);
  AS_IN_C(1 ? 1 : 2.5f);
  AS_IN_C(0 ? 1 : 0 ? 2 : 3);
  AS_IN_C((unsigned char)300 + (signed char)200);
  AS_IN_C((int)-2.9);
  AS_IN_C((unsigned long long)-1);
  AS_IN_C((float)1 / 8);
  AS_IN_C(sizeof(unsigned short) * 3);
  AS_IN_C(sqrtf(2));
  AS_IN_C(pow(2, 10));
}

static const struct {
  const char *name, *script, *result;
} scalars[] = {
    {"several declarators", "const float a = 2.5f, b = a * 2;", "float 5"},
    {"assignment drops a fraction", "int n = 7 / 2.0;", "int 3"},
    {"a size in scientific form", "size_t n = 1e6;", "unsigned long long 1000000"},
    {"separators", "constexpr long n = 1'000'000;", "long long 1000000"},
    {"all ones", "uint8_t m = -1;", "unsigned char 255"},
    {"half rounds", "half h = 0.1;", "half 0.099976"},
    {"bool", "bool b = 0.5;", "bool 1"},
    {"braces", "int n{5};", "int 5"},
    {"a define", "#define N (1 << 4)\nint n = N + 1;", "int 17"},
    {"an alias", "using T = short; typedef T U; auto n = U(3) + sizeof(U);", "unsigned long long 5"},
    {"a named cast", "auto n = static_cast<int64_t>(1 << 30) * 4;", "long long 4294967296"},
    {"ceil_div", "auto n = ceil_div(1000, 256) * 10 + ceil_div(-5, 2);", "int 38"},
    {"ceil_div does not overflow", "auto n = ceil_div(2147483647, 2);", "int 1073741824"},
    {"mixed min", "auto n = std::min(3, 2.5);", "double 2.5"},
    {"dim3's defaults", "dim3 b(32, 8); auto n = b.x * b.y * b.z;", "unsigned 256"},
    {"a buffer's size", "float4 x[3][5]; auto n = sizeof(x) + sizeof x[0];", "unsigned long long 320"},
    {"an arm that is not taken", "int z = 0; auto n = z ? 1 / z : 2 + (z && 1 / z);", "int 2"},
    {"a negative compared with an unsigned", "auto b = -1 < 1u;", "bool 0"},
};

TEST_TABLE(scalar, scalars) { assert_string_equal(last_value(row->script), row->result); }

static const struct {
  const char *name, *script, *place, *advice;
} mistakes[] = {
    {"a product overflows", "int n = 65536;\nsize_t b = n * n;", "2:14", "cast an operand to long long"},
    {"a shift overflows", "auto n = 1 << 31;", "1:12", "overflows int"},
    {"a shift is too far", "size_t n = 1 << 32;", "1:14", "1LL << n"},
    {"the one quotient that overflows", "int n = (-2147483647 - 1) / -1;", "1:27", "overflows int"},
    {"long long overflows", "auto n = (1LL << 62) * 2;", "1:22", "overflows long long"},
    {"a narrow scalar", "int n = 1LL << 31;", "1:9", "2147483648 does not fit in int"},
    {"far below an unsigned", "uint8_t n = -300;", "1:13", "-300 does not fit"},
    {"infinity as an integer", "int n = 1 / 0.0;", "1:9", "inf does not fit"},
    {"division by zero", "int n = 1 % 0;", "1:11", "divides by zero"},
    {"a float's remainder", "int n = 2.5 % 2;", "1:13", "needs integers"},
    {"too many digits", "auto n = 99999999999999999999;", "1:10", "too large"},
    {"a unit", "int n = 4k;", "1:9", "`4k` is not a number"},
    {"bad octal", "int n = 09;", "1:9", "`09` is not a number"},
    {"a power", "int n = 2 ** 10;", "1:12", "expected a value"},
    {"a random scalar", "float a = random();", "1:11", "needs a fixed value"},
    {"a missing semicolon", "int n = 1\nint m = 2;", "1:10", "expected `;`"},
    {"a second declaration", "int n = 1;\nint n = 2;", "2:5", "already declared on line 1"},
    {"an assignment", "int n = 1; m = 2;", "1:12", "declare it with a type"},
    {"a member's assignment", "dim3 g(1); g.y = 2;", "1:12", "where it is declared"},
    {"a pointer", "float *x;", "1:8", "`float x[n];`"},
    {"cudaMalloc", "cudaMalloc(&x, 4);", "1:1", "declared, not allocated"},
    {"malloc", "float *x = (float *)malloc(4);", "1:21", "declared, not allocated"},
    {"new", "float *x = new float[4];", "1:12", "declared, not allocated"},
    {"a vector", "std::vector<float> x(4);", "1:6", "declared, not allocated"},
    {"a device array", "__device__ float x[4];", "1:1", "in device memory already"},
    {"main", "int main() { return 0; }", "1:5", "no function around"},
    {"a struct", "struct P { int n; };", "1:1", "belong in the source"},
    {"an include", "#include <cmath>\n", "1:1", "belong in the source"},
    {"opting in", "cudaFuncSetAttribute(k, a, 1);", "1:1", "leave this out"},
    {"error checks", "CUDA_CHECK(cudaGetLastError());", "1:1", "leave this out"},
    {"a loop to fill", "float x[4];\nfor (int i = 0; i < 4; i++) x[i] = i;", "2:29", "`float x[n] = 2 * i;`"},
    {"a call", "k(1);", "1:1", "`k<<<blocks, threads>>>(...);`"},
    {"no block", "k<<<4>>>();", "1:2", "a grid and a block"},
    {"a cluster", "k<<<1, 1, 0, cluster(2, 0, 1)>>>();", "1:14", "1 or more blocks"},
    {"a carveout", "k<<<1, 1, 0, carveout(101)>>>();", "1:14", "from 0 to 100"},
    {"a stream", "k<<<1, 1, 0, stream>>>();", "1:14", "one stream"},
    {"designators", "int2 p = {.x = 1};", "1:11", "members in order"},
    {"commas between extents", "float x[2, 3];", "1:10", "its own brackets"},
    {"an empty buffer", "float x[4 / 8];", "1:9", "1 or more, but this is 0"},
    {"a fractional extent", "float x[2.5];", "1:9", "whole number"},
    {"seven dimensions", "int x[1][1][1][1][1][1][1];", "1:5", "at most 6"},
    {"a huge buffer", "int x[1LL << 40][1LL << 40];", "1:5", "over the limit of 1 TiB"},
    {"an element on the host", "int x[4] = 1; int n = x[0];", "1:23", "on the device"},
    {"too long a list", "int x[2] = {1, 2, 3};", "1:19", "too long for int[2]"},
    {"an expect before its buffer", "expect y[i] = 0;", "1:8", "declared above"},
    {"too few indices", "int y[2][2]; expect y[i] = 0;", "1:21", "`y[i][j]`"},
    {"a size as an index", "int n = 4; int y[n]; expect y[n] = 0;", "1:31", "a name that is not declared"},
    {"k as a size and an index", "int k = 2; int y[4]; expect y[k] = 0;", "1:31", "another name"},
    {"one index twice", "int y[2][2]; expect y[i][i] = 0;", "1:26", "a name of its own"},
    {"an output that is read", "int y[4], z[4]; expect z[i] = y[i];", "1:31", "no contents to read"},
    {"one tolerance", "int y[4]; expect within(1e-3) y[i] = 0;", "1:18", "within(relative, absolute)"},
    {"a late tolerance", "int y[4]; expect y[i] = 0 within(1, 1);", "1:27", "comes first"},
    {"a negative tolerance", "int y[4]; expect within(-1, 0) y[i] = 0;", "1:25", "0 or more"},
    {"a C loop as the parallel one", "int y[4]; expect y for (int i = 0; i < 4; i++) {}", "1:29",
     "`for (r < rows)`"},
    {"indices before the loop", "int y[4]; expect y[i] for (i < 4) {}", "1:23", "without indices"},
    {"an open body", "int y[4]; expect y[i] { return 0;", "1:23", "never closed"},
    {"a sum from nothing", "float y[4]; expect y for (i < 4) { y[i] += 1; }", "1:36",
     "declare it with `= 0`"},
    {"a racing maximum", "int m[1] = 0; expect m for (i < 4) { m[0] = max(m[0], i); }", "1:38",
     "race on `m[0]`"},
    {"a racing comparison", "int m[2] = 0; expect m for (r < 4, c < 2) { if (r > m[c]) m[c] = r; }", "1:59",
     "race on `m[c]`"},
    {"a racing histogram", "int x[4] = 0, h[2] = 0; expect h for (i < 4) { h[x[i]] = h[x[i]] + 1; }", "1:48",
     "use `+=`"},
    {"a racing product", "int p[1] = 1; expect p for (i < 4) { p[0] *= i; }", "1:38", "race on `p[0]`"},
};

TEST_TABLE(script_mistake, mistakes) {
  const char *message = last_value(row->script);
  require(str_starts(message, FORMAT("launch:%s: ", row->place)), "expected %s in:\n%s", row->place, message);
  assert_contains(message, row->advice);
}

TEST(a_script_error_quotes_its_line) {
  assert_string_equal(last_value("int a = 1;\n  int b = a / 0;\nint c = 2;"),
                      "launch:2:13: this divides by zero\n  int b = a / 0;\n            ^");
}

TEST(deep_nesting_is_refused) {
  for (const char *link = "(-!{"; *link; link++) {
    Text script = {test_arena};
    text_add(&script, "int n = ");
    for (int i = 0; i < 10000; i++) text_printf(&script, "%c ", *link);
    assert_contains(last_value(script.data), "nests deeper");
  }
}

TEST(every_beginning_of_a_script_is_planned_or_placed) {
  const char *whole = "#define N 4\nusing T = float; dim3 g{1, 2}; T x[N][2] = {{1, 2}}, y[8] = 0; "
                      "k<T><<<g, (int)sizeof(T) ? 1 : 2>>>(&x[1][0], static_cast<T *>(y) + g.x); "
                      "expect within(1, 1) y for (i < N) { y[i / 2] += x[i][0]; } expect y[0] = 'a';";
  for (int length = 0; whole[length]; length++) {
    Task *task = new_task();
    Script script = script_from_text(FORMAT("%.*s", length, whole));
    if (!script_parse(task, &script) ||
        !planner_pass(task, &script, &(Source){0}, &(Lookups){0}, &(PlanOptions){0}, &(Planning){0}))
      require(str_starts(task->failure.message, "launch:"), "%s: %s", script.text, task->failure.message);
  }
}
