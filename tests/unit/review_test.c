// cuda_analyze, and the reading of machine code that it rests on.
#include "agents/subject.h"
#include "engine/base/toolkit.h"
#include "engine/compiler/sass.h"
#include "tests/support/call.h"

#include <stdlib.h>

static json_t *review(const char *source, const char *arguments) {
  return call_on("cuda_analyze", source, NULL, arguments);
}

#define KERNEL(body) "__global__ void k(float *x, int n) { int i = threadIdx.x;\n" body " }"
#define PLAIN KERNEL("x[i] *= 2;")

static const struct {
  const char *name, *arguments, *blocks, *possible, *limit;
} occupancies[] = {
    {"full", "'target': 'H100'", "8", "1.0", "warps"},
    {"small blocks", "'target': 'H100', 'block': 32", "32", "0.5", "blocks"},
    {"a GeForce card", "'target': 'RTX 4090', 'block': 1024", "1", "0.6667", "warps"},
    {"Turing", "'target': 'sm_75', 'block': 32", "16", "0.5", "blocks"},
    {"shared memory", "'target': 'A100', 'shared_bytes': 50000", "3", "0.375", "shared memory"},
};

TEST_TABLE(a_review_has_the_occupancy, occupancies) {
  json_t *report = review(PLAIN, row->arguments);
  assert_at(report, "ran_on", "(absent)");
  assert_at(report, "occupancy.blocks_per_sm", row->blocks);
  assert_at(report, "occupancy.possible", row->possible);
  assert_contains(text_at(report, "occupancy.limit"), row->limit);
}

TEST(what_is_given_up_for_one_more_block_is_just_enough) {
  json_t *report = review(PLAIN, "'target': 'H100', 'shared_bytes': 60000");
  double blocks = number_at(report, "occupancy.blocks_per_sm"),
         most = number_at(report, "reviews.0.shared_bytes_for_one_more_block");
  for (int more = 0; more < 2; more++)
    assert_int_equal(number_at(review(PLAIN, FORMAT("'target': 'H100', 'shared_bytes': %.0f", most + more)),
                               "occupancy.blocks_per_sm"),
                     blocks + 1 - more);
  const char *hungry = KERNEL("float v[60]; for (int t = 0; t < 60; t++) v[t] = ((volatile float *)x)[t];"
                              "for (int t = 0; t < 60; t++) ((volatile float *)x)[t] = v[t] * v[59 - t];");
  report = review(hungry, "'target': 'H100'");
  assert_at(report, "occupancy.limit", "registers");
  assert_int_equal(
      number_at(report, "reviews.0.registers_for_one_more_block"), // In steps of 8, for 256 threads.
      256 / ((int)number_at(report, "occupancy.blocks_per_sm") + 1) / 8 * 8);
}

TEST(waves_are_counted_on_the_product) {
  json_t *report = review(PLAIN, "'target': 'H100', 'block': 1024, 'grid': 270");
  assert_at(report, "reviews.0.wave_blocks", "264");
  assert_contains(text_at(finding_of(report, "tail"), "message"), "only 6 of 264 blocks");
  assert_false(has_finding(review(PLAIN, "'target': 'H100', 'block': 1024, 'grid': 264"), "tail"));
  assert_contains(
      text_at(finding_of(review(PLAIN, "'target': 'A100', 'grid': 100"), "small-grid"), "message"),
      "8 of 108 SMs stay idle");
}

static const struct {
  const char *name, *source, *arguments;
  int cuda;
  const char *rule, *said; // With no second, the rule must be absent.
} findings[] = {
    {"a double literal", KERNEL("x[i] = x[i] * 0.1;"), "", 0, "double-precision", "1 on line 2"},
    {"sinf", KERNEL("x[i] = sinf(x[i]);"), "", 0, "double-precision"},
    {"the array of sinf", KERNEL("x[i] = sinf(x[i]);"), "", 0, "local-array"},
    {"the array of printf", KERNEL("printf(\"%d %d\", i, n);"), "", 0, "local-array"},
    {"a sum in a double", KERNEL("double s = 0; for (int t = 0; t < n; t++)\ns += x[t];\nx[i] = s;"), "", 0,
     "double-precision"},
    {"an indexed array",
     KERNEL("float a[32] = {}; for (int t = 0; t < n; t++) a[t * i % 32] += x[t]; x[i] = a[n];"), "", 0,
     "local-array", "on line 2"},
    {"a division", KERNEL("x[i / n] = 1;"), "", 0, "slow-division", "1 on line 2"},
    {"a division by a constant", KERNEL("x[i / 48] = 1;"), "", 0, "slow-division"},
    {"too much shared memory", PLAIN, "'target': 'B200', 'shared_bytes': 232449", 12080, "launch-config",
     "at most 227 KB"},
    {"all shared memory", PLAIN, "'target': 'B200', 'shared_bytes': 232448", 12080, "target-fit",
     "cudaFuncAttributeMaxDynamicSharedMemorySize, 232448"},
    {"a large cluster", "__global__ void __cluster_dims__(4, 4, 1) k(float *x) { *x = 1; }",
     "'target': 'H100'", 0, "target-fit", "a cluster of 16 blocks"},
    {"a portable cluster", "__global__ void __cluster_dims__(8, 1, 1) k(float *x) { *x = 1; }",
     "'target': 'H100'", 0, "target-fit"},
    {"wgmma", KERNEL("asm volatile(\"wgmma.fence.sync.aligned;\");"), "'target': 'sm_90a'", 12010,
     "target-fit", "will not run on Blackwell"},
    {"wgmma for a B200", KERNEL("asm volatile(\"wgmma.fence.sync.aligned;\");"), "'target': 'B200'", 12080,
     "compile-error", "sm_90a"},
    {"a needless suffix", PLAIN, "'target': 'sm_100a'", 12080, "target-fit",
     "if it compiles for sm_100, use that"},
    {"tcgen05", KERNEL("asm volatile(\"tcgen05.fence::before_thread_sync;\");"), "'target': 'sm_100a'", 12090,
     "target-fit", "sm_100f has these instructions too"},
    {"a copy through registers",
     KERNEL("__shared__ float s[256]; s[i] = x[i]; __syncthreads(); x[i] = s[n];"), "'target': 'A100'", 0,
     "target-fit", "cp.async"},
    {"the same on Turing", KERNEL("__shared__ float s[256]; s[i] = x[i]; __syncthreads(); x[i] = s[n];"),
     "'target': 'sm_75'", 0, "target-fit"},
};

