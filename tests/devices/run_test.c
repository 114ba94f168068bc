// cuda_run, from a script and a kernel to a verdict.
#include "tests/support/call.h"

#define INDEX "int i = blockIdx.x * blockDim.x + threadIdx.x; "
#define KERNEL(parameters, body) "__global__ void k(" parameters ") {\n" INDEX body "\n}\n"
#define UNARY(type, body) KERNEL(type " *y, const " type " *x, int n", body)
#define VECTORS(type, contents) "int n = 1000; " type " x[n] = " contents "; " type " y[n];\n"
#define LAUNCH "k<<<ceil_div(n, 128), 128>>>(y, x, n);\n"
#define DOUBLING UNARY("float", "if (i < n) y[i] = 2 * x[i];")
#define DOUBLED VECTORS("float", "random()") LAUNCH "expect y[i] = 2 * x[i];"
#define NOTHING "__global__ void k() {}\n"
#define COPY_BYTES KERNEL("char *y, const char *x, int n", "if (i < n) y[i] = x[i];")
#define COPY_LAUNCH "k<<<ceil_div(sizeof(x), 128), 128>>>((char *)y, (char *)x, sizeof(x));\n"
#define PARTICLE "struct Particle { float3 at; unsigned char kind; double mass[2]; };\n"

