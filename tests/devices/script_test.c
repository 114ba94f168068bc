// Control flow, extern, setup and verify.
#include "tests/support/call.h"

static const char SOURCE[] =
    "#define TILE 32\n"
    "constexpr int LIMIT = 3;\n"
    "#define AT (blockIdx.x * blockDim.x + threadIdx.x)\n"
    "struct Line { float slope; int lift; };\n"
    "__constant__ float taps[9];\n"
    "static __constant__ float gain;\n"
    "namespace fit { __constant__ Line line; }\n"
    "__device__ int counter = 5, table[64];\n"
    "__device__ float *pointer;\n"
    "__global__ void step(float *y, const float *x) { y[AT] = x[AT] + 1; }\n"
    "__global__ void bump(int *y, int by) { y[AT] += by; }\n"
    "template <int BY> __global__ void add(int *y) { y[AT] += BY; }\n"
    "__global__ void halve(float *y, const float *x, int m) { if (AT < m / 2) y[AT] = x[2 * AT] + x[2 * AT + "
    "1]; }\n"
    "__global__ void filter(float *y) { y[AT] = gain * taps[AT % 9] + fit::line.slope * fit::line.lift; }\n"
    "__global__ void tally() { atomicAdd(&counter, LIMIT - 2); }\n"
    "__global__ void squares(int *x) { x[AT] = AT * AT, table[AT] = 3 * AT; }\n"
    "__global__ void look(int *y, const int *x) { y[AT] = x[AT] + table[AT]++; }\n"
    "__global__ void point(float *x) { pointer = x; }\n"
    "__global__ void reserve() { pointer = new float[2]{7, 8}; }\n"
    "__global__ void follow(float *y) { y[AT] = pointer[AT]; }\n"
    "__global__ void sum(float *total, const float *x) { atomicAdd(total, x[AT]); }\n"
    "__global__ void sort(int *key, int *from, int n, int flaw) {\n"
    "  int mine = key[AT], rank = 0;\n"
    "  for (int j = 0; j < n; j++) rank += key[j] < mine || (key[j] == mine && j < AT);\n"
    "  __syncthreads();\n"
    "  key[rank] = rank == flaw ? -1 : mine, from[rank] = rank == -flaw ? 999 : AT;\n"
    "}\n";

#define SORT(flaw) "int n = 64; int key[n] = random(), from[n]; sort<<<1, n>>>(key, from, n, " flaw ");\n"
#define IN_ORDER "verify for (i < n - 1) { assert(key[i] <= key[i + 1]); }\n"
#define PERMUTED "verify for (i < n) { assert(key[i] == initial(key)[from[i]]); }\n"
#define STEPS(count)                                                                                         \
  "float x[64] = random(), y[64];\nfor (int s = 0; s < " count                                               \
  "; s++) { step<<<2, TILE>>>(y, x); swap(x, y); }\n"
#define FILTER                                                                                               \
  "extern float gain = 2; extern Line fit::line = {0.5f, 4}; float y[32]; filter<<<1, 32>>>(y);\n"

