// Adds up rows, one a block; the block that finishes last joins them.
/* launch
int blocks = 3;
int in[blocks][64] = random();
int partial[blocks][64] = 0;
unsigned tickets[1] = 0;
int out[64];
split_sums<<<blocks, 64>>>(out, partial, tickets, in);
expect out[c] { int s = 0; for (int b = 0; b < blocks; b++) s += 2 * in[b][c]; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void split_sums(int *out, int *partial, unsigned *tickets, const int *in) {
  __shared__ bool last;
  int t = threadIdx.x;
  partial[blockIdx.x * 64 + t] = 2 * in[blockIdx.x * 64 + t];
  __threadfence();
#if FIXED
  __syncthreads();
#endif
  if (t == 0) last = atomicAdd(tickets, 1u) == gridDim.x - 1;
  __syncthreads();
  if (!last) return;
  __threadfence();
  int sum = 0;
  for (int b = 0; b < gridDim.x; b++) sum += partial[b * 64 + t];
  out[t] = sum;
}
