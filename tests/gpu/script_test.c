// What a script can do only on a GPU: clusters, tensor maps, and runs that are repeated for measuring.
#include "tests/support/call.h"

#include <stdlib.h>

static bool is_not_hopper(void) {
  return strtol(text_at(call("cuda_gpu_list", ""), "gpus.0.target") + strlen("sm_"), NULL, 10) != 90;
}

static const char NEIGHBOURS[] = "#include <cooperative_groups.h>\n"
                                 "__global__ void k(int *y) {\n"
                                 "  __shared__ int mine;\n"
                                 "  auto cluster = cooperative_groups::this_cluster();\n"
                                 "  mine = blockIdx.y * gridDim.x + blockIdx.x;\n"
                                 "  cluster.sync();\n"
                                 "  y[mine] = *cluster.map_shared_rank(&mine, cluster.num_blocks() - 1);\n"
                                 "  cluster.sync();\n"
                                 "}\n";

static const struct {
  const char *name, *launch, *note;
} clusters[] = {
    {"a pair", "int y[32]; k<<<32, 1, 0, cluster(2, 1, 1)>>>(y); expect y[i] = i | 1;", "(absent)"},
    {"a square",
     "int y[4][8]; k<<<dim3(8, 4), 1, cluster(dim3(2, 2))>>>(y); expect y[r][c] = (r | 1) * 8 + (c | 1);",
     "(absent)"},
    {"sixteen", "int y[32]; k<<<32, 1, 0, 0, cluster(16)>>>(y); expect y[i] = i | 15;", "not portable"},
};

TEST_TABLE(script_launches_clusters, clusters) {
  if (is_not_hopper()) skip();
  json_t *report = call_on("cuda_run", NEIGHBOURS, row->launch, "");
  assert_at(report, "verdict", "pass");
  assert_at(report, "ran_on", "gpu");
  assert_contains(text_at(report, "findings.0.message"), row->note);
}

static const struct {
  const char *name, *launch;
} maps[] = {
    {"by value", "CUtensorMap map = tensor_map(a, box(8, 32)); by_value<<<1, 256>>>(y, map, 32, 16); expect "
                 "y[r][c] = a[16 + r][32 + c];"},
    {"by address", "auto map = tensor_map(a, box(8, 32)); by_address<<<1, 256>>>(y, &map, 4, 2); expect "
                   "y[r][c] = a[2 + r][4 + c];"},
    {"in a struct",
     "in_struct<<<1, 256>>>(y, {7, tensor_map(a, box(8, 32))}); expect y[r][c] = a[7 + r][c];"},
    {"swizzled", "by_value<<<1, 256>>>(y, tensor_map(a, box(8, 32), swizzle(128)), 0, 0); expect y[r][c] = "
                 "a[r][c ^ r * 4];"},
    {"another view",
     "by_value<<<1, 256>>>(y, tensor_map(a + 4, box(8, 32), shape(6, 20), strides(192, 1)), 0, 0);\n"
     "expect y[r][c] = r < 6 && c < 20 ? a[2 * r][4 + c] : 0;"},
};

TEST_TABLE(script_makes_tensor_maps, maps) {
  if (is_not_hopper()) skip();
  json_t *report = call_on("cuda_run", read_file("tests/cases/hopper/tile_copy.cu"),
                           FORMAT("float a[64][96] = random(), y[8][32];\n%s", row->launch), "");
  assert_at(report, "verdict", "pass");
  assert_at(report, "ran_on", "gpu");
}

// A run that does not start from the first contents traps. The buffers end as they began, though not halfway.
TEST(script_is_measured_from_its_first_contents) {
  const char *source = "__device__ int counter, table;\n"
                       "__constant__ int gain;\n"
                       "__global__ void init(int *x) { *x = table = 5; }\n"
                       "__global__ void slow(int *x, int *z, int *cleared) {\n"
                       "  if ((*x)++ != 5 || table++ != 5 || counter++ != 9 || gain != 3 || (*z)++ || "
                       "(*cleared)++) __trap();\n"
                       "  for (long long end = clock64() + 100000; clock64() < end;) {}\n"
                       "}\n"
                       "__global__ void undo(int *x) { --*x; }\n";
  const char *launch =
      "extern int counter = 9, gain = 3; int x[1], z[1] = 0, cleared[1];\nsetup init<<<1, 1>>>(x);\n"
      "cudaMemset(cleared, 0, 4); slow<<<1, 1>>>(x, z, cleared); cudaMemset(z, 0, 4); undo<<<1, "
      "1>>>(x);\nexpect counter = 10;";
  json_t *report = call_on("cuda_profile", source, launch, "");
  assert_at(report, "verdict", "pass");
  assert_at(report, "kernel_times.0.name", "slow");
  assert_at(report, "kernel_times.2", "(absent)");
  require(at(report, "counters") && at(report, "lines.0"), "%s", dump(report));
}
