// The plans that scripts produce, with the compiler answering for the source's names.
#include "engine/base/hash.h"
#include "tests/unit/planning.h"

// One source for most tests, so that its compiles come from the cache.
static const char SOURCE[] =
    "#include <cuda_fp16.h>\n"
    "#define TILE 32\n"
    "#define BLOCKS(n) (((n) + TILE - 1) / TILE)\n"
    "#define AT(r, c) ((r) * TILE + (c))\n"
    "constexpr int ROWS = TILE / 4, DEPTH{3};\n"
    "const float GAIN = 1.5f;\n"
    "constexpr auto FLOOR = -INFINITY, MISSING = NAN;\n"
    "constexpr float TAPS[2] = {1, 2};\n"
    "#define ROOT sqrtf(TILE / 2)\n"
    "#define LOOP (LOOP + 1)\n"
    "enum { WARPS = 4 };\n"
    "enum class Mode : short { slow, fast = 7 };\n"
    "using Real = float;\n"
    "namespace config { constexpr long STAGES = 5; struct Pair { int a, b; }; }\n"
    "template <int V> struct Traits { static constexpr int value = V; };\n"
    "struct Job { const float *x; char tag; double scale; short taps[2]; };\n"
    "struct Options { int n; float epsilon = 0.5f; };\n"
    "union Word { int i; float f; };\n"
    "__host__ __device__ constexpr int twice(int n) { return 2 * n; }\n"
    "__device__ float helper(float x) { const float SLOPE = 2; return SLOPE * x; }\n"
    "__global__ void k(float *y, const float *x, int n) { y[0] = helper(x[n]); }\n"
    "__global__ void other(float *y, const float *x, int n) {}\n"
    "__global__ void numbers(char c, unsigned short u, long l, half h, float f, double d, bool b, Mode m) "
    "{}\n"
    "__global__ void records(Job job, Options options, dim3 shape, float2 pair) {}\n"
    "__global__ void pointers(float4 *wide, void *any, Real (*rows)[4], Job *jobs) {}\n"
    "namespace ops { template <class T, int N> __global__ void scale(T *y) {} }\n";

#define XY "float x[8] = 1, y[8];\n"
#define LAUNCH XY "k<<<1, 8>>>(y, x, 8);\n"
#define SHAPED(shape) XY "k<<<" shape ">>>(y, x, 1);"
#define SHAPE(shape) "k<<<" shape ">>>(y+0, x+0, 01)"

