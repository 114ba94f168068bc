// The script that is offered for a source with none.
#include "tests/support/call.h"

#define AT "int i = blockIdx.x * blockDim.x + threadIdx.x;"

static const struct {
  const char *name, *source, *part, *arguments;
} kernels[] = {
    {"elementwise",
     "__global__ void saxpy(int n, float a, const float *x, float *y) {" AT "if (i < n) y[i] += a * x[i]; }",
     "saxpy<<<ceil_div(n, 256), 256>>>(n, a, x, y);", ""},
    {"an output", "__global__ void copy(double *out, const double *in, size_t n) {" AT "out[i] = in[i]; }",
     "double out[elements];", ""},
    {"a tiled product",
     "#define TILE 16\n__global__ void mm(const float *a, const float *b, float *c, int m, int n, int k) {\n"
     "__shared__ float s[TILE][TILE]; int r = blockIdx.y * TILE + threadIdx.y, q = blockIdx.x * TILE + "
     "threadIdx.x; float t = 0;\n"
     "s[threadIdx.y][threadIdx.x] = 0; for (int j = 0; j < k; j++) t += a[r * k + j] * b[j * n + q]; c[r * n "
     "+ q] = t + s[threadIdx.y][threadIdx.x]; }",
     "dim3(TILE, TILE)>>>", ""},
    {"a tile in strips",
     "__global__ void t(float *y, const float *x, int n) { __shared__ float s[32][33];\n"
     "for (int r = 0; r < 32; r += 8) s[threadIdx.y + r][threadIdx.x] = x[(blockIdx.y * 32 + threadIdx.y + "
     "r) * n + blockIdx.x * 32 + threadIdx.x];\n"
     "y[0] = s[threadIdx.y][threadIdx.x]; }",
     "dim3(32, 8)>>>", ""},
    {"channels", "__global__ void grey(char *y, const char *x, int n) {" AT "y[i] = x[3 * i + 2]; }", "n * 4",
     ""},
    {"threads as a template argument",
     "template <int THREADS = 64> __global__ void w(int *y) { __shared__ int s[THREADS / 32]; y[0] = "
     "s[threadIdx.x / 32] = 1; }",
     "w<><<<1, 64>>>", ""},
    {"a square", "__global__ void rows(float *y, const float *a, int n) {" AT "y[i] = a[i * n + n - 1]; }",
     "n * n", ""},
    {"a block for each row",
     "__global__ void norm(float *y, const float *x, int rows, int cols, float eps) { extern __shared__ "
     "float s[];\n"
     "for (int c = threadIdx.x; c < cols; c += blockDim.x) y[blockIdx.x * cols + c] = s[c] = x[blockIdx.x * "
     "cols + c] + eps; }",
     "<<<rows, 256, 16384>>>", ""},
    {"a histogram",
     "__global__ void bins(unsigned *count, const int *key, int n) {" AT "atomicAdd(&count[key[i]], 1); }",
     "count[elements] = 0;", ""},
    {"a template",
     "template <class T, int BLOCK> __global__ void total(T *out, const T *in, int n) { __shared__ T "
     "s[BLOCK];" AT "s[threadIdx.x] = in[i]; __syncthreads(); out[blockIdx.x] = s[0]; }",
     "total<float, 32><<<ceil_div(n, 32), 32>>>", ""},
    {"a struct",
     "namespace sim { struct Body { float3 at; int id; }; struct Args { Body *bodies; int n; float dt; };\n"
     "__global__ void move(Args a) {" AT "a.bodies[i].at.x += a.dt; } }",
     "sim::move<<<ceil_div(n, 256), 256>>>({bodies, n, dt});", ""},
    {"no size",
     "#define N 4096\n__global__ void __launch_bounds__(64) fixed(float *y) { y[threadIdx.x * N] = 1; }",
     "<<<1, 64>>>", ""},
    {"a texture",
     "__global__ void fetch(float *y, cudaTextureObject_t image, int n) {" AT
     "y[i] = tex2D<float>(image, i, 0); }",
     "texture(image)", ""},
    {"an overload", "__global__ void two(float *y) { *y = 1; } __global__ void two(int *y) { *y = 1; }",
     "float y[", ""},
    {"the kernel that is asked for",
     "__global__ void a(float *x) { *x = 1; } __global__ void b(int *z) { *z = 1; }", "b<<<1, 256>>>(z);",
     "'kernel': 'b'"},
};

TEST_TABLE(draft_runs_as_it_stands, kernels) {
  const char *error = text_at(call_on("cuda_run", row->source, NULL, row->arguments), "error");
  assert_contains(error, "This draft");
  assert_contains(error, row->part);
  const char *start = strstr(error, "/* launch"), *end = strstr(start, "*/") + strlen("*/");
  json_t *report = call_on("cuda_run", FORMAT("%.*s\n%s", (int)(end - start), start, row->source), NULL, "");
  assert_at(report, "verdict", "pass");
  require(at(report, "buffers.0"), "it wrote nothing: %s", dump(report));
}

TEST(draft_gives_way_to_an_example_for_a_broken_source) {
  const char *error = text_at(call_on("cuda_profile", "__global__ void k(flaot *y) {}", NULL, ""), "error");
  assert_contains(error, "For example");
}
