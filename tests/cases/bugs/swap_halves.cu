// Swaps the halves of a row, negating one and doubling the other.
/* launch
float in[128] = random();
float out[128];
swap_halves<<<1, 128>>>(out, in);
expect out[i] = i < 64 ? 2 * in[i + 64] : -in[i - 64];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void swap_halves(float *out, const float *in) {
  __shared__ float low[64], high[64];
  int t = threadIdx.x;
#if FIXED
  if (t < 64) low[t] = -in[t];
  else high[t - 64] = 2 * in[t];
  __syncthreads();
  out[t] = t < 64 ? high[t] : low[t - 64];
#else
  if (t < 64) {
    low[t] = -in[t];
    __syncthreads();
    out[t] = high[t];
  } else {
    high[t - 64] = 2 * in[t];
    __syncthreads();
    out[t] = low[t - 64];
  }
#endif
}
