// Counts values in a few shared bins, one at a time.
/* launch
int n = 16384;
int x[n] = random(0, 63);
int bins[64] = 0;
count<<<8, 256>>>(bins, x, n);
expect bins[b] { int s = 0; for (int t = 0; t < n; t++) s += x[t] == b; return s; }
*/
__global__ void count(int *bins, const int *x, int n) {
  __shared__ int own[64];
  if (threadIdx.x < 64) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) atomicAdd(&own[x[i]], 1);
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}
