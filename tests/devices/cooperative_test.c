// Launch attributes, and grids that synchronize.
#include "tests/support/call.h"

// Each round, a block takes the value of its neighbour.
static const char ROTATE[] = "#include <cooperative_groups.h>\n"
                             "__global__ void k(int *y, int rounds) {\n"
                             "  auto grid = cooperative_groups::this_grid();\n"
                             "  int i = grid.thread_rank();\n"
                             "  for (int r = 0; r < rounds; r++) {\n"
                             "    int next = y[(i + blockDim.x) % grid.size()];\n"
                             "    grid.sync();\n"
                             "    y[i] = next + 1;\n"
                             "    grid.sync();\n"
                             "  }\n"
                             "}\n"
                             "__global__ void stop() { __trap(); }\n"
                             "__global__ void __launch_bounds__(1024, 1) wide(float *y) {\n"
                             "  float v[40];\n"
                             "  for (int t = 0; t < 40; t++) v[t] = y[t];\n"
                             "  cooperative_groups::this_grid().sync();\n"
                             "  for (int t = 0; t < 40; t++) y[t] = v[39 - t];\n"
                             "}\n";

#define SCRIPT(launches) "int n = 24 * 64; int y[n] = i;\n" launches "\nexpect y[i] = (i + 4 * 64) % n + 4;"

static const struct {
  const char *name, *launch, *arguments;
} right[] = {
    {"one launch", SCRIPT("k<<<24, 64, 0, cooperative>>>(y, 4);"), ""},
    {"two launches, with other attributes",
     SCRIPT("k<<<dim3(4, 3, 2), 64, 0, 0, cooperative, carveout(50)>>>(y, 1); k<<<24, 64, cooperative>>>(y, "
            "3);"),
     ""},
    {"a debug build", SCRIPT("k<<<24, 64, 0, cooperative>>>(y, 4);"), "'flags': ['-G']"},
};

TEST_TABLE(a_cooperative_grid_synchronizes, right) {
  assert_at(call_on("cuda_run", ROTATE, row->launch, row->arguments), "verdict", "pass");
}

TEST(a_grid_sync_in_a_plain_launch_asks_for_the_attribute) {
  const char *launch = SCRIPT("k<<<24, 64, 0, cooperative>>>(y, 1);\nk<<<24, 64>>>(y, 3);");
  json_t *finding = finding_of(call_on("cuda_run", ROTATE, launch, ""), "launch-config");
  assert_at(finding, "line", "3");
  assert_contains(text_at(finding, "fix"), "add `cooperative`");
  assert_contains(dump(call_on("cuda_run", ROTATE, launch, "'flags': ['-G']")), "add `cooperative`");
  assert_at(call_on("cuda_run", ROTATE, "stop<<<1, 1>>>();", ""), "findings.0.rule", "assertion");
}

TEST(a_cooperative_grid_must_be_resident) {
  json_t *report =
      call_on("cuda_run", ROTATE, "int y[9000 * 64] = 0; k<<<9000, 64, 0, cooperative>>>(y, 1);", "");
  assert_at(report, "verdict", "fail");
  assert_contains(text_at(finding_of(report, "launch-config"), "message"), "it has 9000 blocks");
  // Two such blocks would fit on an SM, but for their registers.
  report = call_on("cuda_run", ROTATE, "float y[40] = 0; wide<<<200, 1024, 0, cooperative>>>(y);", "");
  assert_contains(text_at(finding_of(report, "launch-config"), "message"), "it has 200 blocks");
}