static const struct {
  const char *name, *source, *launch, *arguments;
} right[] = {
    {"a tail", DOUBLING, DOUBLED},
    {"in place", KERNEL("float *y, float a", "y[i] = a * y[i] + 1;"),
     "float a = 2.5f; float y[256] = normal(1, 2); k<<<2, 128>>>(y, a); expect y[i] = a * y[i] + 1;"},
    {"two launches and an offset", DOUBLING,
     "int n = 100; float x[n + 3] = i; float t[n], y[n]; k<<<1, 128>>>(t, x + 3, n); k<<<1, 128>>>(y, t, n); "
     "expect y[i] = 4 * (i + 3);"},
    {"half", "#include <cuda_fp16.h>\n" UNARY("half", "if (i < n) y[i] = x[i] * x[i];"),
     VECTORS("half", "random()") LAUNCH "expect y[i] = x[i] * x[i];"},
    {"half rounds as CUDA's does",
     "#include <cuda_fp16.h>\n" KERNEL("half *y, const float *x, int n", "if (i < n) y[i] = x[i];"),
     "int n = 1000; float x[n] = random() * exp2(i % 40 - 26); half y[n];" LAUNCH
     "expect within(0, 0) y[i] = (half)x[i];"},
    {"bf16 rounds as CUDA's does",
     "#include <cuda_bf16.h>\n" KERNEL("__nv_bfloat16 *y, const float *x, int n", "if (i < n) y[i] = x[i];"),
     "int n = 1000; float x[n] = normal(0, 1e4); __nv_bfloat16 y[n];" LAUNCH
     "expect within(0, 0) y[i] = __float2bfloat16(x[i]);"},
    {"FP8 is read as CUDA reads it",
     "#include <cuda_fp8.h>\n" KERNEL("float *y, const __nv_fp8_e4m3 *a, const __nv_fp8_e5m2 *b",
                                      "y[i] = float(a[i]) + float(b[i]);"),
     "__nv_fp8_e4m3 a[512] = normal(0, 3); __nv_fp8_e5m2 b[512] = normal(0, 3); float y[512]; k<<<4, "
     "128>>>(y, a, b);"
     "expect within(1e-7, 0) y[i] = a[i] + b[i];"},
    {"64-bit integers are exact", UNARY("long long", "if (i < n) y[i] = x[i] + 1;"),
     VECTORS("long long", "(1LL << 60) + i") LAUNCH "expect y[i] = x[i] + 1;"},
    {"vectors", UNARY("float4", "if (i < n) y[i] = make_float4(x[i].w, x[i].z, x[i].y, x[i].x);"),
     VECTORS("float4", "random()") LAUNCH "expect y[i] { float4 v = x[i]; return {v.w, v.z, v.y, v.x}; }"},
    {"a struct's members", PARTICLE KERNEL("Particle *p", "p[i].at.y += p[i].mass[1]; p[i].kind++;"),
     "Particle p[128] = random(); k<<<1, 128>>>(p); expect p[i].at.y = p[i].at.y + p[i].mass[1]; expect "
     "p[i].kind = p[i].kind + 1;"},
    {"a whole struct", PARTICLE KERNEL("Particle *p", "p[i].mass[0] *= 2;"),
     "Particle p[128] = Particle{{1, i, random()}, 7, {i + 1, 2}}; k<<<1, 128>>>(p); expect p[i] { Particle "
     "q = p[i]; q.mass[0] = 2 * i + 2; return q; }"},
    {"a struct by value",
     "struct Job { const float *x; float scale; int n; };\n" KERNEL(
         "float *y, Job job", "if (i < job.n) y[i] = job.scale * job.x[i];"),
     VECTORS("float",
             "random()") "Job job = {x, 3, n}; k<<<8, 128>>>(y, job); expect y[i] = job.scale * x[i];"},
    {"a list", COPY_BYTES,
     "short x[2][3] = {{1, 2}, {-4, 5, 6}}; short y[6];" COPY_LAUNCH
     "expect y[i] { int v[] = {1, 2, 0, -4, 5, 6}; return v[i]; }"},
    {"contents from contents", COPY_BYTES,
     "int a[3][4][5] = 100 * i + 10 * j + k; int x[60] = a[i / 20][i / 5 % 4][i % 5]; int "
     "y[3][4][5];" COPY_LAUNCH "expect y[p][q][r] = 100 * p + 10 * q + r;"},
    {"random stays in its range", KERNEL("int *ok", "*ok = 1;"),
     "int n = 20000; half h[n] = random(); float f[n] = random(2, 3); int d[n] = random(); int e[n] = "
     "random(-3, 2); double g[n] = normal(5, 2);"
     "int ok[1]; k<<<1, 1>>>(ok);"
     "expect ok { double lo = 9, hi = -9, mean = 0, square = 0; int least = 99, most = 0, bad = 0;"
     "  for (int t = 0; t < n; t++) { lo = min(lo, h[t]); hi = max(hi, h[t]); least = min(least, d[t]); most "
     "= max(most, d[t]);"
     "    bad += f[t] < 2 || f[t] >= 3 || e[t] < -3 || e[t] > 1; mean += g[t] / n; square += pow(g[t] - 5, "
     "2) / n; }"
     "  ok[0] = !bad && lo >= -1 && lo < -0.99 && hi < 1 && hi > 0.99 && least == 0 && most == 99 && "
     "abs(mean - 5) < 0.05 && abs(square - 4) < 0.15; }"},
    {"a reference that assigns",
     KERNEL("float *y, float *mean, const float *x",
            "float s = 0; for (int c = 0; c < 8; c++) s += x[i * 8 + c] / 8; mean[i] = s;"
            "for (int c = 0; c < 8; c++) y[i * 8 + c] = x[i * 8 + c] - s;"),
     "int rows = 64; float x[rows][8] = random(); float y[rows][8], mean[rows]; k<<<1, rows>>>(y, mean, x);"
     "expect y, mean for (r < rows) { mean[r] = 0; for (int c = 0; c < 8; c++) mean[r] += x[r][c] / 8;"
     "  for (int c = 0; c < 8; c++) y[r][c] = x[r][c] - mean[r]; }"},
    {"what a reference does not assign is free", UNARY("int", "if (i < n / 2) y[i] = x[i] % 2;"),
     VECTORS("int", "random()") LAUNCH "expect y for (i < n / 2) { y[i] = x[i] % 2; }"},
    {"a parallel histogram", KERNEL("unsigned *bins, const int *x", "atomicAdd(&bins[x[i]], 1);"),
     "int x[1024] = random(0, 16); unsigned bins[16] = 0; k<<<8, 128>>>(bins, x); expect bins for (i < 1024) "
     "{ atomicAdd(&bins[x[i]], 1); }"},
    {"a reference whose passes add to one element",
     KERNEL("float *sum, const float *x", "atomicAdd(sum, x[i]);"),
     "float x[1024] = random(0, 1); float sum[1] = 0; k<<<8, 128>>>(sum, x); expect sum for (i < 1024) { "
     "sum[0] += x[i]; }"},
    {"the source's names",
     "#define AT(r, c) ((r) * COLS + (c))\n#define ROWS 4\nconstexpr int COLS = 2 * ROWS;\nconst float GAIN "
     "= 1.5f;\nusing real = float;\n"
     "namespace tuning { enum { BIAS = 3 }; }\n"
     "template <class T, int N> __global__ void k(T *y, const T *x) { y[threadIdx.x] = GAIN * x[threadIdx.x] "
     "+ N; }\n",
     "int extra = ROWS + 1; real x[ROWS * COLS] = random(); real y[ROWS][COLS]; k<real, extra><<<1, AT(ROWS, "
     "0)>>>(y, x);"
     "expect y[r][c] = GAIN * (real)x[AT(r, c)] + tuning::BIAS + ROWS - 2;",
     "'set': {'ROWS': 8}"},
    {"infinity matches itself", UNARY("float", "if (i < n) y[i] = i ? x[i] : -INFINITY;"),
     VECTORS("float", "random()") LAUNCH "expect y[i] = i ? x[i] : -INFINITY;"},
    {"a wider tolerance", UNARY("float", "if (i < n) y[i] = 1.005f * x[i];"),
     VECTORS("float", "random()") LAUNCH "expect within(1e-2, 0) y[i] = x[i];"},
    {"much shared memory",
     "extern __shared__ float s[];\n" UNARY(
         "float", "s[20000 + i] = x[i]; __syncthreads(); y[i] = s[20000 + n - 1 - i];"),
     VECTORS("float", "random()") "k<<<1, n, 84000>>>(y, x, n); expect y[i] = x[n - 1 - i];"},
    {"a variable starts afresh", "__device__ int calls = 5;\n" KERNEL("int *y", "*y = calls++;"),
     "int y[1]; k<<<1, 1>>>(y); k<<<1, 1>>>(y); expect y = 6;"},
};

