// Half precision: a polynomial of pairs.
/* launch
int n = 1 << 21;
half x[2 * n] = random();
half y[2 * n];
half_polynomial<<<n / 256, 256>>>((half2 *)y, (half2 *)x);
*/
#include <cuda_fp16.h>

__global__ void half_polynomial(half2 *y, const half2 *x) {
  int i = blockIdx.x * 256 + threadIdx.x;
  half2 v = x[i], sum = v;
  for (int t = 0; t < 8; t++) sum = __hfma2(sum, v, __float2half2_rn(0.25f));
  y[i] = sum;
}
