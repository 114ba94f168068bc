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

#define GROUPS "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;\n"
#define COUNTED_BARRIER                                                                                      \
  "__device__ void meet(int *count, int round) { __threadfence(); atomicAdd(count, 1); while (*(volatile "   \
  "int *)count < 2 * round) {} __threadfence(); }\n"

// Each is faulty with REPAIR empty.
static const struct {
  const char *name, *source, *launch, *repair, *rule, *line, *words;
} repairs[] = {
    {"between two barriers of the grid",
     GROUPS "__global__ void k(int *y) { auto g = cg::this_grid(); g.sync();\n if (g.thread_rank()) y[1] = "
            "7; REPAIR;\n if (!g.thread_rank()) y[0] = y[1]; g.sync(); }",
     "int y[2] = 0; k<<<2, 1, 0, cooperative>>>(y); expect y[i] = 7;", "g.sync()", "global-race", "5",
     "put grid.sync()"},
    {"between two rounds of a counter",
     COUNTED_BARRIER "__global__ void k(int *y, int *c) { int round = 0; meet(c, ++round);\n if (blockIdx.x) "
                     "y[1] = 7; REPAIR;\n if (!blockIdx.x) y[0] = y[1]; meet(c, ++round); }",
     "int y[2] = 0; int c[1] = 0; k<<<2, 1>>>(y, c); expect y[i] = 7;", "meet(c, ++round)", "global-race",
     "4", "y[1]"},
    {"a block that leaves before the grid's barrier",
     GROUPS "__global__ void k(int *y) { y[blockIdx.x] = 1; if (blockIdx.x) { REPAIR; return; }\n "
            "cg::this_grid().sync(); }",
     "int y[2]; k<<<2, 1, 0, cooperative>>>(y);", "cg::this_grid().sync()", "deadlock", "4",
     "a block that has exited"},
    {"a group's barrier under a condition",
     GROUPS "__global__ void k(int *y) { auto b = cg::this_thread_block(); bool low = threadIdx.x < 32; "
            "REPAIR;\n if (low) b.sync();\n b.sync(); }",
     "int y[1]; k<<<1, 64>>>(y);", "low = true", "barrier-divergence", "5", "on line 4"},
    {"CUB's storage used twice",
     "#include <cub/block/block_scan.cuh>\n__global__ void k(int *y) { using S = cub::BlockScan<int, 128, "
     "cub::BLOCK_SCAN_WARP_SCANS>; "
     "__shared__ S::TempStorage t; int v[1], w[1];\n"
     " if (threadIdx.x < 126) v[0] = 1; S(t).ExclusiveSum(v, v); REPAIR;\n S(t).ExclusiveSum(v, w);\n if "
     "(threadIdx.x < 126) y[threadIdx.x] = w[0]; }",
     "int y[126]; k<<<1, 128>>>(y); expect y[i] = i * (i - 1) / 2;", "__syncthreads()", "shared-race", "4",
     "before line 4 uses t again"},
    {"too little from malloc",
     "__global__ void k(int *y, int n) { int bytes = n; REPAIR; int *p = (int *)malloc(bytes);\n for (int i "
     "= 0; i < n; i++) p[i] = i;\n y[threadIdx.x] = p[1]; free(p); }",
     "int y[4]; k<<<1, 4>>>(y, 16); expect y[i] = 1;", "bytes *= 4", "out-of-bounds", "2",
     "which has 16 bytes"},
    {"a use after free",
     "__global__ void k(int *y) { int *p = (int *)malloc(4), *q = p; *p = 1; free(p); REPAIR;\n *y = *q; }",
     "int y[1] = 1; k<<<1, 1>>>(y); expect y = 1;", "q = y", "out-of-bounds", "2", "has been freed"},
    {"an atomic on half a word",
     "#include <cuda/atomic>\n__global__ void k(unsigned short *y) { int at = 0; REPAIR; if (!blockIdx.x) "
     "y[at] = 1;\n else cuda::atomic_ref<unsigned short>(y[0]).load(), cuda::atomic_ref<unsigned "
     "short>(y[0]).fetch_add(1); }",
     "unsigned short y[2] = 0; k<<<2, 1>>>(y);", "at = 1", "global-race", "3", "y[0]"},
    {"a copy into what is still read",
     "#include <cuda_pipeline.h>\n__global__ void k(int *y, const int *x) { __shared__ int s[64]; int t = "
     "threadIdx.x, sum = 0; for (int i = 0; i < 2; i++) {\n"
     " __pipeline_memcpy_async(s + t, x + 64 * i + t, 4); __pipeline_commit(); __pipeline_wait_prior(0); "
     "__syncthreads();\n sum += s[63 - t]; REPAIR; }\n y[t] = sum; }",
     "int x[128] = i; int y[64]; k<<<1, 64>>>(y, x);", "__syncthreads()", "async-hazard", "3",
     "after line 4 and before the copy"},
    {"tiles refilled within a warp and across warps",
     "__global__ void k(int *y) { __shared__ int a[8][8], b[8][8]; int i = threadIdx.y, j = threadIdx.x, s = "
     "0; for (int t = 0; t < 2; t++) {\n"
     " a[i][j] = t;\n b[i][j] = t; __syncthreads();\n for (int e = 0; e < 8; e++) s += a[i][e] * b[e][j]; "
     "REPAIR; }\n y[8 * i + j] = s; }",
     "int y[64]; k<<<1, dim3(8, 8)>>>(y);", "__syncthreads()", "shared-race", "3",
     "put __syncthreads() after line 4"},
    {"tensor cores with half a warp",
     "#include <mma.h>\nusing namespace nvcuda::wmma; __global__ void k(float *y, int n) { REPAIR; if "
     "(threadIdx.x >= n) return; fragment<accumulator, 16, 16, 16, float> c; fill_fragment(c, 0.f);\n "
     "store_matrix_sync(y, c, 16, mem_row_major); }",
     "float y[256]; k<<<1, 32>>>(y, 16);", "n = 32", "warp-mask", "3", "all 32 lanes"},
};

