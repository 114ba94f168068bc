// What the emulator says of kernels that fault, hang, or use what it lacks.
#include "tests/support/call.h"

// The statement under test is on line 3.
#define KERNEL(before, statement)                                                                            \
  "__global__ void k(int *y, int n) {\n  int i = blockIdx.x * blockDim.x + threadIdx.x; " before             \
  "\n" statement "\n}"
#define LAUNCH "int y[128] = 0; k<<<2, 64>>>(y, 128);"

static const struct {
  const char *name, *source, *rule, *message, *launch;
  bool needs_optimiser; // With -G the loop keeps a condition, and may only be long.
} faults[] = {
    {"a read past the end", KERNEL("", "y[i] = y[i + 1];"), "out-of-bounds",
     "thread (63,0,0) of block (1,0,0) reads 4 bytes at element 128, past the end of y, which has 128 "
     "elements"},
    {"a host-like address", KERNEL("", "*(int *)(0x7f0000001000 + 4LL * n) = 1;"), "out-of-bounds",
     "at 0x7f0000001200, which is in no buffer"},
    {"the highest address", KERNEL("", "y[i] = *(int *)(-4LL * n);"), "out-of-bounds", "in no buffer"},
    {"the engine's copy of a buffer", KERNEL("", "y[i] = *(y + (1LL << 38));"), "out-of-bounds",
     "in no buffer"},
    {"shared memory",
     KERNEL("__shared__ int s[64];", "s[threadIdx.x + n / 128] = i;\n__syncthreads(); y[i] = s[n % 64];"),
     "out-of-bounds", "at byte 256, past the end of the block's shared memory"},
    {"before shared memory",
     KERNEL("__shared__ int s[64]; s[threadIdx.x] = i; __syncthreads();", "y[i] = s[(int)threadIdx.x - 1];"),
     "out-of-bounds", "at byte -4, before the start of the block's shared memory"},
    {"a constant array", "__constant__ int table[4];" KERNEL("", "y[i] = table[i];"), "out-of-bounds",
     "past the end of table"},
    {"a write to a constant",
     "__constant__ int table[4]; __device__ const int *volatile hidden = table;" KERNEL(
         "", "((int *)hidden)[i % 4] = 1;"),
     "out-of-bounds", "in table, which is read-only"},
    {"inside a header",
     "#include <cuda_fp16.h>\n__global__ void k(int *y, int n) {\natomicAdd((half *)y + 2 * n, half(1));\n}",
     "out-of-bounds", "past the end of y"},
    {"a misaligned shared vector",
     KERNEL("__shared__ int4 s[65];",
            "*(int4 *)((int *)s + n / 128) = {i, i, i, i};\n__syncthreads(); y[i] = s[i % 64].x;"),
     "misaligned", "16 bytes at byte 4"},
    {"a bad function pointer", KERNEL("", "((void (*)())(y + i))();"), "crash", "no function's"},
    {"endless recursion",
     "\n\n__device__ __noinline__ void f(volatile int *y, int n) { if (n) f(y, n + 1); *y = n; }\n__global__ "
     "void k(int *y, int n) { f(y, n); }",
     "out-of-bounds", "calls deep"},
    {"a double free", KERNEL("void *p = malloc(n); y[i] = (long long)p; free(p);", "free(p);"),
     "out-of-bounds", "free already"},
    {"a barrier that lacks threads", KERNEL("", "asm volatile(\"bar.sync 1, 96;\");"), "deadlock",
     "barrier 1, which only 64 of 96 threads can reach"},
    {"a mask that names waiting lanes",
     KERNEL("", "if (i % 32 < 16) y[i] = __shfl_sync(~0u, i, 0);\n__syncthreads();"), "deadlock",
     "lanes 0xffff0000 of its mask"},
    {"a flag that nobody sets", KERNEL("", "while (!((volatile int *)y)[1]) {}\ny[0] = 1;"), "timeout",
     "nothing changes"},
    {"a lock that is never given back", KERNEL("", "while (atomicCAS(y, 0, 1)) {}\ny[1] = i;"), "timeout",
     "nothing changes"},
    {"a loop with no condition", KERNEL("", "for (int t = 0;; t++) atomicAdd(y, t);"), "timeout",
     "no way out", NULL, true},
    {"a stride that reaches zero",
     KERNEL("__shared__ int s[64]; s[threadIdx.x] = 0;",
            "for (int h = n / 4; h >= 0; h /= 2) { if (threadIdx.x < h) s[threadIdx.x] += s[threadIdx.x + "
            "h]; __syncthreads(); }\ny[i] = s[0];"),
     "timeout", "never ends"},
    {"a step of zero in late blocks",
     KERNEL("", "for (int t = 0; t < n; t += 900 / (blockIdx.x + 1)) ((volatile int *)y)[i] = t;"), "timeout",
     "of block (900,0,0)", "int y[64001] = 0; k<<<1000, 64>>>(y, 128);"},
    {"a loop that is endless in every block, beside a fence",
     KERNEL("__threadfence();",
            "for (int t = 0; t < n; t += 99 / (blockIdx.x + n)) ((volatile int *)y)[i % n] = t;"),
     "timeout", "never ends", "int y[128] = 0; k<<<2000, 64>>>(y, 128);"},
    {"more waiting blocks than a GPU holds",
     KERNEL("if (threadIdx.x) return; atomicAdd(y, 1);", "while (*(volatile int *)y < gridDim.x) {}"),
     "timeout", "fill the GPU", "int y[1] = 0; k<<<400, 1024>>>(y, 0);"},
};

