// cuda_profile with no GPU: each performance rule on a kernel that has it and on one that has not, and the
// page.
#include "tests/support/call.h"
#include "tests/support/client.h"

static json_t *profile(const char *source, const char *launch, const char *more) {
  return call_on("cuda_profile", source, launch, FORMAT("'device': 'emulator', 'target': 'H100'%s", more));
}

#define KERNEL(body)                                                                                         \
  "__constant__ float c[256];\n__global__ void k(float *y, const float *x, int n) { int i = blockIdx.x * "   \
  "blockDim.x + threadIdx.x; float v = x[i];\n" body "\ny[i] = v; }"
#define LAUNCH(blocks)                                                                                       \
  "int n = " #blocks " * 256; float x[n] = random(0, 1); float y[n]; k<<<n / 256, 256>>>(y, x, n);"
#define WORK "for (int t = 0; t < 400; t++) v = v * v - 0.5f;"

static const struct {
  const char *name, *source, *launch, *old, *new, *line;
} rules[] = {
    {"constant-divergence", KERNEL("for (int t = 0; t < 32; t++) v += c[(i + t) % 256];"), LAUNCH(4096),
     "(i + t)", "(blockIdx.x + t)", "3"},
    {"local-array",
     KERNEL("float a[16] = {}; for (int t = 0; t < 64; t++) a[(i + t) % 16] += v * t; v = a[0] * a[3];"),
     LAUNCH(4096), "(i + t)", "t", "3"},
    {"divergence", KERNEL("if (i % 4 == 0) " WORK), LAUNCH(4096), "i % 4", "i / 32 % 4", "3"},
    {"slow-division", KERNEL("for (int t = 1; t < 32; t++) v += (i * 31 + t) % (n + t);"), LAUNCH(4096),
     "(n + t)", "1024u", "3"},
    {"tail", KERNEL(WORK WORK WORK WORK WORK WORK WORK WORK),
     "int n = 133 * 1024; float x[n]; float y[n]; k<<<n / 1024, 1024>>>(y, x, n);", "133", "132", "1"},
    {"serial-atomics",
     KERNEL("for (int s = 16; s; s /= 2) v += __shfl_xor_sync(~0u, v, s); if (i % 32 == 0) atomicAdd(y, v); "
            "return;"),
     LAUNCH(16384), "atomicAdd(y,", "atomicAdd(y + i,", "3"},
    {"data-reuse",
     KERNEL("for (int t = 0; t < 64; t++) v += x[blockIdx.x * 256 + (threadIdx.x + t * 32 + t / 8) % 256];"),
     LAUNCH(4096), "t < 64", "t < 0", "3"},
    {"narrow-access",
     "typedef char T;\n__global__ void k(void *y, const void *x) { int i = blockIdx.x * 256 + threadIdx.x;\n"
     "((T *)y)[i] = ((const T *)x)[i]; }",
     "int n = 1 << 22; int4 x[n]; int4 y[n]; k<<<n / 256, 256>>>(y, x);", "char T", "int4 T", "3"},
    {"spills",
     "__global__ void __launch_bounds__(256, 8) k(float *y, const float *x, int n) { float a[48];\n"
     "int i = blockIdx.x * 256 + threadIdx.x; for (int t = 0; t < 48; t++) a[t] = x[i] + t;\n"
     "_Pragma(\"unroll 1\") for (int r = 0; r < 16; r++) for (int t = 0; t < 48; t++) a[t] = a[t] * a[(t + "
     "7) % 48] + r; "
     "for (int t = 1; t < 48; t++) a[0] += a[t]; y[i] = a[0]; }",
     LAUNCH(4096), "256, 8", "256, 2", "3"},
};

TEST_TABLE(the_profile_finds, rules) {
  json_t *report = profile(row->source, row->launch, "");
  assert_at(report, "findings.0.rule", row->name);
  assert_at(report, "findings.0.severity", "warning");
  assert_at(report, "findings.0.line", row->line);
  assert_true(at(report, "findings.0.fix") && at(report, "findings.0.measure_next"));
  json_t *mended = strstr(row->source, row->old)
                       ? profile(replaced(row->source, row->old, row->new), row->launch, "")
                       : profile(row->source, replaced(row->launch, row->old, row->new), "");
  assert_at(mended, "verdict", "pass");
  require(!has_finding(mended, row->name), "%s", dump(mended));
}

TEST(atomics_that_the_assembler_combines_are_not_each_threads) {
  json_t *report =
      profile("__global__ void k(int *y, const int *x) { atomicMax(y, x[blockIdx.x * 256 + threadIdx.x]); }",
              "int x[1 << 20] = random(); int y[1] = 0; k<<<4096, 256>>>(y, x);", "");
  assert_contains(text_at(finding_of(report, "serial-atomics"), "message"), "each warp makes one");
}

