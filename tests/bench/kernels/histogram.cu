// Atomics: blocks count in shared memory, then add to the total.
/* launch
int n = 1 << 22;
int x[n] = random(0, 256);
int counts[256] = 0;
histogram<<<n / 4096, 256>>>(counts, x);
*/
__global__ void histogram(int *counts, const int *x) {
  __shared__ int own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int t = 0; t < 16; t++) atomicAdd(&own[x[(blockIdx.x * 16 + t) * 256 + threadIdx.x]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}
