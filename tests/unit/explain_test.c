// cuda_debug's `error`.
#include "agents/debugger/error_advice.h"
#include "engine/base/files.h"
#include "engine/base/toolkit.h"
#include "engine/gpu/error_codes.h"
#include "engine/workers/pool.h"
#include "tests/support/call.h"

static json_t *explain(const char *text, const char *source, const char *launch) {
  const char *report =
      call_for_text("cuda_debug", keep(json_pack("{ss ss ss* ss*}", "format", "json", "error", text, "source",
                                                 source, "launch", launch)));
  json_t *parsed = keep(json_loads(report, 0, NULL));
  require(parsed, "%s", report);
  return parsed;
}

static const struct {
  const char *name, *text, *rule, *expected;
} errors[] = {
    {"PyTorch's words",
     "RuntimeError: CUDA error: an illegal memory access was encountered\n"
     "Search for `cudaErrorIllegalAddress' in the runtime's manual.\n"
     "For debugging consider passing CUDA_LAUNCH_BLOCKING=1\n"
     "Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.",
     "out-of-bounds", "cudaErrorIllegalAddress (700, CUDA_ERROR_ILLEGAL_ADDRESS"},
    {"PyTorch's lack of memory", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB",
     "api-error", "cudaErrorMemoryAllocation"},
    {"a runtime name", "cudaErrorLaunchOutOfResources", "launch-config", "__launch_bounds__"},
    {"a driver name", "cuCtxSynchronize failed: CUDA_ERROR_MISALIGNED_ADDRESS", "misaligned", "float4"},
    {"a number", "700", "out-of-bounds", "CUDA_LAUNCH_BLOCKING"},
    {"a number after a word", "error 719", "crash", "cudaErrorLaunchFailure"},
    {"a number from a call", "cuLaunchKernel returned 701 at main.cpp:209", "launch-config", "(701,"},
    {"the samples' form",
     "CUDA error at a.cu:700 code=9(cudaErrorInvalidConfiguration) \"cudaGetLastError()\"", "launch-config",
     "1,024"},
    {"a short description alone", "invalid argument", "api-error", "cudaErrorInvalidValue"},
    {"a description that starts with another",
     "CUDA error: operation not supported on global/shared address space", "out-of-bounds", "(717,"},
    {"a description with a full stop", "the provided PTX was compiled with an unsupported toolchain",
     "target", "(222,"},
    {"a rare code", "CUDA error 217", "api-error", "header says: This error indicates that P2P access"},
    {"a code of the driver alone", "CUDA error 202", "api-error", "CUDA_ERROR_CONTEXT_ALREADY_CURRENT (202)"},
    {"a cuBLAS status", "CUDA error: CUBLAS_STATUS_INVALID_VALUE when calling `cublasSgemm(handle)`",
     "api-error", "column-major"},
    {"a failed assert",
     "Indexing.cu:1308: indexSelect: block: [4,0,0], thread: [64,0,0] Assertion `index < size` failed.\n"
     "RuntimeError: CUDA error: device-side assert triggered",
     "assertion", "assert(index < size) failed in thread (64,0,0)"},
    {"the front end", "a.cu(3): error: identifier \"half\" is undefined\n  half x;\n  ^\n1 error detected",
     "compile-error", "cuda_fp16.h"},
    {"an indented message", "    a.cu(3): error: expected a \";\"", "compile-error", "the line before"},
    {"a message with no place",
     "calling a __host__ function(\"f\") from a __global__ function(\"k\") is not allowed", "compile-error",
     "__device__"},
    {"ptxas", "ptxas /tmp/a.ptx, line 42; error   : Feature 'cp.async' requires .target sm_80 or higher",
     "compile-error", "nvcc's -arch"},
    {"nvlink", "nvlink error   : Undefined reference to '_Z6helperf' in 'a.o'", "compile-error", "'helper'"},
    {"nvcc", "nvcc fatal   : Unsupported gpu architecture 'compute_120'", "compile-error", "12.8"},
    {"the linker", "main.cpp:(.text+0x1f): undefined reference to `cudaMalloc'", "compile-error", "-lcudart"},
    {"an error that the sanitizer saw a call return",
     "========= Program hit cudaErrorInvalidValue (error 1) due to \"invalid argument\" on CUDA API call to "
     "cudaMemcpy.\n"
     "=========     Saved host backtrace up to driver entry point at error\n"
     "========= ERROR SUMMARY: 1 error",
     "api-error", "cudaErrorInvalidValue (1,"},
    {"a log with no lines",
     "========= Invalid __shared__ write of size 4 bytes\n=========     at 0x70 in k()\n"
     "=========     by thread (32,0,0) in block (0,0,0)\n=========     Address 0x80 is out of bounds",
     "out-of-bounds", "-lineinfo"},
};

