// The sample kernels, run and profiled on the GPU.
#include "tests/support/call.h"

#include <glob.h>

TEST(every_memory_and_slow_case_passes) {
  glob_t files;
  assert_int_equal(glob("tests/cases/{memory,slow}/*.cu", GLOB_BRACE, NULL, &files), 0);
  for (size_t i = 0; i < files.gl_pathc; i++) {
    json_t *report = call("cuda_run", FORMAT("'file': '%s'", files.gl_pathv[i]));
    assert_at(report, "verdict", "pass");
    assert_at(report, "ran_on", "gpu");
    assert_at(report, "checks.0.passed", "true");
  }
  globfree(&files);
}

static double counter(const json_t *report, const char *metric) {
  return json_number_value(json_object_get(at(report, "counters"), metric));
}

TEST(sector_counts_are_those_that_nsight_compute_recorded) {
  const char *name;
  json_t *expected, *all = json(read_file("tests/cases/memory/expected.json"));
  json_object_foreach(all, name, expected) {
    json_t *report = call("cuda_profile", FORMAT("'file': 'tests/cases/memory/%s'", name));
    double sectors = counter(report, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum") +
                     counter(report, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum");
    assert_between(sectors / number_at(expected, "global_sectors"), 0.95, 1.05);
    assert_contains(text_at(report, "lines.0.file"), name); // Each in turn, in one warm worker.
  }
}

TEST(the_profile_points_at_the_column_read) {
  json_t *report = call("cuda_profile", "'file': 'tests/cases/slow/bank_conflicts.cu'");
  assert_at(report, "verdict", "pass");
  assert_at(report, "checks.0.passed", "true");
  assert_at(report, "bottleneck", "memory");
  assert_at(report, "findings.0.rule", "bank-conflict");
  assert_at(report, "findings.0.line", "15");
}

TEST(every_timed_run_starts_from_the_first_contents) {
  // The work is done only while both the buffer and the variable are fresh, and takes 100,000 cycles.
  const char *source = "__device__ int runs;\n"
                       "__global__ void k(int *done) {\n"
                       "  if (runs++ || *done) return;\n"
                       "  for (long long start = clock64(); clock64() - start < 100000;);\n"
                       "  *done = 1;\n}";
  json_t *report =
      call_on("cuda_profile", source, "int done[1] = 0; k<<<1, 1>>>(done); expect done = 1;", "");
  assert_between(number_at(report, "time_quartiles_us.0"), 30, 400);
  assert_between(counter(report, "gpu__time_duration.sum"), 30e3, 400e3);
  assert_at(report, "lines.0.line", "4");
}

TEST(stalls_in_headers_and_called_functions_get_the_users_line) {
  const char *source = "#include <cuda_fp16.h>\n"
                       "__global__ void first(float *y) { y[threadIdx.x] = 1; }\n"
                       "__device__ __noinline__ float slow(float x) {\n"
                       "  for (int t = 0; t < 500; t++) x = __half2float(hexp(__float2half(-x)));\n"
                       "  return x;\n}\n"
                       "__global__ void second(float *y) {\n"
                       "  y[threadIdx.x] = slow(y[threadIdx.x]);\n}";
  const char *launch =
      "float y[32]; double flops = 1e6; first<<<1, 32>>>(y); second<<<1, 32>>>(y); first<<<1, 32>>>(y);";
  json_t *report = call_on("cuda_profile", source, launch, "");
  assert_at(report, "launch.name", "second");
  assert_at(report, "kernel_times.0.launches", "2");
  assert_at(report, "lines.0.line", "4");
  assert_between(number_at(report, "lines.0.share"), 0.8, 1);
  assert_between(number_at(report, "tflops") * number_at(report, "time_us"), 0.99, 1.01);
  assert_at(call_on("cuda_profile", source, launch, "'kernel': 'first'"), "launch.name", "first");
}

TEST(a_wrong_kernel_is_not_timed) {
  json_t *report = call_on("cuda_profile", "__global__ void k(int *y) { *y = 1; }",
                           "int y[1]; k<<<1, 1>>>(y); expect y = 2;", "");
  assert_at(report, "verdict", "fail");
  assert_at(report, "time_us", "(absent)");
}

TEST(buffers_that_do_not_fit_are_refused) {
  json_t *report =
      call_on("cuda_run", "__global__ void k(char *y) {}", "char y[900LL << 30]; k<<<1, 1>>>(y);", "");
  assert_contains(text_at(report, "error"), "out of memory");
}

TEST(the_gpu_is_listed) {
  json_t *report = call("cuda_gpu_list", "");
  assert_contains(text_at(report, "gpus.0.name"), "NVIDIA");
  assert_between(number_at(report, "gpus.0.memory_used_bytes"), 1, number_at(report, "gpus.0.memory_bytes"));
  assert_at(report, "counters_readable", "true");
  assert_at(report, "findings", "[]");
}
