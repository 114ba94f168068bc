// cuda_debug's other ways in, and what it does beyond one checked run.
#include "agents/debugger/gpu_faults.h"
#include "engine/base/files.h"
#include "tests/support/call.h"

#define INDEX "int i = blockIdx.x * blockDim.x + threadIdx.x;"
#define SIZED(grid)                                                                                          \
  "int n = 256; int x[n] = random(0, 9); int y[n]; k<<<" grid ", 64>>>(y, x, n); expect y[i] = x[i];"

static const struct {
  const char *name, *body, *launch, *verdict, *summary, *rule;
} sizes[] = {
    {"no guard", INDEX "y[i] = x[i];", SIZED("ceil_div(n, 64)"), "fail",
     "the smallest size that fails is n=1", "out-of-bounds"},
    {"a grid that rounds down", INDEX "if (i < n) y[i] = x[i];", SIZED("max(1, n / 64)"), "fail", "n=65",
     "unwritten-output"},
    {"a second pass over a tile",
     "__shared__ int s[64]; for (int at = 0; at < n; at += 64) { int i = at + threadIdx.x, last = min(64, n "
     "- at) - 1;"
     "if (i < n) s[last - threadIdx.x] = x[i]; __syncthreads(); if (i < n) y[i] = s[last - threadIdx.x] + 0 "
     "* s[0]; }",
     "int n = 64; int x[n] = random(0, 9); int y[n]; k<<<1, 64>>>(y, x, n); expect y[i] = x[i];", "fail",
     "n=65", "shared-race"},
    {"a right kernel", INDEX "if (i < n) y[i] = x[i];", SIZED("ceil_div(n, 64)"), "pass",
     "it passes with n = 1, 2, 3, 7, 33, 63, 64, 65, 128, 129, 255, 257, 512"},
    {"no size to vary", INDEX "y[i] = x[i];",
     "int x[64] = 1; int y[64]; k<<<1, 64>>>(y, x, 64); expect y[i] = 1;", "incomplete", "", "launch-script"},
};

TEST_TABLE(varying_sizes_with, sizes) {
  const char *source = FORMAT("__global__ void k(int *y, const int *x, int n) { %s }", row->body);
  assert_at(call_on("cuda_debug", source, row->launch, ""), "verdict", "pass");
  json_t *report = call_on("cuda_debug", source, row->launch, "'vary_sizes': true");
  assert_at(report, "verdict", row->verdict);
  assert_contains(text_at(report, "summary"), row->summary);
  if (row->rule) finding_of(report, row->rule);
}

TEST(a_fault_that_the_optimiser_removes_is_found) {
  const char *source = "__global__ void k(int *y) {\n  int t[4] = {1, 2, 3, 4}, unused = y[64];\n  "
                       "y[threadIdx.x] = t[0] + 0 * unused;\n}",
             *launch = "int y[64] = 0; k<<<1, 64>>>(y); expect y[i] = 1;";
  assert_at(call_on("cuda_run", source, launch, ""), "verdict", "pass");
  assert_at(finding_of(call_on("cuda_debug", source, launch, ""), "out-of-bounds"), "line", "2");
}

TEST(the_last_block_needs_a_fence_after_atomics_too) {
  const char *source =
                 "__global__ void k(int *y, int *sum, int *done) {\n  atomicAdd(sum, 1);\n  FENCE;\n"
                 "  if (atomicAdd(done, 1) < gridDim.x - 1) return;\n  __threadfence();\n  *y = *sum;\n}",
             *launch = "int y[1]; int sum[1] = 0; int done[1] = 0; k<<<4, 1>>>(y, sum, done); expect y = 4;";
  assert_at(finding_of(call_on("cuda_debug", source, launch, "'flags': ['-DFENCE=']"), "global-race"), "line",
            "6");
  assert_at(call_on("cuda_debug", source, launch, "'flags': ['-DFENCE=__threadfence()']"), "findings", "[]");
}

TEST(writes_of_one_value_are_a_note_in_full_detail) {
  const char *arguments = "'file': 'tests/cases/bugs/any_above.cu'";
  assert_at(call("cuda_debug", arguments), "findings", "[]");
  assert_at(call("cuda_debug", FORMAT("%s, 'detail': 'full'", arguments)), "findings.0.severity", "note");
}

TEST(ptx_is_checked_at_its_own_lines) {
  const char *source = ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry k(.param .u64 y) {\n"
                       ".reg .b32 %r; .reg .b64 %y;\nld.param.u64 %y, [y];\nmov.u32 %r, "
                       "%tid.x;\nst.global.u32 [%y], %r;\nret;\n}\n";
  assert_at(finding_of(call_on("cuda_debug", source, "int y[1]; k<<<1, 64>>>(y);", ""), "global-race"),
            "line", "8");
  assert_at(call_on("cuda_debug", source, "int y[1]; k<<<1, 1>>>(y); expect y = 0;", ""), "verdict", "pass");
}

// As a GPU leaves it: the kernel is known, and the line is not.
static Report *explained(const char *file, Rule rule) {
  Report *report = NEW(test_arena, Report);
  *report = (Report){test_arena, .target = "sm_80"};
  report_add(report, (Finding){rule, SEVERITY_ERROR, {.file = file, .line = 1}, .message = "it stopped"});
  Request request = {.file = file, .workspace = path_real(test_arena, ".")};
  assert_true(debugger_explain_faults(new_task(), &request, report));
  return report;
}

TEST(a_fault_on_a_gpu_is_explained_by_the_emulator) {
  const Report *report = explained("tests/cases/bugs/pack_values.cu", RULE_MISALIGNED);
  assert_int_equal(report->findings.items->location.line, 21);
  assert_contains(report->findings.items->message, "on the emulator, thread 0 writes 16 bytes at work[30]");
  assert_string_equal(*LIST_LAST(report->findings.items->consequences), "misaligned on the GPU: it stopped");
  assert_int_equal(explained("tests/cases/bugs/lower_bound.cu", RULE_TIMEOUT)->findings.items->location.line,
                   18);
  assert_string_equal(explained("tests/cases/bugs/any_above.cu", RULE_CRASH)->findings.items->message,
                      "it stopped");
}
