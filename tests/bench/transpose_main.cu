// The least that a user of nvcc must add to a transpose to run and check it. Like cuda-mcp, it fills and
// compares on the device.
#include "kernel.cu"

__global__ void fill(float *in) {
  in[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void compare(const float *out, const float *in, int n, int *wrong) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (out[at] != in[at % n * n + at / n]) *wrong = 1;
}

int main() {
  const int n = N;
  float *in, *out;
  int *wrong, result = 1;
  cudaMalloc(&in, n * n * sizeof *in);
  cudaMalloc(&out, n * n * sizeof *out);
  cudaMalloc(&wrong, sizeof *wrong);
  cudaMemset(wrong, 0, sizeof *wrong);
  fill<<<n * n / 256, 256>>>(in);
  transpose<<<dim3(n / 32, n / 32), dim3(32, 8)>>>(out, in, n);
  compare<<<n * n / 256, 256>>>(out, in, n, wrong);
  cudaMemcpy(&result, wrong, sizeof result, cudaMemcpyDeviceToHost);
  return result;
}