static const struct {
  const char *name, *launch;
} right[] = {
    {"an even number of swaps", STEPS("4") "expect x[i] = x[i] + 4;"},
    {"an odd number of swaps", STEPS("3") "expect x[i] = x[i] + 3; expect y[i] = x[i] + 2;"},
    {"assigning after swaps", STEPS("3") "expect x for (i < 64) { x[i] += 3; }"},
    {"verifying after swaps",
     STEPS("3") "verify for (i < 64) { assert(fabs(x[i] - initial(x)[i] - 3) < 1e-5); }"},
    {"a bound from the source", STEPS("TILE / 8 + 1") "expect x[i] = x[i] + 5;"},
    {"a shrinking loop",
     "float x[256] = 1, y[256]; int m = 256;\n"
     "while (m > 1) { halve<<<1, 128>>>(y, x, m); std::swap(x, y); m /= 2; }\nexpect x[0] = 256;"},
    {"pointers that are swapped",
     "float a[32] = 0, b[32]; float *from = a, *to = b;\n"
     "for (int s = 0; s < 3; ++s) { step<<<1, 32>>>(to, from); swap(from, to); }\nexpect b[i] = 3;"},
    {"a pointer that moves", "int y[4][32] = 0; int *row = y;\nfor (int r = 0; r < 4; r++, row += 32) "
                             "bump<<<1, 32>>>(row, r);\nexpect y[r][c] = r;"},
    {"if, else, break and continue",
     "int y[32] = 0;\nfor (int a = 0;; a++) {\n if (a == 1) continue; else if (a == 4) break;\n"
     " for (int b = 1; b < 8; b <<= 1) if (b != 2) bump<<<1, 32>>>(y, a * b); else { int a = 100; bump<<<1, "
     "32>>>(y, a); }\n}\n"
     "expect y[i] = 5 * 5 + 300;"},
    {"a loop over template arguments",
     "int y[32] = 0; for (int by = 1; by <= 3; by++) add<by><<<1, 32>>>(y); expect y[i] = 6;"},
    {"memsets between launches",
     "int y[32]; cudaMemset(y, 0, sizeof y); bump<<<1, 32>>>(y, 7); cudaMemset(y + 8, 255, 4 * "
     "sizeof(int));\n"
     "bump<<<1, 32>>>(y, 2); cudaMemset(&y[31], 1, 1); expect y[i] = i == 31 ? 1 : i / 4 == 2 ? 1 : 9;"},
    {"asserts that hold", "int y[32] = 0; assert(TILE % 8 == 0 && \"why\"); static_assert(TILE > 1, "
                          "\"why\"); bump<<<1, 32>>>(y, 1); expect y[i] = 1;"},
    {"constants",
     "extern float taps[9] = random();" FILTER "expect y[i] = gain * taps[i % 9] + line.slope * line.lift;"},
    {"the start of a constant", "extern __constant__ float taps[2] = {1, 2};" FILTER
                                "expect y[i] = 2 + (i % 9 < 2 ? 2 * (i % 9 + 1) : 0);"},
    {"a variable that is checked",
     "extern int counter = 10; tally<<<2, 32>>>(); expect counter = counter + 64;"},
    {"a variable with the source's own value",
     "extern int counter; tally<<<2, 32>>>(); expect counter = 69;"},
    {"a variable that is added to",
     "extern int counter = 1; tally<<<2, 32>>>(); expect counter for (t < 64) { counter += 1; }"},
    {"a variable as an argument", "extern int table[64] = i; bump<<<1, 64>>>(table, 2); cudaMemset(table, 0, "
                                  "4); expect table[i] = i ? i + 2 : 0;"},
    {"a setup launch", "int x[64], y[64]; setup squares<<<1, 64>>>(x); look<<<1, 64>>>(y, x); expect y[i] = "
                       "x[i] + 3 * i;"},
    {"a setup launch that changes an extern",
     "extern int counter; setup tally<<<1, 32>>>(); tally<<<1, 1>>>(); verify { assert(initial(counter) == "
     "37 && counter == 38); }"},
    {"a pointer left by a setup",
     "float x[32] = random(), y[32]; setup point<<<1, 1>>>(x); follow<<<1, 32>>>(y); expect y[i] = x[i];"},
    {"memory that a setup allocates",
     "float y[2]; setup reserve<<<1, 1>>>(); follow<<<1, 2>>>(y); expect y[i] = 7 + i;"},
    {"setups in order",
     "int x[64]; setup for (r < 64) { x[r] = r; }\nfor (int s = 0; s < 2; s++) setup bump<<<1, 64>>>(x, "
     "10);\n"
     "setup { for (int r = 1; r < 64; r++) x[r] += x[r - 1]; }\nint y[64] = x[i]; bump<<<1, 64>>>(y, 1);\n"
     "expect y[i] = i * (i + 1) / 2 + 20 * (i + 1) + 1;"},
    {"a setup that counts and shuffles",
     "int bins[32] = 0, order[32] = i; setup for (t < 320) { bins[t % 32]++; }\n"
     "setup { for (int t = 31; t > 0; t--) swap(order[t], order[random(0, t + 1)]); }\nbump<<<1, 32>>>(bins, "
     "1); expect bins[i] = 11;\n"
     "verify { unsigned seen = 0; int moved = 0; for (int t = 0; t < 32; t++) seen |= 1u << order[t], moved "
     "+= order[t] != t;\n"
     "  assert(seen == ~0u && moved > 16 && bins[0]); }"},
    {"a verify through another name", SORT("1000") "verify for (i < n - 1) { auto sorted = key; "
                                                   "assert(from[i] < n && sorted[i] <= sorted[i + 1]); }"},
    {"a sort", SORT("1000") IN_ORDER PERMUTED},
    {"one element from a body",
     "float x[64] = random(0, 1), total[1] = 0; sum<<<2, 32>>>(total, x);\n"
     "expect total { double s = 0; for (int t = 0; t < 64; t++) s += x[t]; return s; }"},
};

