// Finds the largest magnitude.
/* launch
int n = 128;
float in[n] = random();
float peak[1] = 0;
peak_level<<<2, n / 2>>>(peak, in);
expect peak { double m = 0; for (int q = 0; q < n; q++) m = fmax(m, fabs(in[q])); return m; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void peak_level(float *peak, const float *in) {
  float level = fabsf(in[blockIdx.x * blockDim.x + threadIdx.x]);
#if FIXED
  atomicMax(reinterpret_cast<int *>(peak), __float_as_int(level));
#else
  atomicMax(peak, level);
#endif
}
