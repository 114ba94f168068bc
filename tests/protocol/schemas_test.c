// Reports against schemas/report.json, and the tools' own schemas, as an independent validator reads them.
#include "tests/support/call.h"
#include "tests/support/client.h"
#include "tools/catalogue.h"
#include "tools/render.h"

// What is wrong with the items, one line each.
static const char *complaints(const char *schema_path, json_t *items) {
  int status;
  return shell(
      FORMAT("node tests/protocol/validate.mjs %s %s", schema_path, scratch_file("items.json", dump(items))),
      &status);
}

static const char *report_complaints(json_t *reports) { return complaints("schemas/report.json", reports); }

TEST(real_reports_match_the_schema) {
  const char *source =
      "__global__ void k(float *y) { int unused; y[threadIdx.x] = 1; printf(\"hello\\n\"); }";
  const char *launch = "float y[4]; k<<<1, 4>>>(y); expect y[i] = i;";
  json_t *reports[] = {
      call("cuda_gpu_list", ""),
      call("cuda_compile", "'file': 'tests/cases/memory/wmma_unpadded.cu', 'target': 'sm_90a'"),
      call_on("cuda_compile", source, NULL, "'detail': 'full'"),
      call_on("cuda_compile", "__global__ void k() { nope(); }", NULL, ""),
      call_on("cuda_compile", text_at(endless_source(), "source"), NULL, "'timeout_s': 0.1"),
      call_on("cuda_run", source, launch, "'print': ['y']"),
      call_on("cuda_run", source, "float y[4]; k<<<1, 4096>>>(y);", ""),
      call("cuda_debug", "'file': 'tests/cases/bugs/transpose.cu'"),
      call_on("cuda_profile", source, replaced(launch, "= i", "= 1"), "'detail': 'full'"),
      call("cuda_profile", "'file': 'tests/cases/slow/bank_conflicts.cu'"),
      call_on("cuda_benchmark", source, replaced(launch, "= i", "= 1"), "'sweep': [{}]"),
      call_on("cuda_tune", source, "int n = 1; float y[4]; k<<<1, n>>>(y);", "'space': {'n': [1, 2, 9]}"),
      call_on("cuda_optimize", source, replaced(launch, "= i", "= 1"), ""),
      call("cuda_analyze_memory", "'file': 'tests/cases/slow/swapped_axes.cu'"),
      call("cuda_analyze", "'file': 'tests/cases/memory/wmma_unpadded.cu', 'target': 'B200', 'block': 32"),
      call_on("cuda_analyze", source, NULL, "'shared_bytes': 300000, 'grid': 5"),
  };
  json_t *all = json("[]");
  for (size_t i = 0; i < COUNT_OF(reports); i++) json_array_append(all, reports[i]);
  assert_string_equal(report_complaints(all), "");
}

static const Location somewhere = {.file = "a.cu", .line = 3};

static const Profile *whole_profile(const Kernel *kernel) {
  static const Roofline roofline = {1e9, 1e8, 3e12, 6e13, "FP32", 0.5, true};
  Profile *profile = NEW(test_arena, Profile);
  *profile = (Profile){.time = {2, 1, 3},
                       .runs = 9,
                       .flops_per_s = 1e12,
                       .kernel = kernel,
                       .shape = {.grid = {4, 1, 1}, .block = {32, 2, 1}},
                       .launch_us = 2,
                       .occupancy = {.blocks = 2, .fraction = 0.5},
                       .counters = NEW(test_arena, Counters),
                       .bottleneck = BOTTLENECK_SYNCHRONIZATION,
                       .bottleneck_reason = "warps wait at barriers",
                       .roofline = &roofline,
                       .metrics = str_split(test_arena, "sm__cycles_elapsed.max", ' ')};
  LIST_PUSH(test_arena, &profile->readings, 1000);
  LIST_PUSH(test_arena, &profile->launches, {"k", profile->shape, 2});
  LIST_PUSH(test_arena, &profile->kernels, {"k", 1, 2});
  LIST_PUSH(test_arena, &profile->lines, {somewhere, "__syncthreads();", 1});
  LIST_PUSH(test_arena, &profile->lines.items->reasons, {"barrier", 1});
  return profile;
}

static const Environment *whole_environment(void) {
  GpuInventory *inventory = NEW(test_arena, GpuInventory);
  inventory->cuda_version = 13000;
  LIST_PUSH(test_arena, &inventory->gpus, {.name = "H100", .uuid = "GPU-0", .capability = 90});
  Environment *environment = NEW(test_arena, Environment);
  *environment = (Environment){.inventory = inventory,
                               .usage.driver_version = "580",
                               .compiler.major = 13,
                               .nvrtc_path = "libnvrtc.so",
                               .cupti_path = "libcupti.so",
                               .counters = AVAILABLE_YES,
                               .pytorch = "sees 1 GPU"};
  LIST_PUSH(test_arena, &environment->usage.gpus, {0});
  return environment;
}