static const struct {
  const char *name, *script, *launches, *set, *kernel;
} plans[] = {
    {"offsets",
     XY "k<<<2, 64, 128, 0>>>(y + 2, &x[3], -2); cudaDeviceSynchronize(); k<<<1, 1>>>(y, nullptr, 258);",
     "k<<<2, 64, 128>>>(y+8, x+12, feffffff); k<<<1, 1, 0>>>(y+0, 00, 0201)"},
    {"rows", "float a[3][5] = 0; float *p = a[1] + 1; k<<<1, 1>>>(a[2], p, 0);",
     "k<<<1, 1, 0>>>(a+40, a+24, 00)"},
    {"shapes", "dim3 b(16, 4); dim3 g((100 + b.x - 1) / b.x, 2, 3);" SHAPED("g, b"),
     SHAPE("(7, 2, 3), (16, 4), 0")},
    {"every kind of number", "numbers<<<1, 1>>>('a', 65535, -1, 1, 1, 1, true, Mode::fast);",
     "numbers<<<1, 1, 0>>>(61, ffff, ffffffffffffffff, 003c, 0000803f, 000000000000f03f, 01, 07)"},
    {"numbers that are not finite",
     "numbers<<<1, 1>>>(0, 0, sizeof(FLOOR + MISSING), FLOOR, FLOOR, -FLOOR, MISSING != MISSING, 0);",
     "numbers<<<1, 1, 0>>>(00, 00, 04, 00fc, 000080ff, 000000000000f07f, 01, 00)"},
    {"structs by value",
     XY "Job job = {x + 1, 9, 2, {3, 4}}; records<<<1, 1>>>(job, Options{1, 2}, 5, make_float2(0, 1));",
     "records<<<1, 1, 0>>>(x+4 09000000000000000000000000000040030004, 0100000000000040, 050000000100000001, "
     "000000000000803f)"},
    {"members that are left out", XY "records<<<1, 1>>>({x}, {1}, {}, {});",
     "records<<<1, 1, 0>>>(x+0, 010000000000003f, 010000000100000001, 00)"},
    {"casts", "float x[2][4]; Job jobs[2]; pointers<<<1, 1>>>((float4 *)x + 1, x, x, jobs + 1);",
     "pointers<<<1, 1, 0>>>(x+16, x+0, x+0, jobs+32)"},
    {"the source's names",
     SHAPED(
         "dim3(BLOCKS(100), DEPTH, WARPS), dim3(TILE, ROWS, twice(1)), sizeof(Job) * config::STAGES * GAIN"),
     SHAPE("(4, 3, 4), (32, 8, 2), 240")},
    {"macros that call functions", SHAPED("ROOT, FLOOR < 0"), SHAPE("4, 1, 0")},
    {"template arguments", "int n = ROWS + 1; using T = half; T y[n]; ops::scale<T, n * 2><<<1, 1>>>(y);",
     "ops::scale<half, 9 * 2><<<1, 1, 0>>>(y+0)"},
    {"a type of a namespace",
     "using P = config::Pair; using Q = P; Q y[1]; ops::scale<Q, Traits<3>::value><<<1, 1>>>(y);"
     "expect y[0] { config::Pair p = {1, 2}; return p; }",
     "ops::scale<config::Pair, Traits<3>::value><<<1, 1, 0>>>(y+0)"},
    {"set a scalar", "int n = 1, m = 2 * n;" SHAPED("n, m"), SHAPE("8, 16, 0"), "n=1 << 3"},
    {"set a macro and constants", SHAPED("dim3(BLOCKS(100), DEPTH, WARPS), ROWS"), SHAPE("(7, 9, 2), 4, 0"),
     "TILE=16;DEPTH=9;WARPS=2"},
    {"set a name that only the script uses", SHAPED("COPIES, 1"), SHAPE("6, 1, 0"), "COPIES=6"},
    {"set an alias", SHAPED("sizeof(Real), 1"), SHAPE("8, 1, 0"), "Real=double"},
    {"another kernel", SHAPED("1, 1"), "other<<<1, 1, 0>>>(y+0, x+0, 01)", NULL, "other"},
    {"another instance", "int y[1]; ops::scale<int, 1><<<1, 1>>>(y);", "ops::scale<int, 2><<<1, 1, 0>>>(y+0)",
     NULL, "ops::scale<int, 2>"},
    {"a script sent with its delimiters", "/* launch\r\n * " XY " * k<<<1, 1>>>(y, x, 1);\r\n */",
     SHAPE("1, 1, 0")},
};

static Plan plan_of(const char *source, const char *script, const char *set, const char *kernel) {
  Planned planned = plan_for(source, script, set, kernel);
  require(!planned.error, "%s", planned.error);
  return planned.program.plan;
}

TEST_TABLE(plan, plans) {
  Plan plan = plan_of(SOURCE, row->script, row->set, row->kernel);
  assert_string_equal(launches_text(&plan), row->launches);
}

TEST(plan_has_buffers_checks_and_tolerances) {
  Plan plan =
      plan_of(SOURCE,
              LAUNCH "half h[TILE][2][3]; Job jobs[2]; uint8_t list[] = {1, 2, 3}; Real r[ROWS] = GAIN;\n"
                     "double flops = 2.0 * TILE;\n"
                     "expect y[i] = x[i];\n"
                     "expect within(1e-2, 0.5) h[5][j][k] { return j; }\n"
                     "expect list, r for (i < 3) { list[i] = r[i] = 0; }",
              NULL, NULL);
  assert_string_equal(
      buffers_text(&plan),
      "x 4B[8] filled; y 4B[8]; h 2B[32][2][3]; jobs 32B[2]; list 1B[3] filled; r 4B[8] filled");
  Text checks = {test_arena}, steps = {test_arena};
  FOR_EACH (check, plan.problem.checks) {
    text_item(&checks, "; ", "%s", plan.problem.buffers.items[check->buffer].name);
    if (check->tolerance.is_custom)
      text_printf(&checks, " %g %g", check->tolerance.relative, check->tolerance.absolute);
  }
  assert_string_equal(checks.data, "y; h 0.01 0.5; list; r");
  FOR_EACH (step, plan.problem.steps) text_item(&steps, " ", "%d:%lu", step->at->line, step->threads);
  assert_string_equal(steps.data, "1:8 3:3 3:8 5:8 6:6 7:3 7:8 7:3 7:3 7:8");
  assert_true(plan.flops == 64);

  const PlanBuffer *jobs = &plan.problem.buffers.items[3];
  assert_string_equal(buffer_value_name(test_arena, jobs, 9), "jobs[1].taps[1]");
  assert_int_equal(buffer_offset(jobs, 9), 32 + 26);

  Plan copy = {0};
  assert_true(wire_decode(test_arena, wire_encode(test_arena, plan_codec, &plan), plan_codec, &copy));
  assert_string_equal(launches_text(&copy), launches_text(&plan));
  assert_string_equal(buffers_text(&copy), buffers_text(&plan));
}

