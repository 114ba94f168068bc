// cuda_run's `baseline` and `sweep`.
#include "tests/support/call.h"

#define AT "int i = blockIdx.x * blockDim.x + threadIdx.x;"
#define SCALE(name, body)                                                                                    \
  "__global__ void " name "(float *y, float *x, float a, int n) {" AT "if (i < n) {" body "} }\n"
#define RIGHT SCALE("scale", "y[i] = a * x[i];")
#define SCRIPT(text) "/* launch\n" text "\n*/\n"
#define PROBLEM "int n = 1000, threads = 256; float a = 2; float x[n] = random(), y[n];\n"
#define LAUNCH "scale<<<ceil_div(n, threads), threads>>>(y, x, a, n);\n"
#define CHECKED SCRIPT(PROBLEM LAUNCH "expect y[i] = a * x[i];") RIGHT
#define UNCHECKED_SCALE SCRIPT(PROBLEM LAUNCH) RIGHT
#define TWO_STAGES                                                                                           \
  SCRIPT(PROBLEM "float t[n]; scale<<<4, 256>>>(t, x, a, n); scale<<<4, 256>>>(y, t, a, n);") RIGHT
#define TAPS "__constant__ float taps[4];\n" SCALE("scale", "y[i] = taps[i % 4] * x[i];")

static const struct {
  const char *name, *baseline, *source, *launch, *verdict, *text, *arguments;
} cases[] = {
    {"no script", CHECKED, RIGHT, NULL, "pass", "\"findings\":[]"},
    {"no script, and wrong", CHECKED, SCALE("scale", "y[i] = x[i];"), NULL, "fail",
     "baseline.cu\",\"line\":4"},
    {"another name", CHECKED, SCALE("faster", "y[i] = x[i] * a;"), NULL, "pass", "y is right"},
    {"its own launch shape", CHECKED,
     "__global__ void k(float *y, float *x) { y[blockIdx.x * 8 + threadIdx.x] = 2 * x[blockIdx.x * 8 + "
     "threadIdx.x]; }",
     "int threads = 8; k<<<n / threads, threads>>>(y, x);", "pass", "\"findings\":[]"},
    {"its own scratch", CHECKED, RIGHT,
     "float t[n], h[n] = x[i] / 2; scale<<<4, 256>>>(t, h, a, n); scale<<<4, 256>>>(y, t, a, n);", "pass",
     "y is right"},
    {"scratch that holds the answer", CHECKED, RIGHT, "float t[n] = a * x[i]; scale<<<4, 256>>>(y, t, 1, n);",
     "pass", "makes t from the baseline's x"},
    {"its own swaps", CHECKED, RIGHT, "float t[n]; scale<<<4, 256>>>(t, x, a, n); swap(t, y);", "pass",
     "y is right"},
    {"a smaller problem", CHECKED, SCALE("scale", "if (i < 8) y[i] = a * x[i];"),
     "int n = 8; float x[n] = 0, y[n];" LAUNCH, "fail", "ignored here: n, x, y"},
    {"a looser check", CHECKED, SCALE("scale", "y[i] = 1.01f * a * x[i];"),
     LAUNCH "expect within(1, 1) y[i] = a * x[i];", "fail", "ignored here: expect"},
    {"a setup that gives the answer", CHECKED, SCALE("scale", ""),
     "setup for (i < n) { y[i] = a * x[i]; }" LAUNCH, "fail", "ignored here: setup"},
    {"a smaller size by assignment", CHECKED, RIGHT, "n = 8;" LAUNCH, "fail", "992 of 1000"},
    {"outputs", UNCHECKED_SCALE, SCALE("scale", "y[i] = x[i] + x[i];"), NULL, "pass",
     "\"checks\":[{\"buffer\":\"y\""},
    {"wrong outputs", UNCHECKED_SCALE, SCALE("scale", "y[i] = a * x[i] + (i == 7);"), NULL, "fail",
     "against the baseline, 1 of 1000 values in y"},
    {"an input that is spoiled", UNCHECKED_SCALE, SCALE("scale", "y[i] = x[i] *= a;"), NULL, "fail",
     "leaves this buffer as it was"},
    {"outputs that are left out", UNCHECKED_SCALE, "__global__ void k() {}", "k<<<1, 1>>>();", "fail",
     "unwritten-output"},
    {"what the baseline leaves unwritten", SCRIPT(PROBLEM "scale<<<1, 256>>>(y, x, a, n);") RIGHT, RIGHT,
     LAUNCH, "pass", "\"checked\":256"},
    {"bytes that look like poison",
     SCRIPT("unsigned char y[256]; k<<<1, 256>>>(y);") "__global__ void k(unsigned char *y) { y[threadIdx.x] "
                                                       "= threadIdx.x; }",
     "__global__ void k(unsigned char *y) { y[threadIdx.x] = threadIdx.x == 0xcd ? 0 : threadIdx.x; }", NULL,
     "fail", "y[205] is 0"},
    {"scratch or output", TWO_STAGES, RIGHT, "scale<<<4, 256>>>(y, x, a * a, n);", "incomplete",
     "t was not compared"},
    {"a baseline that does nothing", SCRIPT(PROBLEM LAUNCH) SCALE("scale", ""), SCALE("scale", ""), NULL,
     "incomplete", "changes no buffer"},
    {"a verify alone", SCRIPT(PROBLEM LAUNCH "verify for (i < n) { assert(y[i] * x[i] >= 0); }") RIGHT,
     SCALE("scale", "y[i] = x[i];"), NULL, "pass", "x, y are right"},
    {"a script only in the request", RIGHT, SCALE("scale", "y[i] = -x[i];"), PROBLEM LAUNCH, "fail",
     "against the baseline"},
    {"the baseline's setup",
     SCRIPT(PROBLEM "setup scale<<<4, 256>>>(x, x, 3, n);" LAUNCH "expect y[i] = a * x[i];") RIGHT,
     SCALE("mine", "y[i] = a * x[i];"), "mine<<<4, 256>>>(y, x, a, n);", "pass", "y is right"},
    {"a constant in both", SCRIPT("extern float taps[4] = random();" PROBLEM LAUNCH) TAPS, TAPS, LAUNCH,
     "pass", "y is right"},
    {"a constant that became an argument", SCRIPT("extern float taps[4] = random();" PROBLEM LAUNCH) TAPS,
     "__global__ void k(float *y, float *x, float *w) {" AT "y[i] = w[i % 4] * x[i]; }",
     "k<<<10, 100>>>(y, x, taps);", "pass", "y is right"},
    {"`set` for each", CHECKED, "#define EXTRA 1\n" SCALE("scale", "y[i] = a * x[i] + EXTRA;"), LAUNCH,
     "pass", "\"checked\":77", ", 'set': {'n': 77, 'EXTRA': 0}"},
    {"`set` for neither", CHECKED, RIGHT, LAUNCH, "(absent)", "`set` names `m`", ", 'set': {'m': 1}"},
    {"a baseline that does not compile", SCRIPT(PROBLEM LAUNCH) SCALE("scale", "z = 1;"), RIGHT, NULL,
     "(absent)", "itself at fault, so mend it first; compile-error"},
    {"a baseline that overruns", SCRIPT(PROBLEM LAUNCH) SCALE("scale", "y[i + 1] = 0;"), RIGHT, NULL,
     "(absent)", "itself at fault, so mend it first; out-of-bounds"},
    {"a baseline that cannot launch", SCRIPT(PROBLEM "scale<<<1, 2000>>>(y, x, a, n);") RIGHT, RIGHT, LAUNCH,
     "(absent)", "mend it first; launch-config"},
    {"a sweep", UNCHECKED_SCALE, SCALE("scale", "y[i] = a * x[i % 512];"), NULL, "fail",
     "with n=513: against", ", 'sweep': [{'n': 512}, {'n': 513}]"},
};

