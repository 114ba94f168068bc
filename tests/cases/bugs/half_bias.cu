// Adds a bias to half-precision values.
/* launch
int n = 128;
half x[n] = random();
half_bias<<<1, n>>>((half2 *)x, 0.5f);
expect x[i] = x[i] + 0.5;
*/
#ifndef FIXED
#define FIXED 0
#endif

#include <cuda_fp16.h>

__global__ void half_bias(half2 *pairs, float bias) {
  int id = threadIdx.x;
#if FIXED
  reinterpret_cast<half *>(pairs)[id] += __float2half(bias);
#else
  half2 step = id % 2 ? __floats2half2_rn(0, bias) : __floats2half2_rn(bias, 0);
  pairs[id / 2] = __hadd2(pairs[id / 2], step);
#endif
}
