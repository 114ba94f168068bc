// Subtracts from each sample the one some steps before it.
/* launch
int n = 128, lag = 3;
float in[n] = random();
float out[n];
lagged_change<<<2, n / 2>>>(out, in, lag);
expect out[i] = in[i] - (i >= lag ? in[i - lag] : 0);
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void lagged_change(float *out, const float *in, int lag) {
  auto id = blockIdx.x * blockDim.x + threadIdx.x;
#if FIXED
  int earlier = (int)id - lag;
#else
  auto earlier = id - lag;
#endif
  out[id] = in[id] - (earlier >= 0 ? in[earlier] : 0.0f);
}
