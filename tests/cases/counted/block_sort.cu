// CUB's radix sort of one tile, loaded and stored blocked.
/* launch
unsigned keys[4][512] = (i * 7 + j * 37) % 512;
sort<<<4, 128>>>(keys);
expect keys[b][i] = i;
*/
#include <cub/block/block_radix_sort.cuh>
__global__ void sort(unsigned *keys) {
  using Sort = cub::BlockRadixSort<unsigned, 128, 4>;
  __shared__ Sort::TempStorage storage;
  unsigned own[4];
  for (int t = 0; t < 4; t++) own[t] = keys[blockIdx.x * 512 + threadIdx.x * 4 + t];
  Sort(storage).Sort(own, 0, 12);
  for (int t = 0; t < 4; t++) keys[blockIdx.x * 512 + threadIdx.x * 4 + t] = own[t];
}
