// cuda_optimize on each kind of fault, written in several ways, and on changes that it must not keep.
#include "agents/optimizer/space.h"
#include "tests/support/call.h"
#include "tests/support/client.h"

#define INDEX "int i = blockIdx.x * blockDim.x + threadIdx.x; "
#define VECTORS(size) "int n = " #size "; float x[n] = random(0, 1); float y[n]; "
#define MATRICES "int h = 512, w = 1024; float x[h][w] = random(); float y[h][w]; "

static const struct {
  const char *name, *source, *launch, *found; // In the new source or script.
} faults[] = {
    {"aliasing",
     "__global__ void k(float *y, const float *x, int n) { " INDEX
     "if (i < n) for (int t = 0; t < 16; t++) y[i] += x[t * n + i]; }",
     "int n = 32768; float x[16][n] = random(); float y[n] = 0; k<<<ceil_div(n, 256), 256>>>(y, x, n);",
     "float *__restrict__ y, const float *__restrict__ x"},
    {"a flat shared tile",
     "#define T 32\n__global__ void k(float *y, const float *x) { __shared__ float s[T * T]; int c = "
     "threadIdx.x, at = blockIdx.x * T * T;\n"
     "for (int r = threadIdx.y; r < T; r += 8) s[r * T + c] = x[at + r * T + c];\n__syncthreads();\n"
     "for (int r = threadIdx.y; r < T; r += 8) y[at + r * T + c] = s[c * T + r] + s[c * T + (r ^ 5)] * s[c * "
     "T + (r ^ 9)]; }",
     "int n = 512; float x[n][1024] = random(); float y[n][1024]; k<<<n, dim3(32, 8)>>>(y, x);",
     "s[(T * T) + (T * T) / 32]"},
    {"swapped axes, in a named block",
     "__global__ void k(float *y, const float *x, int h, int w) { int r = blockIdx.x * blockDim.x + "
     "threadIdx.x, c = blockIdx.y * blockDim.y + threadIdx.y;\n"
     "if (r < h && c < w) y[r * w + c] = 2 * x[r * w + c]; }",
     MATRICES "dim3 block(32, 16); k<<<dim3(ceil_div(h, block.x), ceil_div(w, block.y)), block>>>(y, x, h, "
              "w); expect y[i][j] = 2 * x[i][j];",
     "dim3(block.y, block.x)"},
    {"a flat index split the wrong way",
     "__global__ void k(float *y, const float *x, int h, int w) { " INDEX
     "if (i >= h * w) return; int r = i % h, c = i / h;\ny[r * w + c] = 2 * x[r * w + c]; }",
     MATRICES "k<<<ceil_div(h * w, 256), 256>>>(y, x, h, w); expect y[i][j] = 2 * x[i][j];",
     "r = i / w, c = i % w"},
    {"doubles in a macro and a helper",
     "#define HALF 0.5\n__device__ float wave(float v) { return HALF * exp(-v * M_PI) + 1e-1 * log(v + 2.) / "
     "tanh(v + 1.0); }\n"
     "__global__ void k(float *y, const float *x, int n) { " INDEX "if (i < n) y[i] = wave(x[i]); }",
     VECTORS(524288) "k<<<ceil_div(n, 256), 256>>>(y, x, n);",
     "HALF * expf(-v * (float)M_PI) + 1e-1f * logf(v + 2.f)"},
    {"atomics of some lanes",
     "__global__ void k(float *y, const float *x, int n) { " INDEX
     "if (i < n && x[i] > 0.2f) atomicAdd(&y[x[i] > 0.6f], x[i]); }",
     "int n = 65536; float x[n] = random(0, 1); float y[2] = 0; k<<<ceil_div(n, 256), 256>>>(y, x, n);",
     "warp_atomic_add(&y[x[i] > 0.6f], x[i])"},
    {"a small grid",
     "__global__ void k(float *y, const float *x, int n) { " INDEX
     "for (; i < n; i += blockDim.x * gridDim.x) y[i] = x[i] + 1; }",
     VECTORS(262144) "int blocks = 4; k<<<blocks, 256>>>(y, x, n); expect y[i] = x[i] + 1;",
     "int blocks = 4; k<<<"},
    {"a small block, in the second kernel",
     "__global__ void first(float *y, const float *x) { " INDEX
     "y[i] = x[i]; }\n__global__ void k(float *y, int n) { " INDEX "if (i < n) y[i] *= 2; }",
     VECTORS(
         1048576) "first<<<n / 256, 256>>>(y, x); k<<<(n + 31) / 32, 32>>>(y, n); expect y[i] = 2 * x[i];",
     "k<<<ceil_div(n, "},
    {"a small block, as a macro",
     "#define THREADS 32\n__global__ void k(float *y, const float *x, int n) { int i = blockIdx.x * THREADS "
     "+ threadIdx.x; if (i < n) y[i] = x[i]; }",
     VECTORS(1048576) "k<<<(n + THREADS - 1) / THREADS, THREADS>>>(y, x, n); expect y[i] = x[i];",
     "#define THREADS "},
};

static json_t *optimize(const char *source, const char *launch, const char *more) {
  return call_on("cuda_optimize", source, launch, FORMAT("'target': 'H100'%s", more));
}

