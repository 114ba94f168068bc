// Copies rows with cp.async, and reads them back by columns.
/* launch
float in[16][32][32] = random();
float out[16][32];
sums<<<16, 32>>>(out, in);
expect out[b][r] { double s = 0; for (int c = 0; c < 32; c++) s += in[b][r][c]; return s; }
*/
#include <cuda_pipeline.h>
__global__ void sums(float *out, const float *in) {
  __shared__ __align__(16) float tile[32][32];
  for (int at = threadIdx.x * 4; at < 1024; at += 128) __pipeline_memcpy_async(&tile[0][0] + at, in + blockIdx.x * 1024 + at, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  float sum = 0;
  for (int c = 0; c < 32; c++) sum += tile[threadIdx.x][c];
  out[blockIdx.x * 32 + threadIdx.x] = sum;
}
