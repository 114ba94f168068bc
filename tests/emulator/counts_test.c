// The emulator's counts against the hardware's, and the advice that is built on them.
#include "engine/arch/transactions.h"
#include "tests/support/cases.h"

#include <stdlib.h>

TEST_CASES(counts_are_the_hardwares, "{memory,counted}") {
  json_t *report =
      call("cuda_analyze_memory", FORMAT("'file': '%s', 'device': 'emulator', 'target': 'H100'", file));
  assert_at(report, "memory.counts", "emulated");
  require_hardware_counts(report, file);
}

// Each row becomes a source line of one kernel, so that the whole way from source to report is tested.
TEST(every_measured_bank_pattern_matches) {
  enum { ROWS = 540, FIRST_LINE = 4 };
  Strings rows = str_split(test_arena, read_file("tests/cases/banks.tsv"), '\n');
  Text lanes = {test_arena}, code = {test_arena};
  long wavefronts[ROWS];
  assert_true(rows.count > ROWS);
  for (size_t row = 0; row < ROWS; row++) {
    Strings fields = str_split(test_arena, rows.items[row + 1], '\t');
    long bytes = strtol(fields.items[1], NULL, 10);
    wavefronts[row] = strtol(fields.items[2], NULL, 10);
    for (char *next = (char *)fields.items[3]; *next;) text_item(&lanes, ",", "%ld", strtol(next, &next, 10));
    const char *type = bytes == 4   ? "u32"
                       : bytes == 8 ? "v2.u32"
                                    : "v4.u32",
               *values = bytes == 4   ? "%0"
                         : bytes == 8 ? "{%0,%1}"
                                      : "{%0,%1,%2,%3}";
    const char *operands =
        str_equal(fields.items[0], "ld") ? FORMAT("%s, [%%4]", values) : FORMAT("[%%4], %s", values);
    text_printf(
        &code,
        "if (int at = lanes[%zu + threadIdx.x]; at >= 0) asm volatile(\"%s.volatile.shared.%s %s;\" "
        ": \"+r\"(v.x), \"+r\"(v.y), \"+r\"(v.z), \"+r\"(v.w) : \"r\"(base + at * %ld)); __syncwarp();\n",
        row * WARP_THREADS, fields.items[0], type, operands, bytes);
  }
  json_t *report = call_on("cuda_analyze_memory",
                           FORMAT("__device__ short lanes[] = {%s};\n__global__ void k(int4 *y) {\n"
                                  "__shared__ __align__(128) int4 s[3072]; int4 v = {}; "
                                  "unsigned base = __cvta_generic_to_shared(s);\n%sy[threadIdx.x] = v; }",
                                  lanes.data, code.data),
                           "int4 y[32]; k<<<1, 32>>>(y);", "'device': 'emulator', 'target': 'H100'");
  size_t index, matched = 0;
  json_t *access;
  json_array_foreach(at(report, "accesses"), index, access) {
    if (!str_equal(text_at(access, "space"), "shared")) continue;
    size_t row = (size_t)number_at(access, "line") - FIRST_LINE;
    require(number_at(access, "transactions") == (double)wavefronts[row], "%s:\n%s", rows.items[row + 1],
            dump(access));
    matched++;
  }
  require(matched == ROWS, "%zu rows were counted: %s", matched, dump(at(report, "findings")));
}

static json_t *analysis(const char *source, const char *launch) {
  return call_on("cuda_analyze_memory", source, launch, "'device': 'emulator', 'target': 'H100'");
}

#define ONE_BLOCK "float x[32768] = random(); float y[32768]; k<<<1, 128>>>(y, x);"
#define KERNEL(body) "__global__ void k(float *y, const float *x) { int t = threadIdx.x;\n" body " }"

static const struct {
  const char *name, *source, *space, *transactions, *ideal, *pattern;
} patterns[] = {
    {"consecutive", KERNEL("y[0] = x[t];"), "global", "16", "16", "consecutive"},
    {"offset", KERNEL("y[0] = x[t + 1];"), "global", "20", "16", "4 bytes"},
    {"stride", KERNEL("y[0] = x[t * 64];"), "global", "128", "16", "a stride of 256 bytes"},
    {"broadcast", KERNEL("y[0] = x[t / 32];"), "global", "4", "4", "broadcast"},
    {"scattered", KERNEL("y[0] = x[t * t * 8 % 32749 / 8 * 8];"), "global", "128", "16", "scattered"},
    {"constant", "__constant__ float c[128]; " KERNEL("y[0] = c[t % 8];"), "constant", "32", "4", ""},
    {"merged by the assembler",
     KERNEL("__shared__ float s[512]; y[t] = s[4 * t] + s[4 * t + 1] + s[4 * t + 2] "
            "+ s[4 * t + 3];\ns[t] = 1;"),
     "shared", "16", "16", "consecutive"},
};