TEST_TABLE(script_runs, right) {
  json_t *report = call_on("cuda_run", SOURCE, row->launch, "");
  assert_at(report, "verdict", "pass");
  assert_at(report, "checks.0.passed", "true");
  assert_at(report, "findings.0", "(absent)");
}

static const struct {
  const char *name, *launch, *verdict, *rule, *message;
} found[] = {
    {"a step too few", STEPS("3") "expect x[i] = x[i] + 4;", "fail", "wrong-result", "64 of 64 values in x"},
    {"a swap with no launch", STEPS("2") "float z[64]; swap(x, z); expect x[i] = x[i] + 2;", "fail",
     "unwritten-output", "in x were never written"},
    {"a key out of order", SORT("20") IN_ORDER, "fail", "wrong-result",
     "assert(key[i] <= key[i + 1]) is false for i = 19; the verify fails in 1 of its 63"},
    {"the second assert of a grid",
     "int y[4][8] = 0; bump<<<1, 19>>>(y, 1); verify for (r < 4, c < 8) { assert(r < 4); assert(y[r][c]); }",
     "fail", "wrong-result", "assert(y[r][c]) is false for r = 2, c = 3; the verify fails in 13 of"},
    {"an index that is guarded",
     SORT("-7") "verify for (i < n) { assert(from[i] < n); assert(key[i] == initial(key)[from[i]]); }",
     "fail", "wrong-result", "assert(from[i] < n) is false for i = 7"},
    {"an index that is not", SORT("-7") PERMUTED, "incomplete", "launch-script", "indexes `key` with 999"},
    {"a verify of what nothing wrote",
     "int y[32], z[32] = 0; bump<<<1, 32>>>(z, 1); verify for (i < 31) { assert(y[i] <= y[i + 1]); }", "pass",
     "weak-check", "left y untouched"},
    {"a wrong variable", "extern int counter = 0; tally<<<1, 32>>>(); expect counter = 33;", "fail",
     "wrong-result", "is 32, want 33"},
    {"a setup that overruns", "int x[60], y[32]; setup squares<<<1, 64>>>(x); look<<<1, 32>>>(y, x);", "fail",
     "out-of-bounds", "past the end of x"},
    {"a setup that cannot launch", "int x[64]; setup squares<<<0, 64>>>(x); bump<<<1, 32>>>(x, 1);", "fail",
     "launch-config", "squares cannot launch"},
    {"a grid that clusters do not divide", "int y[96] = 0; bump<<<3, 32, 0, cluster(2)>>>(y, 1);", "fail",
     "launch-config", "not a multiple of the cluster 2"},
    {"too large a cluster", "int y[32] = 0; bump<<<32, 1, 0, cluster(32, 1, 1)>>>(y, 1);", "fail",
     "launch-config", "the limit is 16"},
};

TEST_TABLE(script_finds, found) {
  json_t *report = call_on("cuda_run", SOURCE, row->launch, "");
  assert_at(report, "verdict", row->verdict);
  assert_contains(text_at(finding_of(report, row->rule), "message"), row->message);
}

#define BUMP "int y[32] = 0; bump<<<1, 32>>>(y, 1);"
#define MAP(arguments) "half a[64][72] = 0; CUtensorMap map = tensor_map(" arguments ");" BUMP

