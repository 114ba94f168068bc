// Kernels that end, though they look for a while as if they did not.
#include "tests/support/call.h"

static const struct {
  const char *name, *source, *script;
} ending[] = {
    {"a wait for later blocks with plain loads",
     "__global__ void k(int *f) { int v = 0; if (threadIdx.x) return; if (blockIdx.x + 1 < gridDim.x) while "
     "(!(v = __ldcg(f + blockIdx.x + 1))) __threadfence(); __stcg(f + blockIdx.x, v + 1); }",
     "int f[40] = 0; k<<<40, 32>>>(f); expect f[i] = 40 - i;"},
    {"a wait for the last block, with stores meanwhile",
     "__global__ void k(volatile int *f) { if (blockIdx.x == 999) *f = 1; if (!blockIdx.x) while (!*f) f[1] "
     "= 0; }",
     "int f[2] = 0; k<<<1000, 32>>>(f); expect f[0] = 1;"},
    {"a wait for the last block that counts its tries",
     "__global__ void k(int *f) { volatile int *flag = f; if (blockIdx.x == 3) *flag = 1; if (!blockIdx.x) "
     "while (!*flag) atomicAdd(f + 1, 1); }",
     "int f[2] = 0; k<<<4, 32>>>(f); expect f[0] = 1;"},
    {"a wait for a lane that is further on",
     "__global__ void k(int *f, float *y) { if (!threadIdx.x) while (!__ldcg(f)) { y[0] = sinf(__ldcg(y + "
     "1)); __threadfence(); } __threadfence(); if (threadIdx.x == 1) __stcg(f, 1); }",
     "int f[1] = 0; float y[2] = 0; k<<<1, 32>>>(f, y); expect f = 1;"},
    {"a first block that is unlike the rest",
     "__global__ void k(int *y) { unsigned h = threadIdx.x; if (!blockIdx.x) for (int t = 0; t < 300000; "
     "t++) h = h * h + t; y[blockIdx.x] = 1 + (h == 12345 && threadIdx.x == 40); }",
     "int y[20000]; k<<<20000, 32>>>(y); expect y[i] = 1;"},
};

TEST_TABLE(a_kernel_runs_to_its_end_with, ending) {
  assert_at(call_on("cuda_run", row->source, row->script, ""), "verdict", "pass");
}
