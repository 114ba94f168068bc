// cuda_gpu_list and the choice of a GPU, in a server whose driver is tests/unit/mock/driver.c.
#include "tests/support/call.h"
#include "tests/unit/mock_gpu.h"

#include <sys/stat.h>

TEST(gpu_list_shows_different_models) {
  json_t *report = call_with_mock("", "cuda_gpu_list", json("{}"));
  assert_at(report, "summary", "2 GPUs; kernels can be compiled and run, but counters cannot be read");
  assert_at(report, "counters_readable", "false");
  assert_at(report, "toolkit.driver", "580.1");
  assert_at(report, "gpus.0.name", "Mock A10");
  assert_at(report, "gpus.0.target", "sm_86");
  assert_at(report, "gpus.0.temperature_c", "(absent)");
  assert_at(report, "gpus.1.sms", "132");
  assert_at(report, "gpus.1.memory_bytes", "85899345920");
  assert_at(report, "gpus.1.memory_gb_per_s", "3352");
  assert_at(report, "gpus.1.temperature_c", "41");
  assert_at(report, "gpus.1.power_mw", "(absent)");
}

static const struct {
  const char *name, *environment, *summary, *advice;
} lacks[] = {
    {"no device", "MOCK_INIT=100 CUDA_VISIBLE_DEVICES=", "no GPU;", "CUDA_VISIBLE_DEVICES is set"},
    {"a driver that was updated", "MOCK_INIT=803", "no GPU;", "reboot"},
    {"an old driver", "MOCK_CUDA=10020", "run on the emulator", "update the driver"},
    {"an old GPU beside newer ones", "MOCK_FIRST=0", "3 GPUs; kernels can be compiled and run",
     "GPU 0, which is sm_37"},
    {"GPUs that do not open", "MOCK_CONTEXT=46", "run on the emulator", "cuDevicePrimaryCtxRetain failed"},
    {"no toolkit", "CUDA_MCP_TOOLKIT=/absent", "2 GPUs; nothing can be compiled", "make deps"},
};

TEST_TABLE(gpu_list_advises_on, lacks) {
  if (strstr(row->advice, "sm_37")) skip_before_cuda(12000); // Until then it is not too old.
  json_t *report = call_with_mock(row->environment, "cuda_gpu_list", json("{}"));
  assert_at(report, "verdict", "pass");
  assert_contains(text_at(report, "summary"), row->summary);
  assert_contains(dump(finding_of(report, "environment")), row->advice);
}

TEST(gpu_list_succeeds_without_a_driver) {
  scratch_file("broken/libcuda.so.1", "");
  json_t *report =
      call_with_mock(FORMAT("LD_LIBRARY_PATH=%s", scratch_file("broken", NULL)), "cuda_gpu_list", json("{}"));
  assert_at(report, "verdict", "pass");
  assert_at(report, "gpus", "[]");
  assert_contains(text_at(report, "findings.0.message"), "install the driver");
}

static const struct {
  const char *name, *output, *expected;
} pythons[] = {
    {"that sees the GPUs", "a warning\ncuda-mcp 2.9 13.0 2", "2.9, built for CUDA 13.0; GPUs seen: 2"},
    {"for the CPU", "cuda-mcp 2.9+cpu None 0", "for the CPU only"},
    {"that is too new", "cuda-mcp 2.9 13.0 0", "no newer than the driver"},
    {"that is absent", "Traceback\nNo module named torch", "cannot use PyTorch: No module named torch"},
};

TEST_TABLE(gpu_list_asks_a_pytorch, pythons) {
  assert_int_equal(chmod(scratch_file("bin/python3", FORMAT("#!/bin/sh\necho '%s'\n", row->output)), 0700),
                   0);
  const char *environment = FORMAT("MOCK_CONTEXT=46 PATH=%s:\"$PATH\"", scratch_file("bin", NULL));
  assert_contains(dump(call_with_mock(environment, "cuda_gpu_list", json("{'pytorch':true}"))),
                  row->expected);
}

// The mock runs nothing, so a finding names the GPU that was chosen, and the emulator takes over.
static const struct {
  const char *name, *tool, *arguments, *path, *expected;
} choices[] = {
    {"the first by default", "cuda_compile", "{}", "target", "sm_86"},
    {"one by its index", "cuda_compile", "{'device':'1'}", "target", "sm_90"},
    {"no such index", "cuda_compile", "{'device':'2'}", "text", "has 2 GPUs"},
    {"one that runs the target", "cuda_run", "{'target':'H100'}", "findings", "Mock H100"},
    {"an older target of its family", "cuda_run", "{'target':'sm_80'}", "findings", "Mock A10"},
    {"one that has the instructions", "cuda_run", "{'flags':['-DWGMMA']}", "findings", "Mock H100"},
    {"one that cannot run the target", "cuda_run", "{'target':'sm_90','device':'0'}", "text",
     "cannot run sm_90"},
};

TEST_TABLE(gpu_choice, choices) {
  if (strstr(row->arguments, "WGMMA")) skip_before_cuda(12000);
  json_t *arguments = json(row->arguments);
  json_object_set_new(
      arguments, "source",
      json_string("__global__ void k() {\n#ifdef WGMMA\nasm(\"wgmma.fence.sync.aligned;\");\n#endif\n}\n"
                  "/* launch k<<<1, 128>>>(); */"));
  assert_contains(text_at(call_with_mock("", row->tool, arguments), row->path), row->expected);
}

TEST(gpu_that_the_toolkit_dropped_is_passed_over) {
  skip_before_cuda(12000);
  json_t *report =
      call_with_mock("MOCK_FIRST=0", "cuda_compile", json("{'source':'__global__ void k() {}'}"));
  assert_at(report, "target", "sm_86");
}
