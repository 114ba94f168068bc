// Kernels that use much of the language, or NVIDIA's device libraries.
#include "tests/support/call.h"

static const struct {
  const char *name;
} cases[] = {{"language/async_copies"},   {"language/calls"},         {"language/heap_and_switch"},
             {"language/math_library"},   {"language/meeting_apart"}, {"language/named_barriers"},
             {"language/reconvergence"},  {"language/spin_locks"},    {"language/state_spaces"},
             {"language/waiting_blocks"}, {"libraries/cub_blocks"},   {"libraries/curand_device"},
             {"libraries/groups"}};

TEST_TABLE(a_kernel_passes_optimised_and_with_debug_code, cases) {
  if (str_ends(row->name, "groups")) skip_before_cuda(12000); // It has tiles of more than a warp.
  assert_at(call("cuda_run", FORMAT("'file': 'tests/cases/%s.cu'", row->name)), "verdict", "pass");
  assert_at(call("cuda_run", FORMAT("'file': 'tests/cases/%s.cu', 'flags': ['-G']", row->name)), "verdict",
            "pass");
}

TEST(dot_products_of_packed_integers_are_right) {
  const char *source =
      "__global__ void k(int *y, int n) {\n"
      "  char4 c = make_char4(n, 2, 3, -4); uchar4 uc = make_uchar4(n, 2, 3, 4);\n"
      "  short2 s = make_short2(n, 10); ushort2 us = make_ushort2(n, 10);\n"
      "  y[0] = __dp4a(c, c, 7), y[1] = __dp2a_lo(s, c, 7), y[2] = __dp2a_hi(s, c, 7);\n"
      "  y[3] = __dp4a(uc, uc, 7u), y[4] = __dp2a_lo(us, uc, 7u), y[5] = __dp2a_hi(us, uc, 7u);\n"
      "  y[6] = __dp4a(n, 0x01020304, 7); }";
  const char *launch = "int y[7], want[7] = {37, 28, -36, 65061, 16711452, 196652, -3};\n"
                       "k<<<1, 1>>>(y, -1); expect y[i] = want[i];";
  assert_at(call_on("cuda_run", source, launch, ""), "verdict", "pass");
}
