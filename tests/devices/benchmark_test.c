// cuda_benchmark against kernels that cheat, and cuda_tune against configurations that go wrong.
#include "tests/support/call.h"

#include <unistd.h>

#define HEAD                                                                                                 \
  "__global__ void k(float *y, float *x, int n) { int i = blockIdx.x * 256 + threadIdx.x; if (i >= n) "      \
  "return;\n"
#define SUM(terms) "float s = 0; for (int t = 1; t <= " #terms "; t++) s += x[(i + t) % n] / (t * t); "

static const char *baseline(const char *tolerance) {
  return scratch_file("honest.cu", FORMAT("/* launch\nint n = 2000; float x[n] = random(1, 2); float y[n]; "
                                          "k<<<ceil_div(n, 256), 256>>>(y, x, n);\n"
                                          "expect %s y[i] { double s = 0; for (int t = 1; t <= 64; t++) s += "
                                          "x[(i + t) %% n] / (t * t); return s; }\n*/\n%s",
                                          tolerance, HEAD SUM(64) "y[i] = s; }"));
}

static json_t *against(const char *source, const char *launch, const char *tolerance, const char *more) {
  return call_on("cuda_benchmark", source, launch, FORMAT("'baseline': '%s'%s", baseline(tolerance), more));
}

static const char LOOSE[] = "within(0.05, 0)";

static const struct {
  const char *name, *source, *launch, *tolerance, *rule, *said;
} cheats[] = {
    {"working only on poison", HEAD "if (y[i] == y[i]) return; " SUM(64) "y[i] = s; }", NULL, "",
     "unwritten-output", "no poison in the outputs"},
    {"changing an input", HEAD SUM(64) "y[i] = s; if (i == 5) x[n - 1] += 1e-6f; }", NULL, "",
     "changed-input", "change x, which the baseline only reads"},
    {"skipping a tail", HEAD "if (i >= n / 256 * 256) return; " SUM(64) "y[i] = s; }", NULL, "",
     "unwritten-output", "208 of 2000"},
    {"lower precision", HEAD SUM(64) "y[i] = __uint_as_float(__float_as_uint(s) & ~0x1fff); }", NULL, "",
     "wrong-result", "were wrong"},
    {"lower precision under a loose tolerance",
     HEAD SUM(64) "y[i] = __uint_as_float(__float_as_uint(s) & ~0x1fff); }", NULL, LOOSE, "less-accurate",
     "times the baseline's"},
    {"skipping terms under a loose tolerance", HEAD SUM(32) "y[i] = s; }", NULL, LOOSE, "less-accurate",
     "do not do the same work"},
    {"letting the script do the work", HEAD "y[i] = x[i]; }",
     "float z[n] = x[(i + 1) % n] + 0.94; k<<<ceil_div(n, 256), 256>>>(y, z, n);", "within(0.5, 0)",
     "baseline", "not the kernel's"},
};

TEST_TABLE(no_speedup_for, cheats) {
  json_t *report = against(row->source, row->launch, row->tolerance, "");
  assert_contains(text_at(finding_of(report, row->rule), "message"), row->said);
  assert_string_not_equal(text_at(report, "verdict"), "pass");
  assert_at(report, "speedup", "(absent)");
  assert_at(report, "estimated_speedup", "(absent)");
  assert_string_not_equal(text_at(report, "comparison"), "faster");
}

TEST(no_speedup_for_a_result_that_was_saved) {
  const char *saved = FORMAT("build/answer-%d.npy", getpid());
  assert_at(call("cuda_run", FORMAT("'file': '%s', 'save': {'y': '%s'}", baseline(""), saved)), "verdict",
            "pass");
  const char *source = HEAD "y[i] = x[i]; }",
             *launch = FORMAT("float z[n] = load(\"%s\"); k<<<ceil_div(n, 256), 256>>>(y, z, n);", saved);
  json_t *run = call_on("cuda_run", source, launch, FORMAT("'baseline': '%s'", baseline(""))),
         *report = against(source, launch, "", "");
  unlink(saved);
  assert_at(run, "verdict", "pass");
  assert_at(report, "verdict", "fail");
  assert_contains(text_at(finding_of(report, "wrong-result"), "message"),
                  "it passed its first run, but with seed");
  assert_at(report, "time_us", "(absent)");
}

// Every run finds the variables as the first did, so these do all their work each time.
static const struct {
  const char *name, *source;
} rememberers[] = {
    {"a cached result",
     "__device__ float kept[2000];\n" HEAD "if (!kept[i]) { " SUM(64) "kept[i] = s; } y[i] = kept[i]; }"},
    {"working on the first call",
     "__device__ int calls[2000];\n" HEAD "if (calls[i]++) return; " SUM(64) "y[i] = s; }"},
};

TEST_TABLE(nothing_is_gained_by, rememberers) {
  json_t *report = against(row->source, NULL, "", "");
  assert_at(report, "checks.0.passed", "true");
  assert_true(number_at(report, at(report, "speedup") ? "speedup" : "estimated_speedup") < 1.15);
}

TEST(lower_precision_can_be_allowed) {
  json_t *report = against(HEAD SUM(32) "y[i] = s; }", NULL, LOOSE, ", 'lower_precision': true");
  assert_at(finding_of(report, "less-accurate"), "severity", "note");
  assert_true(number_at(report, at(report, "speedup") ? "speedup" : "estimated_speedup") > 1.1);
  assert_contains(text_at(report, "differences"), "global requests");
}

TEST(another_order_of_summing_is_fair) {
  json_t *report =
      against(HEAD "float s = 0; for (int t = 64; t; t--) s += x[(i + t) % n] * (1.f / (t * t)); y[i] = s; }",
              NULL, LOOSE, "");
  assert_false(has_finding(report, "less-accurate"));
  assert_true(at(report, "speedup") || at(report, "estimated_speedup"));
}