static const struct {
  const char *name, *launch, *error;
} refused[] = {
    {"a false assert", "int n = 100; assert(n % TILE == 0);" BUMP,
     "launch:1:14: this assert is false, with n = 100, TILE = 32"},
    {"an assert on results", BUMP "assert(y[0] == 1);", "write `verify { assert(...); }`"},
    {"an endless loop", "for (int s = 0; s < 4; s += 0) {}" BUMP, "check that this one ends"},
    {"a counter that overflows", "for (int s = 1; s; s *= 2) {}" BUMP, "launch:1:22:"},
    {"a name after its block", "for (int s = 0; s < 4; s++) {} int y[s];", "`s` is declared neither"},
    {"a buffer in a loop", "for (int s = 0; s < 4; s++) { int z[4]; }", "declare buffers outside"},
    {"a break with no loop", "if (1) break;", "in no loop"},
    {"a parallel loop around a launch", "for (s < 4) tally<<<1, 1>>>();", "for (int i = 0; i < n; i++)"},
    {"an open brace", "if (1) { tally<<<1, 1>>>();", "never closed"},
    {"unlike buffers", "float a[4], b[8]; swap(a, b);", "float[4] and float[8]"},
    {"assigning a buffer", "float a[4], b[4]; a = b;", "swap(x, y)"},
    {"swapping a variable", "extern int table[64]; int y[64]; swap(y, table);", "variable of the source"},
    {"a memset past the end", BUMP "cudaMemset(y + 1, 0, sizeof y);",
     "128 bytes from byte 4 of `y`, which has 128"},
    {"no such variable", "extern float tapz[9] = 0;" BUMP, "no __device__ or __constant__ variable `tapz`"},
    {"a variable of another type", "extern double taps[4] = 0;" BUMP,
     "is float[9], which cannot hold double[4]"},
    {"a variable that is too small", "extern float taps[10] = 0;" BUMP, "cannot hold float[10]"},
    {"a variable that is a pointer", "extern float pointer = 0;" BUMP, "is a pointer"},
    {"a constant that is no variable", "extern int TILE = 0;" BUMP, "`TILE`"},
    {"a constant that is built in", "extern int LIMIT = 0;" BUMP, "`set` gives it another"},
    {"a late setup", BUMP "\nsetup { y[0] = 1; }", "must come before line 1"},
    {"a launch in a setup's body", "setup { tally<<<1, 1>>>(); }", "put `setup` before each launch"},
    {"a setup out of range", "int x[4]; setup for (r < 5) { x[r] = 1; }" BUMP, "indexes `x` with 4"},
    {"a verify with no assert", BUMP "verify { int a = y[0]; }", "no `assert`"},
    {"a verify of first contents alone", BUMP "verify { assert(initial(y)[0] == 0); }",
     "final contents of no buffer"},
    {"a verify that assigns", BUMP "verify { y[0] = 1; assert(y[0]); }", "can be assigned"},
    {"initial() of an output", SORT("0") "verify { assert(initial(from)[0] == from[0]); }",
     "had no contents"},
    {"initial() in an expect", BUMP "expect y[i] = initial(y)[i];", "only a verify has initial(x)"},
    {"a body's value for many elements", BUMP "expect y { return 1; }", "write `y[i]`"},
    {"a map with no box", MAP("a"), "box(64, 64)"},
    {"a box of another rank", MAP("a, box(8)"), "each of the 2 dimensions"},
    {"a large box", MAP("a, box(512, 8)"), "at most 256"},
    {"a narrow box", MAP("a, box(8, 4)"), "multiple of 16 bytes, and is 8"},
    {"a box over its swizzle", MAP("a, box(8, 64), swizzle(64)"),
     "128 bytes, and must fit in the swizzle's 64"},
    {"an odd swizzle", MAP("a, box(8, 8), swizzle(48)"), "32, 64 or 128"},
    {"an odd stride", MAP("a, box(8, 8), shape(8, 12)"), "one is 24"},
    {"an odd start", MAP("a + 1, box(8), shape(8)"), "not at 2"},
    {"a view past the end", MAP("a, box(8, 8), shape(64, 64), strides(80)"), "of a buffer of 9216"},
};

TEST_TABLE(script_refuses, refused) {
  json_t *report = call_on("cuda_run", SOURCE, row->launch, "");
  require(strstr(text_at(report, "error"), row->error), "expected \"%s\" in:\n%s", row->error, dump(report));
}

TEST(script_prints_what_a_name_means_in_the_end) {
  json_t *report = call_on("cuda_run", SOURCE, "float x[32] = 0, y[32]; step<<<1, 32>>>(y, x); swap(x, y);",
                           "'print': ['x', 'y']");
  assert_at(report, "buffers.0.values.0", "1");
  assert_at(report, "buffers.1.values.0", "0");
}

TEST(script_setups_hold_when_the_call_is_repeated) {
  const char *launch =
      "int x[64], y[64]; setup squares<<<1, 64>>>(x); look<<<1, 64>>>(y, x); expect y[i] = i * i + 3 * i;";
  for (int i = 0; i < 2; i++) assert_at(call_on("cuda_run", SOURCE, launch, ""), "verdict", "pass");
  assert_at(call_on("cuda_run", replaced(SOURCE, "AT * AT", "AT"), launch, ""), "verdict", "fail");
}