TEST_TABLE(the_debugger_finds, repairs) {
  json_t *report = call_on("cuda_debug", replaced(row->source, "REPAIR", ""), row->launch, "");
  assert_at(report, "findings.0.rule", row->rule);
  assert_at(report, "findings.0.line", row->line);
  assert_contains(dump(at(report, "findings.0")), row->words);
  assert_at(call_on("cuda_debug", replaced(row->source, "REPAIR", row->repair), row->launch, ""), "verdict",
            "pass");
}

TEST(an_exclusive_sum_does_not_depend_on_an_unset_tail) {
  const char *source =
      "#include <cub/block/block_scan.cuh>\n__global__ void k(int *y, int n) { int v[1]; if (threadIdx.x < "
      "n) v[0] = y[threadIdx.x];\n"
      " cub::BlockScan<int, 128>().ExclusiveSum(v, v); if (threadIdx.x < n) y[threadIdx.x] = v[0]; }";
  assert_at(call_on("cuda_debug", source, "int y[126] = 1; k<<<1, 128>>>(y, 126); expect y[i] = i;", ""),
            "verdict", "pass");
}

TEST(a_race_in_a_headers_helper_names_the_call) {
  const char *header = scratch_file("helpers.h", "__device__ void put(int *at, int v) { *at = v; "
                                                 "}\n__device__ int get(const int *at) { return *at; }\n");
  json_t *report = call_on(
      "cuda_debug",
      FORMAT("#include \"%s\"\n__global__ void k(int *y) { __shared__ int s[64];\nput(s + threadIdx.x, 1);\n"
             "y[threadIdx.x] = get(s + 63 - threadIdx.x); }",
             header),
      "int y[64]; k<<<1, 64>>>(y);", "");
  const char *message = text_at(finding_of(report, "shared-race"), "message");

  assert_contains(message, "(in the call at source.cu:4)");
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