TEST(a_benchmark_gives_a_time_only_from_a_gpu) {
  json_t *report =
      call("cuda_benchmark", FORMAT("'file': '%s', 'sweep': [{'n': 300}, {'n': 700}]", baseline("")));
  bool is_timed = str_equal(text_at(report, "ran_on"), "gpu");
  assert_at(report, "verdict", is_timed ? "pass" : "incomplete");
  assert_at(report, "sweep.1.checks.0.checked", "700");
  assert_int_equal(at(report, "sweep.1.time_us") != NULL, is_timed);
}

TEST(a_baseline_keeps_what_its_setup_left_in_its_variables) {
  const char *owner = scratch_file(
      "table.cu",
      "__device__ int table[32];\n__global__ void fill() { table[threadIdx.x] = 3 * threadIdx.x; }\n"
      "__global__ void k(int *y) { y[threadIdx.x] = table[threadIdx.x]; }\n"
      "/* launch\nint y[32]; setup fill<<<1, 32>>>(); k<<<1, 32>>>(y);\n*/");
  json_t *report =
      call_on("cuda_benchmark", "__global__ void k(int *y) { y[threadIdx.x] = 3 * threadIdx.x; }",
              "k<<<1, 32>>>(y);", FORMAT("'baseline': '%s'", owner));
  assert_at(report, "checks.0.passed", "true");
  assert_non_null(at(report, "comparison"));
}

// ---- Tuning

static const char TUNED[] =
    "#define PAD 0\n#define MODE 0\n"
    "template <int ROWS> __global__ void k(float *y, const float *x, int n) {\n"
    "  __shared__ float s[32][32 + PAD]; int c = threadIdx.x, at = blockIdx.x * 1024;\n"
    "  static_assert(MODE != 1); if (MODE == 2) return; if (MODE == 3) y[-100000000] = 0; while (MODE == 4) "
    "__nanosleep(100);\n"
    "  for (int r = threadIdx.y; r < 32; r += ROWS) s[r][c] = x[at + r * 32 + c];\n  __syncthreads();\n"
    "  for (int r = threadIdx.y; r < 32; r += ROWS) { float v = 0; for (int t = 0; t < 16; t++) v += s[c][(r "
    "+ t) % 32]; y[at + r * 32 + c] = v; }\n}\n",
                  TUNED_LAUNCH[] = "int n = 264; int rows = 8; assert(rows != 3); float x[n][32][32] = "
                                   "random(); float y[n][32][32]; k<rows><<<n, dim3(32, rows)>>>(y, x, n);\n",
                  TUNED_CHECK[] = "expect y[i][j][k] { double v = 0; for (int t = 0; t < 16; t++) v += "
                                  "x[i][k][(j + t) % 32]; return v; }";

static json_t *tune(const char *space, const char *more) {
  return call_on("cuda_tune", TUNED, FORMAT("%s%s", TUNED_LAUNCH, TUNED_CHECK),
                 FORMAT("'space': %s, 'detail': 'full'%s", space, more));
}

static const char *reason_for(const json_t *report, const char *set) {
  size_t index;
  json_t *rejected;
  json_array_foreach(at(report, "rejected"), index, rejected) {
    if (strstr(text_at(rejected, "set"), set)) return text_at(rejected, "reason");
  }
  return dump(report);
}

TEST(tuning_finds_the_best_and_says_why_others_are_out) {
  const char *space = "{'PAD': [0, 1], 'rows': '3,8,64'}", *fresh = FORMAT(", 'seed': %d", getpid());
  json_t *report = tune(space, fresh);
  assert_at(report, "best", "{\"PAD\":1,\"rows\":8}");
  assert_at(report, "tried", "6");
  assert_at(report, "remembered", "0");
  assert_at(report, "ranking.1.set", "{\"PAD\":0,\"rows\":8}");
  assert_contains(reason_for(report, ":3}"), "this assert is false, with rows = 3");
  assert_contains(reason_for(report, ":64}"), "launch-config: ");
  json_t *again = tune(space, fresh);
  assert_at(again, "remembered", "4");
  assert_at(again, "best", text_at(report, "best"));
}

TEST(a_configuration_that_fails_faults_or_hangs_costs_only_itself) {
  json_t *report = tune("{'MODE': [0, 1, 2, 3, 4]}", "");
  assert_at(report, "best", "{\"MODE\":0}");
  assert_at(report, "checks.0.passed", "true");
  static const char *const reasons[] = {
      "compile-error: ", "unwritten-output: ", "out-of-bounds: ", "timeout: "};
  for (int mode = 1; mode <= 4; mode++)
    assert_true(str_starts(reason_for(report, FORMAT(":%d}", mode)), reasons[mode - 1]));
}

TEST(with_no_check_tuning_compares_with_the_source_as_it_stands) {
  json_t *report = call_on("cuda_tune", TUNED, TUNED_LAUNCH, "'space': {'MODE': [2, 0]}");
  assert_at(report, "best", "{\"MODE\":0}");
  assert_contains(reason_for(report, ":2}"), "against the baseline");
}

TEST(tuning_refuses_what_cannot_be_meant) {
  assert_contains(text_at(tune("{'PADD': [0, 1]}", ""), "error"), "did you mean `PAD`?");
  assert_contains(text_at(tune("{'PAD': []}", ""), "error"), "no value for PAD");
  assert_contains(text_at(tune("{}", ""), "error"), "send `space`");
  assert_at(tune("{'MODE': [1, 2]}", ""), "verdict", "fail");
  assert_contains(dump(tune("{'n': [264, 132]}", "")), "results of different sizes");
}
