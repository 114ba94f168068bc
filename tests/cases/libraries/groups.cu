// Cooperative groups: tiles within and across warps, partitions by label, scans, and memcpy_async.
/* launch
int x[2][128] = random();
int y[2][128][5];
groups<<<2, 128>>>(y, x);
expect y[b][i][j] {
  int s = 0;
  for (int t = 0; t < 128; t++) {
    if (j == 0 && t / 8 == i / 8) s += x[b][t];
    if (j == 1 && t / 64 == i / 64) s = max(s, x[b][t]);
    if (j == 2 && t / 32 == i / 32 && t <= i) s += x[b][t];
    if (j == 3 && t / 32 == i / 32 && x[b][t] % 3 == x[b][i] % 3) s += x[b][t];
  }
  return j == 4 ? x[b][127 - i] : s;
}
*/
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

__global__ void groups(int *y, const int *x) {
  __shared__ alignas(16) int staged[128];
  __shared__ cg::block_tile_memory<128> tile_memory;
  cg::thread_block block = cg::this_thread_block(tile_memory);
  cg::memcpy_async(block, staged, x + 128 * blockIdx.x, sizeof staged);
  cg::wait(block);
  int value = staged[block.thread_rank()], *out = y + 5 * (128 * blockIdx.x + block.thread_rank());
  auto warp = cg::tiled_partition<32>(block);
  out[0] = cg::reduce(cg::tiled_partition<8>(block), value, cg::plus<int>());
  out[1] = cg::reduce(cg::tiled_partition<64>(block), value, cg::greater<int>());
  out[2] = cg::inclusive_scan(warp, value);
  out[3] = cg::reduce(cg::labeled_partition(warp, value % 3), value, cg::plus<int>());
  out[4] = staged[127 - block.thread_rank()];
}
