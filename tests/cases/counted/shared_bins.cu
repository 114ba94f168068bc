// A histogram with atomics in shared memory.
/* launch
int n = 16384;
int x[n] = random(0, 255);
int bins[256] = 0;
count<<<8, 256>>>(bins, x, n);
expect bins[b] { int s = 0; for (int t = 0; t < n; t++) s += x[t] == b ? 1 + t % 3 : 0; return s; }
*/
__global__ void count(int *bins, const int *x, int n) {
  __shared__ int own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) atomicAdd(&own[x[i]], 1 + i % 3);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}