TEST_TABLE(error_explains, errors) {
  json_t *report = explain(row->text, NULL, NULL);
  assert_at(report, "verdict", "fail");
  assert_at(report, "findings.0.rule", row->rule);
  assert_at(report, "findings.1", "(absent)");
  assert_contains(dump(at(report, "findings.0")), row->expected);
}

static const struct {
  const char *name, *text, *expected;
} non_errors[] = {
    {"prose", "my kernel is slow", "is not a compiler message"},
    {"another program's words",
     "open(): Invalid argument\nFileNotFoundError: [Errno 2] No such file or directory",
     "is not a compiler message"},
    {"make's status", "make: *** [cuda.o] Error 1", "is not a compiler message"},
    {"a process's status", "the CUDA job ended with exit code 1", "is not a compiler message"},
    {"another library's number", "CUDA failure: cuFFT error 2", "is not a compiler message"},
    {"a server's number", "HTTP error 500", "is not a compiler message"},
    {"a number that is no code", "error 77777", "is not a compiler message"},
    {"success", "cudaSuccess", "is not a compiler message"},
    {"a slip", "cudaErrorIlegalAddress", "did you mean cudaErrorIllegalAddress?"},
    {"a warning", "a.cu(3): warning #177-D: variable \"x\" was declared but never referenced",
     "compile-warning"},
    {"a clean log", "========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors",
     "the log shows no errors"},
    {"a sanitizer that did not run",
     "========= Error: Target application terminated before first instrumented API call",
     "nothing was checked"},
};

TEST_TABLE(error_is_incomplete_for, non_errors) {
  json_t *report = explain(row->text, NULL, NULL);
  assert_at(report, "verdict", "incomplete");
  assert_contains(dump(report), row->expected);
}

TEST(error_takes_a_number_as_json) {
  assert_at(call("cuda_debug", "'error': 716"), "findings.0.rule", "misaligned");
}

static const char SOURCE[] = "__global__ void k(int *y) {\n"
                             "  __shared__ int s[64];\n"
                             "  s[threadIdx.x] = 1;\n"
                             "  y[threadIdx.x] = s[threadIdx.x];\n"
                             "}\n";

