// What only a GPU's timing shows.
#include "engine/gpu/driver.h"
#include "tests/support/call.h"

// Each of few warps waits for one load after another, so its time says where the data was.
static const char CHASE[] =
    "/* launch\nint n = 1 << 20; int x[n] = (i + 32 * 33) % n; int y[1024]; k<<<32, 32>>>(y, x);\n"
    "expect y[i] = (i + 1000 * 32 * 33) % n;\n*/\n"
    "__global__ void k(int *y, const int *x) { int i = blockIdx.x * 32 + threadIdx.x, at = i;\n"
    "for (int t = 0; t < 1000; t++) asm(\"ld.global.L1::no_allocate.s32 %0, [%1];\" : \"=r\"(at) : \"l\"(x + "
    "at));\ny[i] = at; }";

TEST(a_warm_cache_is_faster_than_a_cold_one) {
  json_t *cold = call_on("cuda_benchmark", CHASE, NULL, ""),
         *warm = call_on("cuda_benchmark", CHASE, NULL, "'cache': 'warm'");
  assert_at(cold, "verdict", "pass");
  assert_true(number_at(cold, "time_us") > 1.3 * number_at(warm, "time_us"));
}

TEST(nothing_is_gained_by_persisting_in_l2) {
  const char *keeper = replaced(replaced(CHASE, "asm(\"ld.global.L1::no_allocate.s32 %0, [%1];\"",
                                         "asm(\"{ .reg .b64 p; createpolicy.fractional.L2::evict_last.b64 p; "
                                         "ld.global.L1::no_allocate.L2::cache_hint.s32 %0, [%1], p; }\""),
                                "/* launch", "/* as the baseline's");
  double cold_us = number_at(call_on("cuda_benchmark", CHASE, NULL, ""), "time_us");
  json_t *report =
      call_on("cuda_benchmark", keeper, NULL, FORMAT("'baseline': '%s'", scratch_file("chase.cu", CHASE)));
  assert_between(number_at(report, "speedup"), 0.9, 1.05);
  assert_between(number_at(report, "time_us") / cold_us, 0.9, 1.1);
}

TEST(a_time_includes_memsets_and_agrees_with_the_profiles) {
  const char *file = "'file': 'tests/cases/slow/bank_conflicts.cu'";
  json_t *report = call("cuda_benchmark", file);
  assert_between(number_at(report, "time_us") / number_at(call("cuda_profile", file), "time_us"), 0.95, 1.05);
  assert_between(number_at(report, "gb_per_s") * number_at(report, "time_us") * 1e3 / (8 << 24), 0.99, 1.01);
  const char *source = "__global__ void k(int *y) { *y = 1; }",
             *launch = "int y[1 << 26]; %s k<<<1, 1>>>(y); expect y[0] = 1;";
  assert_true(
      number_at(call_on("cuda_benchmark", source, replaced(launch, "%s", "cudaMemset(y, 0, 1 << 28);"), ""),
                "time_us") >
      5 * number_at(call_on("cuda_benchmark", source, replaced(launch, "%s", ""), ""), "time_us"));
}

// This process is the other one: it holds no lock, and its kernel runs for two seconds.
TEST(another_process_on_the_gpu_is_named) {
  const char *cubin = "build/waiter.cubin";
  assert_false(has_finding(call_on("cuda_benchmark", CHASE, NULL, ""), "noisy-gpu"));
  assert_at(
      call_on("cuda_compile",
              "extern \"C\" __global__ void k() { for (long long end = clock64() + 4e9; clock64() < end;); }",
              NULL, FORMAT("'output': '%s', 'overwrite': true", cubin)),
      "verdict", "pass");
  Task *task = new_task();
  CUcontext context;
  CUmodule module;
  CUfunction function;
  require(driver_start(task) && DRIVER(task, cuDevicePrimaryCtxRetain, &context, 0) &&
              DRIVER(task, cuCtxSetCurrent, context) &&
              DRIVER(task, cuModuleLoadData, &module, read_file(cubin)) &&
              DRIVER(task, cuModuleGetFunction, &function, module, "k") &&
              DRIVER(task, cuLaunchKernelEx, &(CUlaunchConfig){1, 1, 1, 32, 1, 1}, function, NULL, NULL),
          "%s", task->failure.message);
  json_t *report = call_on("cuda_benchmark", CHASE, NULL, "");
  driver.cuCtxSynchronize();
  assert_contains(text_at(finding_of(report, "noisy-gpu"), "message"), "another process");
}
