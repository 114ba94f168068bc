// Launches and references that are over the emulator's budget.
#include "tests/support/call.h"

// churn() is costly and returns its argument. With two seconds, about a fortieth of the blocks fit in the
// budget.
#define PRELUDE                                                                                              \
  "__device__ int churn(int v) { int h = v; for (int t = 0; t < 100000; t++) h = h * h + t; return v + (h "  \
  "== 12345 && v == 12346); }\n"                                                                             \
  "#define ONE (int)gridDim.z\n"                                                                             \
  "#define I (int)(blockIdx.x * blockDim.x + threadIdx.x)\n"                                                 \
  "__global__ void copy(int *y, const int *x) { y[I] = churn(x[I]); }\n"
#define SIZES "int n = 1 << 18, blocks = n / 64; int x[n] = random(1, 100); int y[n];"
#define COPY "copy<<<blocks, 64>>>(y, x);"
#define SHORT "'timeout_s': 12"

static json_t *run_sampled(const char *kernels, const char *script) {
  return call_on("cuda_run", FORMAT(PRELUDE "%s", kernels), FORMAT(SIZES "%s", script), SHORT);
}

static void require_no_error(const json_t *report) {
  assert_at(report, "verdict", "incomplete");
  assert_between(number_at(report, "emulation.blocks_run"), 1, number_at(report, "emulation.blocks") - 1);
}

TEST(a_sample_checks_what_its_blocks_wrote_and_no_more) {
  json_t *report = run_sampled("", COPY "expect y[i] = x[i];");
  require_no_error(report);
  assert_at(report, "emulation.blocks", "4096");
  assert_true(number_at(report, "checks.0.checked") == 64 * number_at(report, "emulation.blocks_run"));
  assert_contains(text_at(finding_of(report, "sampled"), "message"), "of its 4096 blocks ran");
  assert_string_equal(dump(report), dump(run_sampled("", COPY "expect y[i] = x[i];")));
}

TEST(more_time_runs_more) {
  const char *script =
      "int n = 3 << 15; int x[n] = random(); int y[n]; copy<<<n / 64, 64>>>(y, x); expect y[i] = x[i];";
  assert_at(call_on("cuda_run", PRELUDE, script, "'timeout_s': 10"), "verdict", "incomplete");
  assert_at(call_on("cuda_run", PRELUDE, script, "'timeout_s': 60"), "verdict", "pass");
}

static const struct {
  const char *name, *condition;
} landmarks[] = {{"the first", "x == 0 && y == 0"},
                 {"the last", "x == 63 && y == 63"},
                 {"a corner", "x == 63 && y == 0"},
                 {"an edge", "x == 0 && y > 0 && y < 63"},
                 {"the inside", "x % 63 && y % 63"}};

TEST_TABLE(a_sample_finds_a_fault_in, landmarks) {
  const char *kernel = FORMAT("__global__ void k(int *out) { int x = blockIdx.x, y = blockIdx.y; out[(y * 64 "
                              "+ x) * 64 + threadIdx.x] = churn(ONE) + (%s); }",
                              row->condition);
  assert_at(run_sampled(kernel, "k<<<dim3(64, 64), 64>>>(y); expect y[i] = 1;"), "findings.0.rule",
            "wrong-result");
}

// Each is right, and would look wrong to whoever took a skipped block's share to be missing.
static const struct {
  const char *name, *kernels, *script;
} sound[] = {
    {"a sum by atomics", "__global__ void k(int *sum, const int *x) { atomicAdd(sum, churn(x[I])); }",
     "int sum[1] = 0; k<<<blocks, 64>>>(sum, x); expect sum for (i < n) { sum[0] += x[i]; }"},
    {"a sum under a lock",
     "__global__ void k(int *sum, int *lock) { int v = churn(ONE); if (threadIdx.x) return; while "
     "(atomicCAS(lock, 0, 1)) {} __threadfence(); *sum += v; __threadfence(); atomicExch(lock, 0); }",
     "int sum[1] = 0, lock[1] = 0; k<<<blocks, 64>>>(sum, lock); expect sum = blocks;"},
    {"a flag that one block sets",
     "__global__ void k(int *y, int *flag) { y[I] = churn(ONE); if (I == 100001) *flag = 1; }",
     "int flag[1] = 0; k<<<blocks, 64>>>(y, flag); expect flag = 1;"},
    {"a variable that one block sets",
     "__device__ int flag; __global__ void k(int *y) { y[I] = churn(ONE); if (I == 100001) flag = 1; } "
     "__global__ void get(int *out) { *out = flag; }",
     "int out[1]; k<<<blocks, 64>>>(y); get<<<1, 1>>>(out); expect out = 1;"},
    {"a chain of waits",
     "__global__ void k(volatile int *y) { int v = churn(ONE); if (threadIdx.x) return; if (blockIdx.x) { "
     "while (!y[blockIdx.x - 1]) {} v += y[blockIdx.x - 1]; } y[blockIdx.x] = v; }",
     "int z[blocks] = 0; k<<<blocks, 64>>>(z); expect z[i] = i + 1;"},
    {"a wait with plain loads",
     "__global__ void k(int *y) { int v = churn(ONE); if (threadIdx.x) return; while (blockIdx.x && "
     "!__ldcg(y + blockIdx.x - 1)) __threadfence(); __stcg(y + blockIdx.x, v); }",
     "int z[blocks] = 0; k<<<blocks, 64>>>(z); expect z[i] = 1;"},
    {"a pointer that is put together from halves",
     "__global__ void k(int *y, long first) { long p = (long)y; unsigned low = __shfl_sync(~0u, (unsigned)p, "
     "0), high = __shfl_sync(~0u, (unsigned)(p >> 32), 0); ((int *)(((long)high << 32) + first + low))[I] = "
     "churn(ONE); }",
     "k<<<blocks, 64>>>(y, 0); expect y[i] = 1;"},
    {"indices for a later launch",
     "__global__ void use(int *z, const int *y, const int *x) { z[I] = 0; z[I] = x[y[I]]; assert(y[I] > 0); "
     "}",
     "int z[n];" COPY "use<<<blocks, 64>>>(z, y, x); expect z[i] = x[x[i]];"},
    {"a total in a later launch",
     "__global__ void total(int *sum, const int *y, int n) { *sum = 0; for (int t = 0; t < n; t++) *sum += "
     "y[t]; }",
     "int sum[1];" COPY
     "total<<<1, 1>>>(sum, y, n); expect sum[0] { int s = 0; for (int t = 0; t < n; t++) s "
     "+= x[t]; return s; }"},
};

