// Divides each element by the sum of all, in one cooperative launch.
/* launch
int blocks = 3;
float x[blocks * 64] = random(1, 2);
float sums[blocks] = 0;
grid_shares<<<blocks, 64, 0, cooperative>>>(x, sums);
expect x[i] { double s = 0; for (int q = 0; q < blocks * 64; q++) s += x[q]; return x[i] / s; }
*/

#include <cooperative_groups.h>

__global__ void grid_shares(float *x, float *sums) {
  auto grid = cooperative_groups::this_grid();
  atomicAdd_block(&sums[blockIdx.x], x[grid.thread_rank()]);
  grid.sync();
  float total = 0;
  for (int b = 0; b < gridDim.x; b++) total += sums[b];
  x[grid.thread_rank()] /= total;
}