TEST_TABLE(the_emulator_names_the_line_of, faults) {
  for (int is_debug = 0; is_debug <= !row->needs_optimiser; is_debug++) {
    json_t *report = call_on("cuda_run", row->source, row->launch ? row->launch : LAUNCH,
                             is_debug ? "'flags': ['-G']" : "");
    assert_at(report, "verdict", "fail");
    assert_at(report, "findings.0.rule", row->rule);
    assert_at(report, "findings.0.line", "3");
    assert_contains(text_at(report, "findings.0.message"), row->message);
  }
}

TEST(a_loop_that_may_only_be_long_is_no_error) {
  json_t *report = call_on(
      "cuda_run",
      KERNEL("unsigned h = i;", "for (long long t = 0; t < 1000000000LL * n; t++) h = h * 5 + 1;\ny[i] = h;"),
      LAUNCH "expect y[i] = 1;", "'timeout_s': 10");
  assert_at(report, "verdict", "incomplete");
  assert_at(finding_of(report, "timeout"), "line", "3");
  assert_at(report, "checks.0.checked", "0");
}

TEST(an_unsupported_instruction_matters_only_where_it_is_reached) {
  const char *source =
      KERNEL("y[i] = 1;", "if (n) asm volatile(\"vmad.s32.s32.s32 %0, %0, %0, %0;\" : \"+r\"(y[i]));");
  json_t *report = call_on("cuda_run", source, LAUNCH "expect y[i] = 1;", "");
  assert_at(report, "verdict", "incomplete");
  assert_at(finding_of(report, "unsupported"), "line", "3");
  assert_contains(text_at(finding_of(report, "unsupported"), "message"), "vmad.s32.s32.s32");
  assert_at(call_on("cuda_run", source, "int y[32]; k<<<1, 32>>>(y, 0); expect y[i] = 1;", ""), "verdict",
            "pass");
}

TEST(a_copy_that_is_not_waited_for_has_not_landed) {
  const char *source =
      replaced(read_file("tests/cases/language/async_copies.cu"), "wait_group 1", "wait_group 2");
  assert_at(call_on("cuda_run", source, NULL, ""), "findings.0.rule", "wrong-result");
}
