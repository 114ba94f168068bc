// Gives a row zero mean and unit variance.
/* launch
float x[128] = random();
float y[128];
standardize<float, 4><<<1, 128>>>(y, x);
expect y[i] { double m = 0, v = 0; for (int q = 0; q < 128; q++) m += x[q] / 128; for (int q = 0; q < 128; q++) v += (x[q] - m) * (x[q] - m) / 128; return (x[i] - m) / sqrt(v); }
*/
#ifndef FIXED
#define FIXED 0
#endif

template <typename T, int WARPS> __device__ __noinline__ T sum_over_block(T value) {
  __shared__ T scratch[WARPS];
  for (int d = 16; d > 0; d /= 2) value += __shfl_xor_sync(0xffffffff, value, d);
  if (threadIdx.x % 32 == 0) scratch[threadIdx.x / 32] = value;
  __syncthreads();
  T total = 0;
  for (int w = 0; w < WARPS; w++) total += scratch[w];
#if FIXED
  __syncthreads();
#endif
  return total;
}

template <typename T, int WARPS> __global__ void standardize(T *y, const T *x) {
  T value = x[threadIdx.x];
  value -= sum_over_block<T, WARPS>(value) / blockDim.x;
  y[threadIdx.x] = value / sqrt(sum_over_block<T, WARPS>(value * value) / blockDim.x);
}