#define COPY                                                                                                 \
  "__global__ void copy(float4 *y, const float4 *x) { int i = blockIdx.x * 256 + threadIdx.x; y[i] = x[i]; " \
  "}\n"
#define COPIED "int n = 1 << 22; float4 x[n] = random(); float4 y[n]; "

TEST(a_profile_without_a_gpu_is_an_estimate) {
  json_t *report = profile(COPY, COPIED "copy<<<n / 256, 256>>>(y, x); expect y[i].w = x[i].w;", "");
  assert_at(report, "verdict", "pass");
  assert_at(report, "checks.0.passed", "true");
  assert_at(report, "time_us", "(absent)");
  assert_at(report, "launch.time_us", "(absent)");
  assert_at(report, "roofline.ceilings", "nominal");
  assert_int_equal(number_at(report, "roofline.dram_bytes"), 32 << 22);
  assert_between(number_at(report, "estimate.least_time_us"), 20,
                 45); // 134 MB, less what L2 keeps, at 3.35 TB/s.
  assert_at(report, "bottleneck", "memory");
  assert_at(report, "findings.0.rule", "at-roof");
  assert_at(report, "findings.1.rule", "environment");
  assert_at(report, "findings.2", "(absent)");
}

TEST(metrics_that_could_not_be_read_make_a_profile_incomplete) {
  json_t *report = profile(COPY, COPIED "copy<<<1, 256>>>(y, x);", ", 'metrics': ['sm__ctas_launched.sum']");
  assert_at(report, "verdict", "incomplete");
  assert_contains(text_at(finding_of(report, "environment"), "message"), "`metrics` were not read");
}

TEST(a_wrong_kernel_gets_no_advice_on_speed) {
  json_t *report = profile(COPY, COPIED "copy<<<1, 256>>>(y, x); expect y[i].w = x[i].x;", "");
  assert_at(report, "verdict", "fail");
  assert_at(report, "findings.0.rule", "wrong-result");
  assert_at(report, "estimate", "(absent)");
}

TEST(each_launch_is_shown_and_the_longest_is_looked_into) {
  const char *source = COPY "__global__ void clear(float4 *y) { y[threadIdx.x].x = 0; }",
             *launch = COPIED "clear<<<1, 32>>>(y); copy<<<n / 256, 256>>>(y, x); clear<<<1, 64>>>(y);";
  json_t *report = profile(source, launch, "");
  assert_at(report, "launches.0.name", "clear");
  assert_at(report, "launches.1.name", "copy");
  assert_at(report, "launches.2.block", "[64,1,1]");
  assert_at(report, "launch.name", "copy");
  assert_at(profile(source, launch, ", 'kernel': 'clear'"), "launch.name", "clear");
}

// ---- The page

static const char PAGE[] = "build/page.html";

static const char *page_of_hostile_source(void) {
  const char *source = replaced(read_file("tests/cases/slow/bank_conflicts.cu"), "__syncthreads();",
                                "__syncthreads(); // </code></table><script>document.body.id = 'ran'</script>"
                                "<img src=x onerror=\"document.body.id = 'ran'\"> &lt;");
  assert_at(profile(source, NULL, FORMAT(", 'report': '%s', 'overwrite': true", PAGE)), "output", PAGE);
  return read_file(PAGE);
}

TEST(the_page_stands_alone_and_is_not_overwritten_unasked) {
  const char *page = page_of_hostile_source();
  assert_contains(page, "<svg id=roofline");
  assert_contains(page, "<svg class=banks");
  assert_contains(page, "--heat:1.00'><td>15<");
  assert_lacks(page, "<script");
  assert_lacks(page, "https:");
  assert_contains(
      text_at(profile(COPY, COPIED "copy<<<1, 256>>>(y, x);", FORMAT(", 'report': '%s'", PAGE)), "error"),
      "overwrite");
  assert_string_equal(read_file(PAGE), page);
}

TEST(in_a_browser_the_source_stays_text) {
  int status;
  shell("command -v chromium-headless-shell", &status);
  if (status) skip();
  const char *page = scratch_file("page.html", page_of_hostile_source());
  const char *dom =
      shell(FORMAT("chromium-headless-shell --no-sandbox --user-data-dir=%s --dump-dom file://%s",
                   scratch_file("browser", NULL), page),
            &status);
  assert_int_equal(status, 0);
  assert_contains(dom,
                  "&lt;/code&gt;&lt;/table&gt;&lt;script&gt;document.body.id = 'ran'&lt;/script&gt;&lt;img");
  assert_contains(dom, "&amp;lt;</code>");
  assert_lacks(dom, "<img");
  assert_lacks(dom, "id=\"ran\"");
}
