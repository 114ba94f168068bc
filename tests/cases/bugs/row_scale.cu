// Divides each row by its first element.
/* launch
float in[2][96] = random(1, 2);
float out[2][96];
row_scale<<<2, 96>>>(out, in);
expect out[i][j] = in[i][j] / in[i][0];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void row_scale(float *out, const float *in) {
  __shared__ float scale;
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) scale = 1.0f / in[id];
#if FIXED
  __syncthreads();
#else
  __syncwarp();
#endif
  out[id] = in[id] * scale;
}
