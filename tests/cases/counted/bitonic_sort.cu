// Sorts each run of 512 values in shared memory.
/* launch
int keys[8][512] = (i * 7 + j * 37) % 512;
sort<<<8, 256>>>(keys);
expect keys[b][i] = i;
*/
__global__ void sort(int *keys) {
  __shared__ int s[512];
  for (int i = threadIdx.x; i < 512; i += 256) s[i] = keys[blockIdx.x * 512 + i];
  for (int size = 2; size <= 512; size *= 2) {
    for (int gap = size / 2; gap; gap /= 2) {
      __syncthreads();
      int at = 2 * threadIdx.x - (threadIdx.x & (gap - 1)), a = s[at], b = s[at + gap];
      if ((a > b) == !(at & size)) s[at] = b, s[at + gap] = a;
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 512; i += 256) keys[blockIdx.x * 512 + i] = s[i];
}