// It has the parts that only a GPU gives, too.
static json_t *whole_report(void) {
  Kernels kernels = {0};
  LIST_PUSH(test_arena, &kernels, {.name = "k", .signature = "k()", .location = somewhere});
  MemoryAnalysis memory = {COUNTS_MEASURED, .counters = NEW(test_arena, Counters)};
  Benchmark benchmark = {true, false, true, true, {8, .times = {{1}, {2}}, 2, 1.9, 2.1, 0.99},
                         1e9,  1e9,   0.5,  2};
  LIST_PUSH(test_arena, &benchmark.contrasts, {"registers", {32, 64}});
  Tuning tuning = {2, .is_timed = true};
  LIST_PUSH(test_arena, &tuning.attempts, {.us = 1});
  LIST_PUSH(test_arena, &tuning.attempts, {.fate = FATE_FAILED, "wrong"});
  Strings words = str_split(test_arena, "a b", ' ');
  Optimization optimization = {.source = "", "", "", words, words};
  LIST_PUSH(test_arena, &optimization.steps, {"padding", "nothing", .gain = 2});
  Review review = {.model.name = "H100"};
  Report report = {.arena = test_arena,
                   .ran_on = "gpu",
                   .device = "GPU 0",
                   .target = "sm_90",
                   .summary = "all parts",
                   .next = "nothing",
                   .kernels = &kernels,
                   .emulation = {2, 1, 0.5},
                   .has_checks = true,
                   .printed = "\xff",
                   .printed_bytes = 1,
                   .profile = whole_profile(kernels.items),
                   .memory = &memory,
                   .review = &review,
                   .benchmark = &benchmark,
                   .tuning = &tuning,
                   .optimization = &optimization,
                   .environment = whole_environment()};
  for (Rule rule = 0; rule < RULE_COUNT; rule++)
    report_add(&report, (Finding){.rule = rule,
                                  .location = somewhere,
                                  .message = "seen",
                                  .fix = "mend",
                                  .gain = 2,
                                  .proof = "the time"});
  LIST_PUSH(test_arena, &report.targets, {"sm_90", true, kernels});
  report.listing = &(Listing){"ptx", "k", "ret;", 1};
  report.output = "k.ptx";
  LIST_PUSH(test_arena, &report.checks, {.buffer = "y", .checked = 2, .wrong = 1, .max_error = 0.5});
  LIST_PUSH(test_arena, &report.checks, {.buffer = "z", .checked = 1, .wrong = 1, .max_error = NAN});
  LIST_PUSH(test_arena, &report.buffers, {.first = "y[0]", .values = str_split(test_arena, "1 nan", ' ')});
  LIST_PUSH(test_arena, &report.saved, "y.npy");
  Report one = report;
  one.saved.count = 0, one.optimization = NULL;
  LIST_PUSH(test_arena, &report.sweep, {"n=1", &one});
  return keep(render_json(&report, true));
}

TEST(the_schema_has_the_fields_of_a_whole_report_and_no_others) {
  json_t *report = whole_report(), *rule;
  assert_string_equal(report_complaints(keep(json_pack("[O]", report))), "");
  json_t *fields =
      at(keep(json_load_file("schemas/report.json", JSON_REJECT_DUPLICATES, NULL)), "properties");
  const char *name;
  json_object_foreach(fields, name, rule) // A GPU's report has times in place of the estimate.
      require(at(report, name) || str_equal(name, "estimate"), "no report has `%s`", name);
}

TEST(the_schema_refuses_a_wrong_report) {
  json_t *report = whole_report();
  json_object_set_new(report, "verdict", json_string("maybe"));
  json_object_del(at(report, "findings.0"), "message");
  json_object_set_new(at(report, "kernels.0"), "grid", json_array());
  const char *said = report_complaints(keep(json_pack("[O]", report)));
  assert_contains(said, "0/verdict must be equal to one of the allowed values");
  assert_contains(said, "0/findings/0 must have required property 'message'");
  assert_contains(said, "0/kernels/0 must NOT have unevaluated properties");
}

TEST(each_tools_schema_is_valid_and_closed) {
  for (const Tool *tool = tools; tool < tools + tool_count; tool++) {
    const char *schema = scratch_file("tool.json", dump(keep(tool_schema(tool))));
    assert_string_equal(complaints(schema, json("[{'format': 'json'}, {'nope': 1}]")),
                        "1 must NOT have additional properties {\"additionalProperty\":\"nope\"}\n");
  }
}
