// Gives the weighted length of each run from its start.
/* launch
int start[64] = 3 * i + i % 2;
int weight[64] = random(1, 9);
int out[64];
run_starts<<<1, 64>>>(out, start, weight, 200);
expect out[i] = ((i < 63 ? start[i + 1] : 200) - start[i]) * weight[i];
*/
#ifndef FIXED
#define FIXED 0
#endif

struct Runs {
  int start[64 + FIXED];
  int weight[64];
};

__global__ void run_starts(int *out, const int *start, const int *weight, int total) {
  __shared__ Runs runs;
  int t = threadIdx.x;
  runs.start[t] = start[t];
  runs.weight[t] = weight[t];
  if (t == blockDim.x - 1) runs.start[t + 1] = total;
  __syncthreads();
  out[t] = (runs.start[t + 1] - runs.start[t]) * runs.weight[t];
}
