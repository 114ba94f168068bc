// Instructions of which there is no record from hardware.
#include "tests/support/call.h"

// NVRTC has no alloca(), though nvcc's PTX may. With no release, the loop would overrun the stack.
TEST(lanes_take_and_release_stack_of_their_own) {
  const char *source = "#define TAKE(p, n) asm volatile(\"alloca.u64 %0, %1, 16; cvta.local.u64 %0, %0;\" : "
                       "\"=l\"(p) : \"l\"(4L * (n)))\n"
                       "__device__ __noinline__ int twice(const int *p, int m) { int *q, s = 0; TAKE(q, m);"
                       " for (int t = 0; t < m; t++) q[t] = p[m - 1 - t]; for (int t = 0; t < m; t++) s += "
                       "q[t] + p[t]; return s; }\n"
                       "__global__ void k(int *y, int more) { int m = threadIdx.x % 7 + 1, *p; long mark;"
                       " for (int r = 0; r < 100 + m; r++) { asm volatile(\"stacksave.u64 %0;\" : "
                       "\"=l\"(mark)); TAKE(p, m + more);"
                       " for (int t = 0; t < m; t++) p[t] = t; y[threadIdx.x] += twice(p, m); asm "
                       "volatile(\"stackrestore.u64 %0;\" :: \"l\"(mark) : \"memory\"); } }";
  const char *script =
      "int y[50] = 0; k<<<1, 50>>>(y, MORE); expect y[i] = (101 + i % 7) * (i % 7) * (i % 7 + 1);";
  assert_at(call_on("cuda_run", source, replaced(script, "MORE", "4000"), ""), "verdict", "pass");
  assert_contains(
      text_at(call_on("cuda_run", source, replaced(script, "MORE", "1 << 20"), ""), "findings.0.message"),
      "asks alloca for");
}

TEST(microscaling_conversions_agree_with_cudas_own_in_software) {
  assert_at(call("cuda_run", "'file': 'tests/cases/libraries/microscaling.cu', 'target': 'sm_100a'"),
            "verdict", "pass");
}
