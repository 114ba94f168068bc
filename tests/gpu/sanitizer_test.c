// compute-sanitizer's own findings, with no emulator to speak first.
#include "agents/debugger/sanitizer.h"
#include "engine/base/files.h"
#include "tests/support/call.h"

static Report *sanitize(Task *task, Request request) {
  Report *report = NEW(test_arena, Report);
  *report = (Report){test_arena};
  request.workspace = path_real(test_arena, "."), request.default_target = "sm_100", request.sanitize = true;
  require(debugger_sanitize(task, &request, report), "%s", task->failure.message);
  return report;
}

static const char *findings_text(const Report *report) {
  Text text = {test_arena};
  text_printf(&text, "verdict %s\n", verdict_name(report_verdict(report)));
  FOR_EACH (finding, report->findings)
    text_printf(&text, "%s %s %d: %s\n", severity_name(finding->severity), rule_name(finding->rule),
                finding->location.line, finding->message);
  return text_string(&text);
}

static const struct {
  const char *name, *finding, *words;
} bugs[] = {
    {"curvature", "error out-of-bounds 21:", "of in, which has 500 elements"},
    {"pack_values", "error misaligned 21:", "memcheck"},
    {"transpose", "error shared-race 22:", "transpose.cu:17"},
    {"reverse_runs", "error async-hazard 24:", "reverse_runs.cu:18"},
    {"causal_scores", "error barrier-divergence", "synccheck"},
    {"column_sums", "error uninitialized-read 20:", "initcheck"},
};

TEST_TABLE(sanitizer_finds_the_fault_and_passes_the_repair, bugs) {
  Request request = {.file = FORMAT("tests/cases/bugs/%s.cu", row->name)};
  const char *faulty = findings_text(sanitize(new_task(), request));
  assert_contains(faulty, row->finding);
  assert_contains(faulty, row->words);
  LIST_PUSH(test_arena, &request.set, {"FIXED", "1"});
  const char *repaired = findings_text(sanitize(new_task(), request));
  assert_contains(repaired, "verdict pass");
  assert_contains(repaired, "found nothing");
}

static const struct {
  const char *name, *source, *launch, *expected;
} kernels[] = {
    {"one byte past an odd size", "__global__ void k(char *y) { y[threadIdx.x] = 1; }",
     "char y[5]; k<<<1, 6>>>(y);", "element 5 of y"},
    {"an assert", "__global__ void k(int *y) {\n  assert(y[0] > 0);\n}", "int y[1] = 0; k<<<1, 1>>>(y);",
     "error assertion 2:"},
    {"a buffer that an earlier kernel wrote",
     "__global__ void a(int *y) { y[threadIdx.x] = 1; }\n__global__ void b(int *y, int *x) { y[threadIdx.x] "
     "= x[threadIdx.x]; }",
     "int x[32]; int y[32]; a<<<1, 32>>>(x); b<<<1, 32>>>(y, x); expect y[i] = 1;", "verdict pass"},
};

TEST_TABLE(sanitizer_judges, kernels) {
  const char *text =
      findings_text(sanitize(new_task(), (Request){.source = row->source, .launch = row->launch}));
  assert_contains(text, row->expected);
}

TEST(sanitizer_gives_up_on_an_endless_kernel) {
  Task task = task_begin(test_arena, 5);
  const char *text =
      findings_text(sanitize(&task, (Request){.source = "__global__ void k(volatile int *y) { while (!*y); }",
                                              .launch = "int y[1] = 0; k<<<1, 1>>>(y);"}));
  assert_contains(text, "verdict incomplete");
  assert_contains(text, "warning timeout");
}
