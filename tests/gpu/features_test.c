// Profiles of PTX, of textures and of cooperative launches.
#include "tests/support/call.h"

TEST(a_profile_of_ptx_points_at_its_lines) {
  json_t *report = call("cuda_profile", "'file': 'tests/cases/ptx/by_hand.ptx', 'set': {'n': 4000000}");
  assert_at(report, "verdict", "pass");
  assert_contains(text_at(report, "lines.0.file"), "by_hand.ptx");
  assert_between(number_at(report, "lines.0.line"), 16, 47);
}

TEST(a_profile_repeats_textures_and_cooperative_launches) {
  const char *source =
      "#include <cooperative_groups.h>\n"
      "__global__ void twice(float *x) { auto grid = cooperative_groups::this_grid(); grid.sync(); "
      "x[grid.thread_rank()] *= 2; }\n"
      "__global__ void copy(float *y, cudaTextureObject_t t) { for (int n = 0; n < 100; n++) "
      "y[blockIdx.x * blockDim.x + threadIdx.x] += tex2D<float>(t, threadIdx.x + n * 1e-3f, blockIdx.x); }\n";
  const char *launch =
      "float x[99][77] = random(); float y[99][77] = 0; twice<<<99, 77, 0, cooperative>>>(x);"
      "copy<<<99, 77>>>(y, texture(x)); expect y[i][j] = 200 * x[i][j];";
  json_t *report = call_on("cuda_profile", source, launch, "");
  assert_at(report, "verdict", "pass");
  assert_true(json_object_size(at(report, "counters")));
}
