// The analyzer's tools against the hardware and the driver.
#include "engine/gpu/driver.h"
#include "tests/support/cases.h"

#include <stdlib.h>

TEST_CASES(a_gpu_profile_finds_the_cause, "slow") {
  const char *cause = text_at(expected_of(file), "cause");
  json_t *slow = call("cuda_profile", FORMAT("'file': '%s'", file)),
         *repaired = call_on("cuda_profile", repaired_source(file), NULL, "");
  assert_at(slow, "ran_on", "gpu");
  assert_at(slow, "findings.0.rule", cause);
  assert_at(slow, "findings.0.severity", "warning");
  assert_at(repaired, "verdict", "pass");
  require(!has_finding(repaired, cause), "%s", dump(repaired));
  json_t *estimate =
      call("cuda_profile", FORMAT("'file': '%s', 'device': 'emulator', 'target': 'H200'", file));
  assert_between(number_at(estimate, "estimate.least_time_us"), 0, number_at(slow, "time_us"));
}

TEST_CASES(a_gpu_counts_each_line, "memory") {
  json_t *report = call("cuda_analyze_memory", FORMAT("'file': '%s', 'device': '0'", file));
  assert_at(report, "memory.counts", "measured");
  require_hardware_counts(report, file);
  json_t *emulated = call("cuda_analyze_memory", FORMAT("'file': '%s'", file));
  assert_at(emulated, "ran_on", "emulator");
  assert_at(report, "accesses", text_at(emulated, "accesses"));
  assert_between(number_at(emulated, "memory.l2_hit_rate"), 0, 1.05);
}

TEST(a_gpu_counts_what_the_emulator_cannot_run) {
  const char *source =
                 "__global__ void k(int *y) {\n  int v = y[32 * threadIdx.x];\n  asm "
                 "volatile(\"vmad.s32.s32.s32 %0, %0, %0, %0;\" : \"+r\"(v));\n  y[32 * threadIdx.x] = v;\n}",
             *launch = "int y[1024] = 1; k<<<1, 32>>>(y); expect y[i] = 1 + !(i % 32);";
  for (int is_profile = 0; is_profile < 2; is_profile++) {
    json_t *report = call_on(is_profile ? "cuda_profile" : "cuda_analyze_memory", source, launch, "");
    assert_at(report, "verdict", "pass");
    assert_at(report, "accesses.0.line", "2");
    assert_at(report, "accesses.0.transactions", "32");
    assert_at(report, "accesses.0.ideal", "4");
    finding_of(report, "uncoalesced");
  }
}

TEST(a_gpu_kernel_at_the_roof_is_left_alone) {
  const char *source = "__global__ void k(float4 *y, const float4 *x) { int i = blockIdx.x * 256 + "
                       "threadIdx.x; y[i] = x[i]; }";
  json_t *report = call_on("cuda_profile", source,
                           "int n = 1 << 24; float4 x[n] = random(); float4 y[n]; k<<<n / 256, 256>>>(y, x); "
                           "expect y[i].w = x[i].w;",
                           "");
  assert_at(report, "findings.0.rule", "at-roof");
  assert_at(report, "findings.1", "(absent)");
  assert_at(report, "roofline.ceilings", "measured");
  json_t *gpu = at(call("cuda_gpu_list", ""), "gpus.0");
  assert_between(number_at(report, "roofline.ceiling_gb_per_s") / number_at(gpu, "memory_gb_per_s"), 0.75, 1);
  assert_between(number_at(report, "roofline.ceiling_tflops") * 1e6 / number_at(gpu, "sms") /
                     number_at(gpu, "max_clock_mhz"),
                 100, 257);
}