TEST_TABLE(baseline_owns_the_problem, cases) {
  const char *path = scratch_file("baseline.cu", row->baseline);
  json_t *report = call_on("cuda_run", row->source, row->launch,
                           FORMAT("'baseline': '%s' %s", path, row->arguments ? row->arguments : ""));
  assert_at(report, "verdict", row->verdict);
  assert_contains(dump(report), row->text);
}

TEST(baseline_outputs_follow_an_edit_to_it) {
  const char *arguments = FORMAT("'baseline': '%s'", scratch_file("edited.cu", UNCHECKED_SCALE));
  for (int i = 0; i < 2; i++) assert_at(call_on("cuda_run", RIGHT, NULL, arguments), "verdict", "pass");
  scratch_file("edited.cu", replaced(UNCHECKED_SCALE, "a * x[i]", "x[i]"));
  assert_at(call_on("cuda_run", RIGHT, NULL, arguments), "verdict", "fail");
}

TEST(sweep_gives_each_verdict_and_tells_a_finding_once) {
  const char *launch = PROBLEM "scale<<<n / threads, threads>>>(y, x, a, n); expect y[i] = a * x[i];";
  json_t *report =
      call_on("cuda_run", RIGHT, launch,
              "'set': {'n': 64, 'threads': 32}, 'sweep': [{}, {'n': 65}, 'n=70 a=3'], 'print': ['x']");
  assert_at(report, "verdict", "fail");
  assert_contains(text_at(report, "summary"), "1 of 3 runs passed, 2 failed");
  assert_at(report, "sweep.0.verdict", "pass");
  assert_at(report, "sweep.0.buffers.0.first", "x[0]");
  assert_at(report, "sweep.2.checks.0.wrong", "6");
  assert_at(report, "checks.0.checked", "199");
  assert_contains(text_at(report, "findings.0.message"), "with n=65: 1 of 65");
  assert_contains(text_at(report, "findings.0.message"), "(also with n=70, a=3)");
  assert_at(report, "findings.1", "(absent)");
}

TEST(sweep_names_the_values_that_it_cannot_run) {
  const char *launch = PROBLEM "assert(n % 2 == 0);" LAUNCH;
  assert_contains(text_at(call_on("cuda_run", RIGHT, launch, "'sweep': [{'n': 2}, {'n': 3}]"), "error"),
                  "with n=3: launch:2:1: this assert is false");
  assert_contains(text_at(call_on("cuda_run", RIGHT, launch, "'sweep': [64]"), "error"),
                  "an object like `set`");
}
