// Takes the dot product of two short vectors through padded tiles.
/* launch
int n = 21;
float a[n] = random(), b[n] = random();
float out[1];
ragged_dot<<<1, 32>>>(out, a, b, n);
expect out { double s = 0; for (int q = 0; q < n; q++) s += a[q] * b[q]; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void ragged_dot(float *out, const float *a, const float *b, int n) {
  __shared__ float left[32], right[32];
  int t = threadIdx.x;
  left[t] = t < n ? a[t] : 0.0f;
  if (t < n) right[t] = b[t];
  else if (FIXED) right[t] = 0.0f;
  __syncthreads();
  if (t != 0) return;
  float sum = 0;
  for (int k = 0; k < 32; k++) sum += left[k] * right[k];
  *out = sum;
}
