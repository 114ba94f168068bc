// Counts the elements over a limit, by block and then in all.
/* launch
int in[4][32] = i == 2 ? 0 : j;
int partial[4];
int total[1] = 0;
count_blocks<<<4, 32>>>(partial, in, 20);
add_counts<<<1, 4>>>(total, partial);
expect total[0] = 33;
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void count_blocks(int *partial, const int *in, int limit) {
  int count = __syncthreads_count(in[blockIdx.x * blockDim.x + threadIdx.x] > limit);
  if (threadIdx.x == 0 && (FIXED || count > 0)) partial[blockIdx.x] = count;
}

__global__ void add_counts(int *total, const int *partial) {
  atomicAdd(total, partial[threadIdx.x]);
}
