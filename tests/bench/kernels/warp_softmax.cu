// Shuffle-heavy: a warp takes the softmax of 32 values at a time.
/* launch
int n = 1 << 22;
float x[n] = random();
float y[n];
warp_softmax<<<n / 256, 256>>>(y, x);
*/
__global__ void warp_softmax(float *y, const float *x) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float most = x[i];
  for (int distance = 16; distance; distance /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, distance));
  float power = expf(x[i] - most), sum = power;
  for (int distance = 16; distance; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  y[i] = power / sum;
}
