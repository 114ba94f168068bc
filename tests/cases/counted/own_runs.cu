// Each thread takes eight neighbouring halves, by way of shared memory.
/* launch
int n = 8192;
half x[n] = random();
float y[n / 8];
pool<<<n / 1024, 128>>>(y, x);
expect within(1e-3, 1e-3) y[i] { double s = 0; for (int t = 0; t < 8; t++) s += x[8 * i + t]; return s; }
*/
#include <cuda_fp16.h>
__global__ void pool(float *y, const half *x) {
  __shared__ half s[1024];
  for (int t = 0; t < 8; t++) s[8 * threadIdx.x + t] = x[blockIdx.x * 1024 + 8 * threadIdx.x + t];
  __syncthreads();
  float sum = 0;
  for (int t = 0; t < 8; t++) sum += __half2float(s[8 * threadIdx.x + t]);
  y[blockIdx.x * 128 + threadIdx.x] = sum;
}