static const struct {
  const char *name, *text, *rule, *other_lines;
} placed[] = {
    {"a compiler", "/home/me/k.cu(4): error: expression must be a modifiable lvalue", "compile-error",
     "(absent)"},
    {"a compiler on Windows", "C:\\code\\k.cu(4): error: expected a \"]\"\r\n", "compile-error", "(absent)"},
    {"a backtrace from CUDA 12.1",
     "========= Invalid __global__ write of size 4 bytes\n"
     "=========     at 0xb0 in /usr/local/cuda/include/sm_32_intrinsics.hpp:39:__stcg(int *, int)\n"
     "=========     by thread (0,0,0) in block (0,0,0)\n"
     "=========     Address 0x7f6510c00001 is misaligned\n"
     "=========     Device Frame:/home/me/k.cu:4:k(int *) [0x30]\n"
     "=========     Host Frame:main [0x2d] in main.cu:3\n",
     "misaligned", "(absent)"},
    {"a race from CUDA 12.1",
     "========= ERROR: Race reported between Write access at 0x460 in k.cu:3:k(int *)\n"
     "=========     and Read access at 0x7a0 in k.cu:4:k(int *) [508 hazards]\n",
     "shared-race", "[3]"},
    {"one hazard, in a job's log that lost its indentation",
     "[rank0] ========= Error: Potential RAW hazard detected (invalid memcpy_async synchronization) at "
     "__shared__ 0x8c in block (0,0,0) :\n"
     "[rank0] ========= Write Thread (35,0,0) at k(int *)+0x90 in k.cu:3\n"
     "[rank0] ========= Read Thread (32,0,0) at k(int *)+0x120 in k.cu:4\n"
     "[rank0] ========= Current Value : 35\n",
     "async-hazard", "[3]"},
    {"a deadlock",
     "========= Deadlock detected in Cuda::barrier wait called by threads starting at (0,0,0) in block "
     "(0,0,0), "
     "(active mask: 0xffffffff), barrier address: 0x0 at k+0x1190 in k.cu:4\n",
     "deadlock", "(absent)"},
};

TEST_TABLE(error_quotes_the_line_named_by, placed) {
  json_t *report = explain(row->text, SOURCE, NULL);
  assert_at(report, "verdict", "fail");
  assert_at(report, "ran_on", "(absent)");
  assert_at(report, "findings.0.rule", row->rule);
  assert_at(report, "findings.0.file", "source.cu");
  assert_at(report, "findings.0.line", "4");
  assert_at(report, "findings.0.other_lines", row->other_lines);
  assert_contains(text_at(report, "findings.0.message"), "Line 4 is `y[threadIdx.x] = s[threadIdx.x];`");
  report = explain(row->text, NULL, NULL);
  assert_string_equal(path_name(text_at(report, "findings.0.file")), "k.cu");
  assert_at(report, "findings.0.line", "4");
}

TEST(error_does_not_quote_another_file) {
  json_t *report = call(
      "cuda_debug", "'file': 'examples/transpose.cu', 'error': 'other.cu(4): error: expected an expression'");
  assert_at(finding_of(report, "compile-error"), "file", "other.cu");
  assert_lacks(dump(report), "Line 4");
}

TEST(error_leaves_the_verdict_to_the_run) {
  json_t *report = explain("700", SOURCE, "int y[64]; k<<<1, 64>>>(y); expect y[i] = 1;");
  assert_at(report, "verdict", "pass");
  assert_contains(text_at(report, "summary"), "did not happen in this run");
  assert_at(finding_of(report, "out-of-bounds"), "severity", "warning");
  report = explain("700", SOURCE, "int y[63]; k<<<1, 64>>>(y); expect y[i] = 1;");
  assert_at(report, "verdict", "fail");
  assert_at(finding_of(report, "out-of-bounds"), "line", "4");
}

TEST(error_advice_names_real_codes) {
  skip_before_cuda(12080);
  ErrorCodes codes = {0};
  assert_true(workers_run(new_task(), (WorkerRole){WORKER_GPU}, &error_codes_job, NULL, &codes));
  Strings names = {0};
  FOR_EACH (code, codes) LIST_PUSH(test_arena, &names, code->name);
  bool has_cublas = file_is_regular(path_join(test_arena, toolkit_find()->include, "cublas_api.h"));
  for (const ErrorAdvice *advice = error_advice; advice < error_advice + error_advice_count; advice++)
    require(strings_find(names, advice->name) >= 0 ||
                (!has_cublas && error_family_of(advice->name) == FAMILY_CUBLAS),
            "the toolkit has no %s", advice->name);
  if (has_cublas)
    assert_contains(dump(explain("cuBLAS error 13", NULL, NULL)), "CUBLAS_STATUS_EXECUTION_FAILED (13)");
}
