// Divides each element by the product of all.
/* launch
float in[64] = random(0.9, 1.1);
float out[64];
fold_product<<<1, 64>>>(out, in);
expect out[i] { double p = 1; for (int q = 0; q < 64; q++) p *= in[q]; return in[i] / p; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void fold_product(float *out, const float *in) {
  __shared__ float part[64];
  int t = threadIdx.x;
  part[t] = in[t];
  for (int step = 32; step > 0; step /= 2) {
    if (FIXED) __syncthreads();
    if (t < step) {
      if (!FIXED) __syncthreads();
      part[t] *= part[t + step];
    }
  }
  __syncthreads();
  out[t] = in[t] / part[0];
}