TEST_TABLE(a_review_judges, findings) {
  skip_before_cuda(row->cuda);
  json_t *report = review(row->source, row->arguments);
  if (row->said) return assert_contains(dump(finding_of(report, row->rule)), row->said);
  assert_at(report, "verdict", "pass");
  require(!has_finding(report, row->rule), "%s", dump(report));
}

TEST(a_review_says_what_really_appears) {
  skip_before_cuda(12010);
  json_t *report = call("cuda_analyze", "'file': 'tests/cases/machine/every_kind.cu', 'target': 'sm_90a'");
  assert_at(report, "reviews.0.uses",
            "{\"tensor_cores\":false,\"cp_async\":false,\"tma\":false,\"vector_loads\":true}");
  assert_at(report, "reviews.2.uses.tensor_cores", "true");
  assert_at(report, "reviews.2.uses.cp_async", "true");
  assert_at(report, "reviews.2.uses.tma", "true");
  assert_at(
      review("struct Four { float a, b, c, d; }; __global__ void k(Four *x) { x[0] = x[threadIdx.x]; }", ""),
      "reviews.0.uses.vector_loads", "false");
}

// ---- Machine code

static const struct {
  const char *name;
  int cuda;
} targets[] = {{"sm_75"}, {"sm_89", 12040}, {"sm_90a", 12040}, {"sm_100a", 12080}, {"sm_120a", 12080}};

static unsigned bytes_named(const char *opcode) {
  return strstr(opcode, ".128")  ? 16
         : strstr(opcode, ".64") ? 8
         : strstr(opcode, "16")  ? 2
         : strstr(opcode, "8")   ? 1
                                 : 4;
}

// Returns whether the line is an instruction that is known.
static bool compare_line(const KernelCode *code, const char *line) {
  char *rest;
  uint32_t offset = (uint32_t)strtoul(line, &rest, 16);
  if (!str_starts(line, "  ") || offset / 16 >= code->sass.count) return false;
  rest += strspn(rest, " ");
  if (*rest == '@') rest = strchr(rest, ' ') + 1;
  const char *opcode = str_copy(test_arena, rest, strcspn(rest, " ;"));
  const SassInstruction *read = &code->sass.items[offset / 16];
  if (!read->mnemonic) {
    require(!strstr(opcode, "MMA") && !str_starts(opcode, "LD") == !str_starts(opcode, "LDGDEPBAR"),
            "not known: %s", line);
    return false;
  }
  require(str_starts(opcode, read->mnemonic), "%s is read as %s", line, read->mnemonic);
  require(!read->bytes || read->bytes == bytes_named(opcode), "%s is read as %u bytes", line, read->bytes);
  return true;
}

TEST_TABLE(machine_code_is_read_as_nvdisasm_reads_it, targets) {
  static const char FILE_NAME[] = "tests/cases/machine/every_kind.cu";
  skip_before_cuda(row->cuda);
  if (!toolkit_find()->nvdisasm) skip();
  Request request = {"/", .source = read_file(FILE_NAME), .target = row->name};
  Subject subject = {new_task(), &request, &(Report){test_arena}};
  assert_true(subject_compile(&subject));
  const Program *program = &subject.program;
  BuildCode build =
      build_code_read(test_arena, &program->source, &program->build, program->target.capability);
  assert_int_equal(program->kernels.count, 3);
  FOR_EACH (kernel, program->kernels) {
    KernelCode code = kernel_code_read(test_arena, &build, kernel->symbol);
    json_t *shown = call_on(
        "cuda_compile", request.source, NULL,
        FORMAT("'target': '%s', 'show': 'sass', 'kernel': '%s', 'detail': 'full'", row->name, kernel->name));
    Strings lines = str_split(test_arena, text_at(shown, "listing.text"), '\n');
    size_t known = 0;
    FOR_EACH (line, lines) known += compare_line(&code, *line);
    assert_between((double)known / (double)code.sass.count, 0.7, 1);
  }
}