TEST(plan_accepts_ordinary_reference_code) {
  Plan plan = plan_of(
      SOURCE,
      LAUNCH
      "int rows = 2; int h[4] = random(0, rows); float4 v[2] = make_float4(i, 0, 1, random()); bool b[2] = "
      "random();\n"
      "expect y[i] = { double m = -std::numeric_limits<float>::infinity(), s = 0;\n"
      "  for (size_t t = 0; t < sizeof(x) / sizeof(float); ++t) m = std::max(m, x[t]), s += std::exp(x[t] - "
      "m);\n"
      "  return std::isnan(s) ? -FLT_MAX : std::clamp(s, 0, 6) * rsqrtf(rows) * rsqrt(rows) * ROOT * M_PI; "
      "};\n"
      "expect y[i] == fmaxf(x[AT(0, i) % 8], 0.f) + (Real)GAIN * config::STAGES + WARPS + "
      "static_cast<uint8_t>(i);\n"
      "expect y[i] = __half2float((half)x[i]) + tanhf(erf(i)) + pow(i, 2) + abs(x[i]) + __popc(i) + "
      "(int)Mode::fast;\n"
      "expect v[i].w = v[i].x + b[i];\n"
      "expect y { double sum = 0; for (int i = 0; i < 8; i++) y[i] = sum += x[i]; }\n"
      "expect y for (r < rows) { int at = 4 * r; y[at] = 1; y[at] = y[at] + 1; y[at] /= 2; }",
      NULL, NULL);
  assert_int_equal(plan.problem.checks.count, 6);
}

static const char *reference_ptx(const char *expect) {
  return plan_of(SOURCE, FORMAT(LAUNCH "int h[8] = 0; long long l[2] = 0;%s", expect), NULL, NULL)
      .problem.reference.ptx;
}

TEST(plan_makes_shared_updates_atomic) {
  const char *ptx = reference_ptx("expect x, h, l for (i < 8) { x[0] += i; int bin = i / 2; ++h[h[bin]++ % "
                                  "2]; l[0] |= 1 << i; l[1]--; }");
  const char *wanted[] = {".add.f64", ".add.u32", ".or.b64", ".add.u64"};
  for (size_t i = 0; i < COUNT_OF(wanted); i++)
    require(strstr(ptx, FORMAT("global%s", wanted[i])) || strstr(ptx, FORMAT("atom%s", wanted[i])),
            "no atomic %s in:\n%s", wanted[i], ptx);
  assert_lacks(reference_ptx("expect x for (i < 8) { x[i] += i; }"), ".add.f64");
}

TEST(plan_keeps_the_problem_when_the_kernel_is_edited) {
  const char *script = LAUNCH "expect y[i] = GAIN * x[i];";
  Plan plans_made[] = {plan_of(SOURCE, script, NULL, NULL),
                       plan_of(replaced(SOURCE, "x[n]", "x[n - 1]"), script, NULL, NULL),
                       plan_of(SOURCE, script, "GAIN=2", NULL)};
  Hash hashes[COUNT_OF(plans_made)];
  for (size_t i = 0; i < COUNT_OF(hashes); i++)
    hashes[i] = hash_bytes(wire_encode(test_arena, problem_codec, &plans_made[i].problem));
  assert_true(hash_equal(hashes[0], hashes[1]));
  assert_false(hash_equal(hashes[0], hashes[2]));
}