TEST_TABLE(the_optimizer_mends, faults) {
  json_t *report = optimize(row->source, row->launch, "");
  assert_at(report, "verdict", "pass");
  require(number_at(report, at(report, "speedup") ? "speedup" : "estimated_speedup") > 1.1, "%s",
          dump(report));
  const char *launch = at(report, "script") ? text_at(report, "script") : row->launch;
  assert_contains(FORMAT("%s\n%s", text_at(report, "source"), launch), row->found);
  assert_non_null(at(report, "checked_with.0"));
}

static const struct {
  const char *name, *source, *launch, *said;
} traps[] = {
    {"a buffer that is passed twice",
     "__global__ void k(float *y, const float *x, int n) { " INDEX
     "for (int t = 1; t < 16; t++) y[i] += x[t * n + i]; }",
     "int n = 32768; float x[16][n] = random(); k<<<n / 256, 256>>>(x, x, n);", "kept none"},
    {"a block that is one warp on purpose",
     "__global__ void k(float *y, const float *x) { __shared__ float s[1024]; " INDEX
     "s[threadIdx.x] = x[i]; __syncwarp(); y[i] = s[blockDim.x - 1 - threadIdx.x]; }",
     VECTORS(1048576) "k<<<n / 32, 32>>>(y, x);", "wrong-result"},
    {"a race that no result shows",
     "__global__ void k(float *y, const float *x) { __shared__ float s; " INDEX
     "if (!threadIdx.x) s = 0; __syncwarp(); y[i] = x[i] + (s == 1234.5f); }",
     VECTORS(1048576) "k<<<n / 32, 32>>>(y, x); expect y[i] = x[i];", "shared-race"},
    {"doubles that are needed",
     "__global__ void k(float *y, const float *x) { " INDEX
     "y[i] = (tanh(x[i] * 1e-3 + 1.0) - tanh(1.0) + exp(x[i] * 1e-3) - 1.0) * 1e3; }",
     VECTORS(524288) "k<<<n / 256, 256>>>(y, x); expect within(1e-2, 1e-2) y[i] = (tanh(x[i] * 1e-3 + 1) - "
                     "tanh(1.0) + exp(x[i] * 1e-3) - 1) * 1e3;",
     "less-accurate"},
};

TEST_TABLE(the_optimizer_leaves, traps) {
  json_t *report = optimize(row->source, row->launch, ", 'focus': 'all'");
  assert_lacks(text_at(report, "source"), "__restrict__");
  assert_lacks(text_at(report, "source"), "tanhf");
  assert_at(report, "script", "(absent)");
  assert_contains(dump(report), row->said);
}

TEST(a_larger_block_states_the_sizes_that_it_loses) {
  json_t *report = optimize("__global__ void k(float *y, const float *x) { " INDEX "y[i] = x[i]; }",
                            VECTORS(1048576) "k<<<n / 32, 32>>>(y, x); expect y[i] = x[i];", "");
  assert_contains(dump(at(report, "steps")), "it fails with n=4128, which passed before");
}

TEST(the_optimizer_reports_a_wrong_kernel_and_offers_nothing) {
  json_t *report = optimize("__global__ void k(int *y) { y[threadIdx.x] = 1; }",
                            "int y[32]; k<<<1, 32>>>(y); expect y[i] = 2;", "");
  assert_at(report, "findings.0.rule", "wrong-result");
  assert_at(report, "source", "(absent)");
}

TEST(an_optimized_file_keeps_its_form_and_its_headers) {
  scratch_file("project/size.h", "#define COUNT 262144\n");
  const char *old = "\xef\xbb\xbf#include \"size.h\"\r\n/* launch\r\n * int n = COUNT; float x[n] = "
                    "random(); float y[n];\r\n * k<<<2, 256>>>(y, x, n);\r\n */\r\n"
                    "__global__ void k(float *y, const float *x, int n) {\r\n  for (" INDEX
                    "i < n; i += blockDim.x * gridDim.x) y[i] = x[i];\r\n}\r\nint main() {}",
             *file = scratch_file("project/k.cu", old), *folder = scratch_file("project", NULL);
  int status;
  const char *said = shell(FORMAT("$CUDA_MCP --workspace %s optimize k.cu --output k.cu", folder), &status);
  assert_contains(said, "overwrite");
  said = shell(FORMAT("$CUDA_MCP --workspace %s optimize k.cu --output new.cu --focus occupancy", folder),
               &status);
  require(status == 0, "%s", said);
  const char *new = read_file(FORMAT("%s/new.cu", folder)), *grid = strstr(new, "<<<") + 3;
  assert_string_equal(replaced(new, str_copy(test_arena, grid - 3, strcspn(grid, ",") + 3), "<<<2"), old);
  assert_string_not_equal(new, old);
  assert_string_equal(read_file(file), old);
}

TEST(a_space_hands_out_each_configuration_once) {
  Dimension dimensions[] = {{"A", str_split(test_arena, "1 2 3 4 5 6", ' ')},
                            {"B", str_split(test_arena, "x y z w", ' ')}};
  Space space;
  assert_true(space_open(new_task(), (Dimensions){dimensions, 2}, &space));
  uint64_t index, seen = 0, neighbours = 0;
  for (; space_take_neighbour(&space, 8, &index); neighbours++) {
    assert_true(index % 6 == 2 || index / 6 == 1);
    seen += 1ULL << index;
  }
  while (space_take_spread(&space, &index)) seen += 1ULL << index;
  assert_int_equal(neighbours, 5 + 3);
  assert_int_equal(seen, (1ULL << 24) - 1);
  assert_string_equal(space_settings(&space, 8).items[1].value, "y");
}
