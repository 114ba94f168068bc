// Mirrors a row, with zero for the elements that are masked out.
/* launch
int n = 61;
float in[n] = random();
unsigned char keep[n] = random(0, 2);
float out[n];
masked_mirror<<<1, n, n * sizeof(float) + (FIXED ? n : n / 4 * 4)>>>(out, in, keep, n);
expect out[i] = keep[n - 1 - i] ? in[n - 1 - i] : 0;
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void masked_mirror(float *out, const float *in, const unsigned char *keep, int n) {
  extern __shared__ float pool[];
  float *values = pool;
  unsigned char *flags = reinterpret_cast<unsigned char *>(values + n);
  int t = threadIdx.x;
  values[t] = in[t];
  flags[t] = keep[t];
  __syncthreads();
  out[t] = flags[n - 1 - t] ? values[n - 1 - t] : 0.0f;
}
