// Counts the positive elements.
/* launch
int n = 256;
float in[n] = random();
int count[1] = 0;
count_positive<<<4, n / 4>>>(count, in);
expect count { int s = 0; for (int q = 0; q < n; q++) s += in[q] > 0; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void count_positive(int *count, const float *in) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
#if !FIXED
  if (id == 0) *count = 0;
#endif
  int found = __syncthreads_count(in[id] > 0);
  if (threadIdx.x == 0) atomicAdd(count, found);
}
