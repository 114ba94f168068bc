// Gives each block the sum of the sizes before it, passed from block to block.
/* launch
int blocks = 4;
int sizes[blocks] = random();
int offsets[blocks + 1] = 0;
int ready[blocks + 1] = i == 0;
chained_offsets<<<blocks, 1>>>(offsets, ready, sizes);
expect offsets[i] { int s = 0; for (int q = 0; q < i; q++) s += sizes[q]; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void chained_offsets(int *offsets, int *ready, const int *sizes) {
  int b = blockIdx.x;
  while (atomicAdd(&ready[b], 0) == 0) {}
  __threadfence();
  int start = offsets[b];
  offsets[b + 1] = start + sizes[b];
#if FIXED
  __threadfence();
#else
  __threadfence_block();
#endif
  atomicExch(&ready[b + 1], 1);
}
