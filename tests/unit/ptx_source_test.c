// PTX as a tool's input, up to its plan.
#include "engine/compiler/cubin.h"
#include "engine/compiler/ptx_lines.h"
#include "tests/support/call.h"
#include "tests/unit/planning.h"

#define BY_HAND "tests/cases/ptx/by_hand.ptx"
#define HEAD(version, target) ".version " version "\n.target " target "\n.address_size 64\n"
#define FOR(target) HEAD("7.8", target)
#define NOTHING ".entry k() { ret; }\n"

TEST(ptx_lists_its_kernels) {
  json_t *report = call("cuda_compile", "'file': '" BY_HAND "', 'kernel': 'combine'");
  assert_at(report, "verdict", "pass");
  assert_at(report, "kernels.0.signature", "combine(.u64 y, .u64 x, .s32 n, .f32 gain)");
  assert_at(report, "kernels.0.line", "22");
  assert_between(number_at(report, "kernels.0.registers"), 8, 32);
  assert_contains(text_at(call("cuda_compile", "'file': '" BY_HAND "', 'kernel': 'apply'"), "error"),
                  "its kernels are: combine");
}

static const struct {
  const char *name, *text, *line, *message;
} faulty[] = {
    {"an unknown instruction", FOR("sm_80") ".entry k() {\n\nfly.u32 1;\n}", "6", "fly"},
    {"a declaration", FOR("sm_80") ".entry k() {\n.reg .u32 a;\n.reg .u32 a;\n}", "6", "a"},
    {"an instruction newer than its version",
     ".version 6.3\n.target sm_75\n.address_size 64\n.entry k() { .reg .f32 a;\ntanh.approx.f32 a, a; }", "5",
     "version 7.0"},
    {"an open list", FOR("sm_80") ".entry k(.param .b8 a[", "4", "syntax error"},
    {"an open body", FOR("sm_80") ".entry k() { @", "4", "syntax error"},
    {"C++ in a .ptx file", "__global__ void k() {}", "1", "version"},
};

TEST_TABLE(the_assemblers_errors_are_at_the_ptxs_lines, faulty) {
  const char *path = scratch_file("faulty.ptx", row->text), *const tools[] = {"cuda_compile", "cuda_run"};
  for (size_t i = 0; i < COUNT_OF(tools); i++) {
    json_t *finding =
        finding_of(call_on(tools[i], NULL, "k<<<1, 1>>>();", FORMAT("'file': '%s'", path)), "compile-error");
    assert_contains(text_at(finding, "file"), "faulty.ptx");
    assert_at(finding, "line", row->line);
    assert_contains(text_at(finding, "message"), row->message);
  }
}

static const struct {
  const char *name, *text, *arguments, *target;
} targets[] = {
    {"an older one", FOR("sm_75") NOTHING, "", "sm_100"},
    {"a newer one", HEAD("8.7", "sm_120") NOTHING, "", "sm_120"},
    {"a suffix", HEAD("8.0", "sm_90a") NOTHING, "", "sm_90a"},
    {"a suffix and a product", HEAD("8.0", "sm_90a") NOTHING, ", 'target': 'H100'", "sm_90a"},
    {"a chosen one", FOR("sm_75") NOTHING, ", 'target': 'sm_86'", "sm_86"},
};

TEST_TABLE(the_target_can_run_the_ptx, targets) {
  if (str_equal(row->target, "sm_100")) skip_before_cuda(12080); // It is the default from then on.
  json_t *report =
      call_on("cuda_run", row->text, "k<<<1, 1>>>();", FORMAT("'device': 'emulator'%s", row->arguments));
  assert_at(report, "verdict", "pass");
  assert_at(report, "target", row->target);
}

TEST(a_target_older_than_the_ptx_is_explained) {
  json_t *report = call_on("cuda_compile", FOR("sm_90") NOTHING, NULL, "'target': 'sm_80'");
  assert_contains(text_at(finding_of(report, "compile-error"), "fix"), "no older than");
}

static const struct {
  const char *name, *arguments, *error;
} mismatches[] = {
    {"too few", "x, 1", "takes 3 arguments, but this gives 2"},
    {"a buffer in 32 bits", "x, x, {x, 1}", "an address of 8 bytes, but the parameter is .u32"},
    {"a fraction", "x, 1.5, {x, 1}", "not a whole number"},
    {"too large a number", "x, 1LL << 40, {x, 1}", "does not fit"},
    {"a short struct", "x, 1, {1, 2}", "8 bytes, but the parameter is .b8[16]"},
};

TEST_TABLE(arguments_must_fit_the_ptxs_parameters, mismatches) {
  const char *source =
      FOR("sm_80") ".entry k(.param .u64 x, .param .u32 n, .param .align 8 .b8 job[16]) { ret; }";
  const char *error = text_at(
      call_on("cuda_run", source, FORMAT("float x[4]; k<<<1, 1>>>(%s);", row->arguments), ""), "error");
  assert_contains(error, row->error);
  assert_contains(error, "The kernel is k(.u64 x, .u32 n, .b8[16] job)");
}

TEST(machine_code_from_ptx_maps_to_the_ptxs_lines) {
  Program program = plan_for(read_file(BY_HAND), NULL, NULL, NULL).program;
  CodeLines lines = cubin_lines(test_arena, &program.source, program.build.cubin);
  bool has_store = false;
  for (uint64_t offset = 0; offset < 1024; offset += 16)
    has_store |= code_lines_locate(&lines, "combine", offset).line == 47;
  assert_true(has_store);
  Text accesses = {test_arena};
  PtxLines instructions = ptx_lines_read(test_arena, &program.source, program.build.ptx);
  FOR_EACH (line, instructions)
    if (strstr(line->opcode, "global") || str_starts(line->opcode, "sub"))
      text_item(&accesses, "; ", "%s %d %s", line->function, line->location.line, line->opcode);
  assert_string_equal(accesses.data,
                      "apply 18 sub.f32; combine 38 ld.global.v2.f32; combine 47 st.global.f32");
}