TEST_TABLE(skipped_blocks_give_no_finding_for, sound) {
  require_no_error(run_sampled(FORMAT("#include <assert.h>\n%s", row->kernels), row->script));
}

TEST(a_later_launch_is_checked_where_its_inputs_are_known) {
  const char *kernel = "__global__ void add(int *z, const int *y, int more) { z[I] = y[I] + more; }";
  const char *script = "int z[n];" COPY "add<<<blocks, 64>>>(z, y, %d); expect z[i] = x[i] + 1;";
  json_t *right = run_sampled(kernel, replaced(script, "%d", "1"));
  require_no_error(right);
  assert_between(number_at(right, "checks.0.checked"), 64, 1 << 17);
  assert_at(run_sampled(kernel, replaced(script, "%d", "2")), "findings.0.rule", "wrong-result");
}

TEST(unknown_values_are_shown_as_unknown) {
  json_t *report =
      call_on("cuda_run", PRELUDE, "int n = 1 << 18; int x[n] = 7; int y[n]; copy<<<n / 64, 64>>>(y, x);",
              SHORT ", 'print': ['y[1150]']");
  assert_at(report, "buffers.0.values.1", "7");
  assert_at(report, "buffers.0.values.2", "unknown");
}

TEST(a_long_script_that_cannot_fit_is_given_up_early) {
  const char *script = "int z[n];";
  for (int i = 0; i < 200; i++) script = FORMAT("%s copy<<<16, 64>>>(z, x);", script);
  json_t *report = run_sampled("", script);
  require_no_error(report);
  assert_between(number_at(report, "emulation.blocks_run"), 16, 16 * 20);
  assert_contains(text_at(finding_of(report, "sampled"), "message"), "a script of 200 launches");
}

#define COSTLY(value) "int s = " value "; for (int t = 0; t < 50000; t++) s += x[(s + t) % 64] > 100;"

static const struct {
  const char *name, *expect;
} costly[] = {{"of elements", "expect z[i] {" COSTLY("x[i]") "return s; }"},
              {"that assigns", "expect z for (i < n) {" COSTLY("x[i]") "z[i] = s; }"}};

TEST_TABLE(part_is_made_of_a_costly_reference, costly) {
  const char *kernel = "__global__ void k(int *z, const int *x, int slip) { z[I] = x[I] + (I == slip); }";
  json_t *right = run_sampled(kernel, FORMAT("int z[n] = 0; k<<<blocks, 64>>>(z, x, -1); %s", row->expect));
  assert_at(right, "verdict", "incomplete");
  assert_contains(text_at(finding_of(right, "sampled"), "message"), "too costly");
  assert_between(number_at(right, "checks.0.checked"), 64, 1 << 17);
  assert_at(run_sampled(kernel, FORMAT("int z[n] = 0; k<<<blocks, 64>>>(z, x, n - 1); %s", row->expect)),
            "findings.0.rule", "wrong-result");
}

TEST(a_costly_reference_is_made_for_what_the_sample_wrote) {
  json_t *report = run_sampled("", COPY "expect y[i] {" COSTLY("x[i]") "return s; }");
  require_no_error(report);
  assert_true(number_at(report, "checks.0.checked") == 64 * number_at(report, "emulation.blocks_run"));
}

TEST(part_of_a_reference_that_adds_up_is_not_used) {
  json_t *report = run_sampled(
      "__global__ void k(int *sum) { atomicAdd(sum, 1); }",
      "int sum[1] = 0; k<<<blocks, 64>>>(sum); expect sum for (i < n) {" COSTLY("1") "sum[0] += s; }");
  assert_at(report, "verdict", "incomplete");
  assert_at(report, "checks.0.checked", "0");
}