TEST_TABLE(a_load_is_counted_and_described, patterns) {
  json_t *report = analysis(row->source, ONE_BLOCK), *access, *load = NULL;
  size_t index;
  json_array_foreach(at(report, "accesses"), index, access) {
    if (str_equal(text_at(access, "op"), "load") && str_equal(text_at(access, "space"), row->space))
      load = access;
  }
  require(load, "%s", dump(report));
  assert_at(load, "line", "2");
  assert_at(load, "transactions", row->transactions);
  assert_at(load, "ideal", row->ideal);
  assert_contains(text_at(load, "pattern"), row->pattern);
}

TEST(an_array_of_structs_is_named) {
  json_t *report =
      analysis("struct Body { float x, y, z, mass, charge; };\n"
               "__global__ void k(float *y, const Body *b) { int i = blockIdx.x * 128 + threadIdx.x; "
               "y[i] = b[i].mass; }",
               "Body b[65536]; float y[65536]; k<<<512, 128>>>(y, b);");
  assert_contains(text_at(finding_of(report, "uncoalesced"), "message"), "array of structs");
  assert_at(report, "memory.load_efficiency", "0.2");
  assert_at(report, "memory.store_efficiency", "1.0");
  assert_int_equal(number_at(report, "memory.bytes_needed"), 2 * 4 * 65536);
  assert_int_equal(number_at(report, "memory.bytes_moved"), 6 * 4 * 65536);
}

TEST(texture_reads_are_counted) {
  json_t *report = analysis("__global__ void k(float *y, cudaTextureObject_t t) {\n"
                            "y[threadIdx.x] = tex1Dfetch<float>(t, threadIdx.x); }",
                            "float x[64] = i; float y[64]; k<<<1, 64>>>(y, texture(x)); expect y[i] = i;");
  assert_int_equal(accesses_total(report, "texture", "requests"), 2);
  assert_int_equal(accesses_total(report, "texture", "transactions"), 8);
}

TEST(a_sample_is_marked_and_scaled) {
  json_t *report =
      call("cuda_analyze_memory", "'file': 'tests/cases/slow/swapped_axes.cu', 'device': 'emulator'");
  assert_at(report, "memory.counts", "sampled");
  assert_int_equal(accesses_total(report, "global", "transactions"), 3 * 4096 * 4096);
}

#define TRANSPOSE(declaration, stored, loaded)                                                               \
  "__global__ void k(T *y, const T *x) { __shared__ T " declaration                                          \
  "; int c = threadIdx.x, r = threadIdx.y;\n" stored                                                         \
  " = x[r * 32 + c]; __syncthreads(); y[r * 32 + c] = " loaded "; }"

// The advice is followed by hand in `after`.
static const struct {
  const char *name, *type, *before, *advice, *after, *space, *count;
} remedies[] = {
    {"padding", "float", TRANSPOSE("s[32][32]", "s[r][c]", "s[c][r]"), "declare it as s[32][33]",
     TRANSPOSE("s[32][33]", "s[r][c]", "s[c][r]"), "shared", "64"},
    {"padding of doubles", "double", TRANSPOSE("s[32][32]", "s[r][c]", "s[c][r]"), "declare it as s[32][33]",
     TRANSPOSE("s[32][33]", "s[r][c]", "s[c][r]"), "shared", "128"},
    {"padding of a flat array", "float", TRANSPOSE("s[1024]", "s[r * 32 + c]", "s[c * 32 + r]"),
     "index i becomes i + i / 32", TRANSPOSE("s[1056]", "s[r * 33 + c]", "s[c * 33 + r]"), "shared", "64"},
    {"a swizzle where there is no room", "float", TRANSPOSE("s[384][32]", "s[r][c]", "s[c][r]"),
     "s[r][c] becomes s[r][c ^ (r % 32)]", TRANSPOSE("s[384][32]", "s[r][c ^ r % 32]", "s[c][r ^ c % 32]"),
     "shared", "64"},
    {"swapped axes", "float",
     "__global__ void k(T *y, const T *x) { int i = threadIdx.y * 1 + threadIdx.x * 32; y[i] = x[i]; }",
     "swap the axes",
     "__global__ void k(T *y, const T *x) { int i = threadIdx.x * 1 + threadIdx.y * 32; y[i] = x[i]; }",
     "global", "256"},
};

TEST_TABLE(advice_gives_the_count_that_it_promises, remedies) {
  const char *launch = FORMAT("%1$s x[1024] = i; %1$s y[1024]; k<<<1, dim3(32, 32)>>>(y, x);", row->type);
  json_t *before = analysis(FORMAT("typedef %s T; %s", row->type, row->before), launch),
         *after = analysis(FORMAT("typedef %s T; %s", row->type, row->after), launch);
  assert_contains(text_at(before, "findings.0.fix"), row->advice);
  assert_contains(text_at(before, "findings.0.fix"), FORMAT(" become %s", row->count));
  assert_string_equal(FORMAT("%.0f", accesses_total(after, row->space, "transactions")), row->count);
  require(!has_finding(after, text_at(before, "findings.0.rule")), "%s", dump(after));
}