TEST_TABLE(run_passes, right) {
  for (int again = 0; again < 2; again++) {
    json_t *report = call_on("cuda_run", row->source, row->launch, row->arguments ? row->arguments : "");
    assert_at(report, "verdict", "pass");
    assert_at(report, "checks.0.passed", "true");
    assert_false(has_finding(report, "weak-check"));
    assert_contains(text_at(report, "summary"), "races were not looked for");
  }
}

static const struct {
  const char *name, *source, *launch, *rule, *message;
  int line;
} faulty[] = {
    {"wrong values", UNARY("int", "if (i < n) y[i] = x[i] + (i % 100 == 7);"),
     VECTORS("int", "i") LAUNCH "expect y[i] = x[i];", "wrong-result",
     "10 of 1000 values in y were wrong: y[7] is 8, want 7; y[107] is 108, want 107; y[207] is 208, want "
     "207; y[307] is 308, want 307; "
     "y[407] is 408, want 407; the last is y[907]",
     3},
    {"just past the tolerance", UNARY("float", "if (i < n) y[i] = x[i] * (i == 5 ? 1.00021f : 1.00019f);"),
     VECTORS("float", "3") LAUNCH "expect y[i] = 3;", "wrong-result",
     "1 of 1000 values in y was wrong: y[5] is 3.00063", 3},
    {"an outlier does not widen it", UNARY("float", "if (i < n) y[i] = x[i] + 0.01f;"),
     VECTORS("float", "i ? 1 : 1e30") LAUNCH "expect y[i] = x[i];", "wrong-result", "999 of 1000"},
    {"a NaN", UNARY("float", "if (i < n) y[i] = i == 3 ? x[i] * 0 * INFINITY : 2 * x[i];"), DOUBLED,
     "wrong-result", "y[3] is NaN"},
    {"a NaN on both sides", UNARY("float", "if (i < n) y[i] = sqrtf(x[i]);"),
     VECTORS("float", "i - 1") LAUNCH "expect y[i] = sqrt(x[i]);", "wrong-result", "y[0] is NaN, want NaN"},
    {"the last bit of 64", UNARY("long long", "if (i < n) y[i] = x[i];"),
     VECTORS("long long", "1LL << 60") LAUNCH "expect y[i] = x[i] + (i == 9);", "wrong-result",
     "y[9] is 1152921504606846976, want 1152921504606846977"},
    {"a struct's member", PARTICLE KERNEL("Particle *p", "if (i == 2) p[i].mass[1] = 9;"),
     "Particle p[4] = 1; k<<<1, 4>>>(p); expect p[i] = p[i];", "wrong-result", "p[2].mass[1] is 9, want 1"},
    {"adding to no contents", UNARY("float", "if (i < n) y[i] += 2 * x[i];"), DOUBLED, "wrong-result",
     "y[0] is NaN"},
    {"the source's macros do not reach the reference",
     "#define exp(x) 1.0f\n" UNARY("float", "if (i < n) y[i] = exp(x[i]);"),
     VECTORS("float", "1") LAUNCH "expect y[i] = exp(x[i]);", "wrong-result", "want 2.718282"},
    {"a missing tail", DOUBLING, VECTORS("float", "1") "k<<<n / 128, 128>>>(y, x, n);\nexpect y[i] = 2;",
     "unwritten-output", "104 of 1000 values in y were never written: y[896] is unwritten, want 2"},
    {"poison that is the right answer", NOTHING, "unsigned char y[256]; k<<<1, 1>>>(); expect y[i] = i;",
     "unwritten-output", "256 of 256"},
    {"poison that a reference assigns", NOTHING,
     "unsigned char y[256]; k<<<1, 1>>>(); expect y for (i < 256) { y[i] = i; }", "unwritten-output",
     "256 of 256"},
    {"an overrun", UNARY("float", "y[i] = 2;"), VECTORS("float", "1") LAUNCH "expect y[i] = 2;",
     "out-of-bounds", "past the end of y"},
    {"an overrun by one byte", COPY_BYTES, "char x[8] = 1; char y[7];" COPY_LAUNCH, "out-of-bounds",
     "past the end of y"},
    {"a copy between guard zones", UNARY("float", "y[i] = x[i];"),
     VECTORS("float", "1") LAUNCH "expect y[i] = 1;", "out-of-bounds", "past the end of"},
    {"an overrun in place", KERNEL("double *y", "y[i] *= 2;"),
     "double y[100] = 1; k<<<1, 128>>>(y); expect y[i] = 2;", "out-of-bounds", "past the end of y"},
    {"an underrun", KERNEL("int *y", "y[i - 1] = 1;"), "int y[100] = 0; k<<<1, 32>>>(y);", "out-of-bounds",
     "before the start of y"},
    {"a distant overrun", UNARY("float", "if (i < n) y[i] = 2 * x[i]; if (!i) y[n * 2000] = 1;"), DOUBLED,
     "out-of-bounds", ""},
    {"a null pointer", DOUBLING, "float x[8] = 1; k<<<1, 8>>>(nullptr, x, 8);", "out-of-bounds", ""},
    {"a misaligned vector", KERNEL("float4 *y", "y[i] = make_float4(1, 2, 3, 4);"),
     "float y[64]; k<<<1, 4>>>((float4 *)(y + 1));", "misaligned", ""},
    {"an assert", "#include <assert.h>\n" KERNEL("int n", "\nassert(i != n);"), "k<<<4, 32>>>(70);",
     "assertion", "assert(i != n) failed in thread (6,0,0) of block (2,0,0)", 4},
    {"a trap", KERNEL("", "__trap();"), "k<<<1, 1>>>();", "assertion", "trapped"},
    {"past the launch bounds", "__global__ void __launch_bounds__(64) k() {}", "\nk<<<1, 128>>>();",
     "launch-config", "allow 64 threads", 2},
};

