// What a sampled launch leaves unknown gives no finding, and no `pass`, by any way that a script has.
#include "engine/base/files.h"
#include "tests/support/call.h"
#include "tools/catalogue.h"

#define KERNELS(value)                                                                                       \
  "__device__ int total;\n"                                                                                  \
  "__global__ void heavy(int *y, int flaw) {\n"                                                              \
  "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"                                                       \
  "  float t = i;\n"                                                                                         \
  "  for (int r = 0; r < 100000; r++) t = t * 0.5f + 1;\n"                                                   \
  "  y[i] = t < 0 || i == flaw ? -1 : " value ";\n"                                                          \
  "  atomicAdd(&total, 1);\n"                                                                                \
  "}\n"                                                                                                      \
  "__global__ void light(int *y, int flaw) { int i = blockIdx.x * blockDim.x + threadIdx.x; y[i] = i == "    \
  "flaw ? -1 : " value "; }\n"

#define BUFFERS "int n = 1 << 20; int y[n], z[n];"
#define HEAVY(flaw) "heavy<<<n / 32, 32>>>(y, " flaw ");"
#define LIGHT(flaw) "light<<<n / 32, 32>>>(y, " flaw ");"
#define RISING "verify for (i < n) { assert(y[i] == i); }"
static const char SOURCE[] = KERNELS("i"), SHORT[] = "'timeout_s': 10";

static const struct {
  const char *name, *launch, *verdict;
  bool checks_some;
  const char *baseline;
} cases[] = {
    {"verify", BUFFERS HEAVY("-1") RISING, "incomplete", true},
    {"verify, with a flaw in the sample", BUFFERS HEAVY("3") RISING, "fail", true},
    {"verify, indexing by results", BUFFERS HEAVY("-1") "verify for (i < n) { assert(y[y[i]] == i); }",
     "incomplete", true},
    {"verify, of all at once",
     BUFFERS HEAVY("-1") "verify { for (int i = 0; i < n; i++) assert(y[i] == i); }", "incomplete"},
    {"a costly verify",
     BUFFERS LIGHT(
         "-1") "verify for (i < n) { for (int j = 0; j < 20000; j++) assert(y[i] >= y[min(i, j)]); }",
     "incomplete", true},
    {"swap", BUFFERS HEAVY("-1") "swap(y, z); expect z[i] = i;", "incomplete", true},
    {"memset of a part",
     BUFFERS HEAVY("-1") "cudaMemset(y + 5000, 0, 40); expect y[i] = i / 10 == 500 ? 0 : i;", "incomplete",
     true},
    {"memset, which is known", BUFFERS HEAVY("-1") "cudaMemset(y + 5000, 0, 40); expect y[5003] = 1;", "fail",
     true},
    {"a variable", BUFFERS "extern int total = 0;" HEAVY("-1") "expect total = n;", "incomplete"},
    {"setup", BUFFERS "setup " HEAVY("-1") "light<<<n / 32, 32>>>(z, -1); expect z[i] = y[i];", "incomplete"},
    {"a baseline's outputs", LIGHT("-1"), "incomplete", true, BUFFERS HEAVY("-1")},
    {"a baseline's outputs, with a flaw", LIGHT("3"), "fail", true, BUFFERS HEAVY("-1")},
    {"against a baseline's outputs", HEAVY("-1"), "incomplete", true, BUFFERS LIGHT("-1")},
    {"a baseline's setup", LIGHT("-1"), "incomplete", false, BUFFERS "setup " HEAVY("-1") LIGHT("-1")},
};

TEST_TABLE(script_heeds_what_is_unknown, cases) {
  const char *arguments = SHORT;
  if (row->baseline)
    arguments = FORMAT("%s, 'baseline': '%s'", SHORT,
                       scratch_file("sampled.cu", FORMAT("/* launch\n%s\n*/\n%s", row->baseline, SOURCE)));
  json_t *report = call_on("cuda_run", SOURCE, row->launch, arguments);
  assert_at(report, "verdict", row->verdict);
  if (!str_equal(row->verdict, "fail")) finding_of(report, "sampled");
  require((at(report, "checks.0") && number_at(report, "checks.0.checked") > 0) == row->checks_some, "%s",
          dump(report));
}

TEST(script_saves_nothing_that_is_unknown) {
  json_t *arguments = json(FORMAT("{%s, 'save': {'y': 'unknown.npy', 'z': 'known.npy'}}", SHORT));
  json_object_update_new(arguments, json_pack("{ss ss}", "source", SOURCE, "launch", BUFFERS HEAVY("-1")));
  ToolDefaults defaults = {path_directory(test_arena, scratch_file("any", NULL)), "sm_100"};
  assert_contains(tool_call(new_task(), tool_named("cuda_run"), arguments, &defaults).text,
                  "y was not saved");
  assert_false(file_is_regular(scratch_file("unknown.npy", NULL)));
  assert_true(file_is_regular(scratch_file("known.npy", NULL)));
}

TEST(script_says_that_clusters_and_tensor_maps_need_a_gpu) {
  skip_before_cuda(12000);
  const char *launches[] = {"by_address<<<2, 256, 0, cluster(2)>>>(y, nullptr, 0, 0);",
                            "by_value<<<1, 256>>>(y, tensor_map(y, box(8, 32)), 0, 0);",
                            "auto map = tensor_map(y, box(8, 32)); by_address<<<1, 256>>>(y, &map, 0, 0);",
                            "in_struct<<<1, 256>>>(y, {0, tensor_map(y, box(8, 32))});"};
  for (size_t i = 0; i < COUNT_OF(launches); i++) {
    json_t *report = call_on("cuda_run", read_file("tests/cases/hopper/tile_copy.cu"),
                             FORMAT("float y[8][32]; %s", launches[i]), "");
    assert_at(report, "verdict", "incomplete");
    assert_contains(text_at(finding_of(report, "unsupported"), "message"), i ? "tensor maps" : "clusters");
  }
}