static const struct {
  const char *name, *script, *place, *advice, *set;
} refusals[] = {
    {"too few arguments", XY "k<<<1, 1>>>(y, x);", "launch:2:1:", "k(float *y, const float *x, int n)"},
    {"another element type", "int y[8]; k<<<1, 1>>>(y, 0, 1);", "launch:1:23:", "write `(float *)y`"},
    {"a buffer for a number", XY "k<<<1, 1>>>(y, x, x);", "launch:2:19:", "is a buffer, but int is needed"},
    {"a number for a buffer", XY "k<<<1, 1>>>(y, 8, 8);", "launch:2:16:", "float * is needed"},
    {"a fraction for an int", XY "k<<<1, 1>>>(y, x, 0.5f);", "launch:2:19:", "not a whole number"},
    {"a size that an int cannot hold", XY "k<<<1, 1>>>(y, x, 1LL << 31);",
     "launch:2:19:", "does not fit in int"},
    {"a scalar's address", XY "float s = 0; k<<<1, 1>>>(&s, x, 1);",
     "launch:2:26:", "a buffer of one element"},
    {"a misspelt name", SHAPED("TYLE, 1"), "launch:2:5:", "did you mean `TILE`?"},
    {"an unknown function", SHAPED("divup(8, 2), 1"), "launch:2:5:", "ceil_div"},
    {"a function that is not constant", SHAPED("helper(1), 1"),
     "launch:2:5:", "the source cannot give `helper(1)`"},
    {"a macro of itself", SHAPED("LOOP, 1"), "launch:2:5:", "`LOOP`"},
    {"a thread's index", LAUNCH "expect y[i] = threadIdx.x;", "launch:3:15:", "the element's indices"},
    {"the source's array", LAUNCH "expect y[i] = TAPS[0];", "launch:3:15:", "source's arrays cannot be read"},
    {"a whole buffer as contents", LAUNCH "float z[8] = x;", "launch:3:7:", "one index for each"},
    {"a template in an expect", LAUNCH "expect y[i] = Traits<1>::value;",
     "launch:3:15:", "in the script first"},
    {"an unknown kernel", "nothing<<<1, 1>>>();", "launch:1:1:", "its kernels are: k, other,"},
    {"a device function", "helper<<<1, 1>>>(1);", "", "non-__global__ function"},
    {"a bare template", "int y[1]; ops::scale<<<1, 1>>>(y);", "launch:1:11:", "template <class T, int N>"},
    {"a constructor", "Options o(1, 2);" LAUNCH, "launch:1:10:", "runs no constructor"},
    {"too many members", "Options o = {1, 2, 3};" LAUNCH, "launch:1:13:", "takes 2 values"},
    {"a union", "Word w[2];" LAUNCH, "launch:1:6:", "cannot hold Word"},
    {"no launch", XY, "", "launches nothing"},
    {"the source's function in an expect", LAUNCH "expect y[i] = helper(x[i]);",
     "launch:3:15:", "independent of the kernel"},
    {"a flat index", "int a[2][4] = 0;" LAUNCH "expect y[i] = 2 * a[i];",
     "launch:3:17:", "one index for each"},
    {"an unknown index", LAUNCH "expect y[i] = x[j];", "launch:3:17:", "`j` is declared neither"},
    {"a missing return", LAUNCH "expect y[i] { double s = x[i]; }", "launch:3:", "return"},
    {"a sum", LAUNCH "expect y[0] = sum(x);", "launch:3:15:", "write the loop"},
    {"randn", "float z[2] = randn();" LAUNCH, "launch:1:14:", "write normal()"},
    {"random with one bound", "int z[2] = random(10);" LAUNCH, "launch:1:12:", "random(low, high)"},
    {"an input that is assigned", LAUNCH "expect y for (i < 8) { x[i] = 0; }",
     "launch:3:24:", "can be assigned"},
    {"bytes that passes share", "char c[2] = 0;" LAUNCH "expect c for (i < 8) { c[i % 2]++; }",
     "launch:3:", "under 4 bytes"},
    {"set a misspelt name", LAUNCH, "", "did you mean `TILE`?", "TILES=1"},
    {"set a buffer", LAUNCH, "", "not a scalar of the script", "x=1"},
    {"set a local", LAUNCH, "", "not a scalar of the script", "SLOPE=1"},
    {"set a template's parameter", LAUNCH, "", "not a scalar of the script", "N=1"},
    {"set a fraction", "int n = 1;" LAUNCH, "in `set`:", "not a whole number", "n=2.5"},
};

TEST_TABLE(plan_refuses, refusals) {
  // An early NVRTC does not notice the first, and puts the second at another column.
  if (str_equal(row->name, "a missing return") || str_starts(row->name, "a whole buffer as"))
    skip_before_cuda(12080);
  const char *error = plan_for(SOURCE, row->script, row->set, NULL).error;
  require(error && str_starts(error, row->place), "expected %s in:\n%s", row->place, error);
  assert_contains(error, row->advice);
}

TEST(plan_finds_the_script_among_comments) {
  const char *source = "/* launch the kernel; then wait */\n"
                       "__global__ void k(int n) {}\n"
                       "/**\n * launch:\n * int n = 2\n *   * 3;\n * k<<<n, 1>>>(n / ZERO);\n */";
  Plan plan = plan_of(replaced(source, "ZERO", "2"), NULL, NULL, NULL);
  assert_string_equal(launches_text(&plan), "k<<<6, 1, 0>>>(03)");
  assert_contains(plan_for(replaced(source, "ZERO", "0"), NULL, NULL, NULL).error,
                  "source.cu:7:18: this divides");
  assert_contains(plan_for("/* launch with 32 threads */", NULL, NULL, NULL).error, "needs a launch script");
}