TEST_TABLE(run_fails, faulty) {
  json_t *report = call_on("cuda_run", row->source, row->launch, "");
  assert_at(report, "verdict", "fail");
  assert_at(report, "findings.0.rule", row->rule);
  assert_contains(text_at(report, "findings.0.message"), row->message);
  if (row->line) assert_at(report, "findings.0.line", FORMAT("%d", row->line));
  assert_at(call_on("cuda_run", DOUBLING, DOUBLED, ""), "verdict", "pass");
}

TEST(run_blames_the_script_for_its_own_bad_index) {
  json_t *report = call_on("cuda_run", DOUBLING, VECTORS("float", "1") LAUNCH "expect y[i] = x[i + 1];", "");
  assert_contains(text_at(report, "error"),
                  "launch:3:1: this statement indexes `x` with 1000, where it has 1000 elements");
}

TEST(run_says_when_a_check_is_weak_or_absent) {
  json_t *zeros = call_on("cuda_run", DOUBLING, VECTORS("float", "0") LAUNCH "expect y[i] = 2 * x[i];", "");
  assert_at(zeros, "verdict", "pass");
  assert_contains(text_at(finding_of(zeros, "weak-check"), "message"), "all zeros");
  json_t *untouched =
      call_on("cuda_run", NOTHING, "float y[9] = 1 + i; k<<<1, 1>>>(); expect y[i] = y[i] * 1.00001;", "");
  assert_contains(text_at(finding_of(untouched, "weak-check"), "message"), "left untouched");
  assert_at(call_on("cuda_run", NOTHING,
                    "float y[9]; k<<<1, 1>>>(); expect y for (i < 9) { if (i > 9) y[i] = 0; }", ""),
            "checks.0.passed", "false");
  json_t *unchecked = call_on("cuda_run", DOUBLING, VECTORS("float", "i") LAUNCH, "");
  assert_contains(text_at(unchecked, "summary"), "the results were not checked");
  assert_at(unchecked, "buffers",
            "[{\"first\":\"y[0]\",\"values\":[\"0\",\"2\",\"4\",\"6\",\"8\",\"10\",\"12\",\"14\"]}]");
}