TEST(a_gpu_gives_any_metric_by_name) {
  const char *file = "'file': 'tests/cases/memory/gather.cu'";
  json_t *report =
      call("cuda_profile",
           FORMAT("%s, 'metrics': ['sm__ctas_launched.sum', 'smsp__inst_executed_op_global_ld.sum']", file));
  assert_at(report, "metrics",
            "{\"sm__ctas_launched.sum\":512.0,\"smsp__inst_executed_op_global_ld.sum\":4096.0}");
  assert_contains(
      text_at(call("cuda_profile", FORMAT("%s, 'metrics': ['sm__ctas_lanched.sum']", file)), "error"),
      "did you mean sm__ctas_launched?");
  assert_contains(
      text_at(call("cuda_profile", FORMAT("%s, 'metrics': ['sm__ctas_launched.nope']", file)), "error"),
      "ending");
  assert_at(call("cuda_profile", file), "verdict", "pass");
}

static const char SWEPT[] =
    "template <int LIVE, int WORDS, int BARRIER> __global__ void k(float *x) {\n"
    "  __shared__ float s[WORDS]; float v[LIVE];\n"
    "  _Pragma(\"unroll\") for (int i = 0; i < LIVE; i++) v[i] = ((volatile float *)x)[i];\n"
    "  s[threadIdx.x % WORDS] = v[0]; asm volatile(\"bar.sync %0;\" :: \"n\"(BARRIER) : \"memory\");\n"
    "  _Pragma(\"unroll\") for (int i = 0; i < LIVE; i++) ((volatile float *)x)[i] = v[i] * s[i % "
    "WORDS];\n}\n"
    "#define K(...) template __global__ void k<__VA_ARGS__>(float *);\n"
    "K(1, 1, 0) K(20, 300, 0) K(28, 1, 2) K(33, 2500, 0) K(50, 7000, 0) K(70, 12000, 1) K(110, 33, 0) K(150, "
    "1, 0) K(230, 999, 0) K(2, 1, 15)\n";

TEST(occupancy_is_the_drivers) {
  static const int dynamic_sizes[] = {0, 100, 7000, 30000, 56320, 170000};
  const char *cubin = "build/swept.cubin";
  Task *task = new_task();
  assert_at(call_on("cuda_compile", SWEPT, NULL, FORMAT("'output': '%s', 'overwrite': true", cubin)),
            "verdict", "pass");
  CUcontext context;
  CUmodule module;
  require(driver_start(task) && DRIVER(task, cuDevicePrimaryCtxRetain, &context, 0) &&
              DRIVER(task, cuCtxSetCurrent, context) &&
              DRIVER(task, cuModuleLoadData, &module, read_file(cubin)),
          "%s", task->failure.message);
  size_t compared = 0, index;
  for (const int *dynamic = dynamic_sizes; dynamic < dynamic_sizes + COUNT_OF(dynamic_sizes); dynamic++) {
    for (int threads = 1; threads <= 1024; threads += threads == 1 ? 31 : threads < 256 ? 16 : 64) {
      json_t *review, *report = call_on("cuda_analyze", SWEPT, NULL,
                                        FORMAT("'block': %d, 'shared_bytes': %d", threads, *dynamic));
      json_array_foreach(at(report, "reviews"), index, review) {
        Strings numbers = str_split(test_arena, text_at(review, "kernel") + strlen("k<"), ',');
        CUfunction function;
        int blocks = -1;
        require(DRIVER(task, cuModuleGetFunction, &function, module,
                       FORMAT("_Z1kILi%ldELi%ldELi%ldEEvPf", strtol(numbers.items[0], NULL, 10),
                              strtol(numbers.items[1], NULL, 10), strtol(numbers.items[2], NULL, 10))),
                "%s", task->failure.message);
        if (driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, *dynamic))
          blocks = 0;
        else
          driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, (size_t)*dynamic);
        require(blocks == number_at(review, "occupancy.blocks_per_sm"), "the driver says %d blocks:\n%s",
                blocks, dump(review));
        compared++;
      }
    }
  }
  driver.cuDevicePrimaryCtxRelease(0);
  assert_int_equal(compared, 1680);
}
