// A filter whose taps are in constant memory, and whose window is shared.
/* launch
int n = 4096;
extern float taps[9] = random();
float in[n + 8] = random();
float out[n];
filter<<<n / 256, 256>>>(out, in);
expect out[i] { double s = 0; for (int t = 0; t < 9; t++) s += taps[t] * in[i + t]; return s + taps[i % 4]; }
*/
__constant__ float taps[9];
__global__ void filter(float *out, const float *in) {
  __shared__ float window[264];
  for (int at = threadIdx.x; at < 264; at += 256) window[at] = in[blockIdx.x * 256 + at];
  __syncthreads();
  float sum = taps[threadIdx.x % 4];
  for (int t = 0; t < 9; t++) sum += taps[t] * window[threadIdx.x + t];
  out[blockIdx.x * 256 + threadIdx.x] = sum;
}
