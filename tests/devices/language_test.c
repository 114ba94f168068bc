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