TEST(run_prints_buffers_and_printf) {
  const char *source =
      "#include <cstdio>\n" KERNEL("int2 *y", "y[1].x = 5; printf(\"%s %d %.2f\\n\", \"thread\", i, 1.5);");
  json_t *report = call_on("cuda_run", source, "int2 y[3]; k<<<1, 1>>>(y);", "'print': ['y[1]']");
  assert_at(report, "printf", "thread 0 1.50\n");
  assert_at(report, "buffers.0.values", "[\"{5, unwritten}\",\"{unwritten, unwritten}\"]");
  assert_at(call_on("cuda_run", NOTHING, "k<<<1, 1>>>();", ""), "printf", "(absent)");
}

static const char *first_values(const char *declarations, const char *arguments) {
  return text_at(call_on("cuda_run", NOTHING, FORMAT("%s k<<<1, 1>>>();", declarations),
                         FORMAT("'print': ['x'] %s", arguments)),
                 "buffers.0.values");
}

TEST(random_contents_depend_on_seed_name_and_index_alone) {
  const char *values = first_values("float x[32] = random();", "");
  assert_string_equal(values, first_values("float w[5] = random(); float x[10][100] = random();", ""));
  assert_string_not_equal(values, first_values("float x[32] = random();", ", 'seed': 1"));
  assert_string_not_equal(values, first_values("float w[32] = random(); float x[32] = w[i];", ""));
}

TEST(run_loads_npy) {
  const char *launch = "float x[2][3] = load(\"tests/cases/npy/counting.npy\"); float y[6]; k<<<1, 6>>>(y, "
                       "x, 6); expect y[i] = 2 * i;";
  assert_at(call_on("cuda_run", DOUBLING, launch, ""), "verdict", "pass");
}

TEST(an_endless_kernel_costs_one_call) {
  assert_at(call_on("cuda_run", DOUBLING, DOUBLED, ""), "verdict", "pass");
  json_t *report = call_on("cuda_run", KERNEL("volatile int *y", "while (!*y);"),
                           "int y[1] = 0; k<<<1, 1>>>(y);", "'timeout_s': 2");
  assert_at(report, "verdict", "fail");
  assert_at(report, "findings.0.rule", "timeout");
  assert_at(call_on("cuda_run", DOUBLING, DOUBLED, ""), "verdict", "pass");
}
