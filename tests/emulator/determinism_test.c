// A launch gives the same result whatever the host's threads and vector instructions.
#include "tests/support/client.h"

// Enough work for each block that the threads overlap.
#define KERNEL(body)                                                                                         \
  "__global__ void k(float *y, int *order, const float *x) {\n"                                              \
  "  int i = blockIdx.x * blockDim.x + threadIdx.x; float v = x[i];\n"                                       \
  "  for (int t = 0; t < 50 + blockIdx.x % 7 * 90; t++) v = v * 0.99f + 0.01f;\n" body "\n}"

static const struct {
  const char *name, *source;
} kernels[] = {
    {"float atomics", KERNEL("atomicAdd(y + i % 4, v * (i % 1000));")},
    {"tickets", KERNEL("if (threadIdx.x == 0) order[atomicAdd(order + 31, 1) % 31] = blockIdx.x;")},
    {"late tickets, after atomics that change nothing",
     KERNEL("for (int t = 0; t < 3000; t++) v = v * 0.99f + 0.01f; __syncthreads(); if (threadIdx.x == 0) { "
            "for (int t = 0; t < 40; t++) v += atomicOr(order + 31, 0); order[atomicAdd(order + 30, v > 0) % "
            "30] = blockIdx.x; }")},
    {"a race to add", KERNEL("y[i % 8] += v;")},
    {"a race to write", KERNEL("if (v > 0.9f) order[i % 32] = i;")},
    {"a race with a neighbour",
     KERNEL("y[i + 32] = y[(i + 19000) % 19200 + 32] + v; if (i >= 19168) y[i % 32] = y[i + 32];")},
    {"printf", KERNEL("if (i % 1100 == 0) printf(\"%d %g\\n\", i, v);")},
    {"faults in many blocks", KERNEL("y[i + (blockIdx.x > 150 && v > 0.5f) * 20000] = v;")},
};

static const char *report_with(const char *environment, const char *source) {
  Client client = client_start(environment, "");
  json_t *arguments = json("{'launch': 'float x[19200] = random(); float y[19232] = 0; int order[32] = 0; "
                           "k<<<300, 64>>>(y, order, x);', 'print': ['y', 'order']}");
  json_object_set_new(arguments, "source", json_string(source));
  json_t *report = client_call(&client, "cuda_run", arguments);
  assert_at(report, "ran_on", "emulator");
  client_finish(&client);
  return dump(report);
}

TEST_TABLE(the_result_is_the_same_on_any_host_with, kernels) {
  const char *alone = report_with("CUDA_MCP_THREADS=1 CUDA_MCP_VECTORS=portable", row->source);
  assert_string_equal(alone, report_with("CUDA_MCP_THREADS=2 CUDA_MCP_VECTORS=avx2", row->source));
  assert_string_equal(alone, report_with("CUDA_MCP_THREADS=7", row->source));
}
