// CUB's block and warp algorithms: load, radix sort, scan, reduce, histogram and store.
/* launch
int blocks = 3, tile = 512;
int x[blocks][tile] = random(0, 64);
int sorted[blocks][tile], scanned[blocks][tile], largest[blocks], warp_sums[blocks][4];
unsigned counts[blocks][64];
cub_blocks<<<blocks, 128>>>(sorted, scanned, largest, warp_sums, counts, x);
expect sorted for (b < blocks, i < tile) { int rank = 0; for (int t = 0; t < tile; t++) rank += x[b][t] < x[b][i] || (x[b][t] == x[b][i] && t < i); sorted[b][rank] = x[b][i]; }
expect scanned[b][i] { int s = 0; for (int t = 0; t < i; t++) s += x[b][t]; return s; }
expect largest[b] { int m = 0; for (int t = 0; t < tile; t++) m = max(m, x[b][t] * t); return m; }
expect warp_sums[b][w] { int s = 0; for (int t = 0; t < 32; t++) s += x[b][128 * w + 4 * t]; return s; }
expect counts[b][v] { int s = 0; for (int t = 0; t < tile; t++) s += x[b][t] == v; return s; }
*/
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>

__global__ void cub_blocks(int *sorted, int *scanned, int *largest, int *warp_sums, unsigned *counts, const int *x) {
  using Load = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Store = cub::BlockStore<int, 128, 4, cub::BLOCK_STORE_VECTORIZE>;
  using Sort = cub::BlockRadixSort<int, 128, 4>;
  using Scan = cub::BlockScan<int, 128>;
  using Reduce = cub::BlockReduce<int, 128>;
  using Histogram = cub::BlockHistogram<int, 128, 4, 64, cub::BLOCK_HISTO_ATOMIC>;
  using WarpReduce = cub::WarpReduce<int>;
  __shared__ Load::TempStorage load;
  __shared__ Store::TempStorage store;
  __shared__ Sort::TempStorage sort;
  __shared__ Scan::TempStorage scan;
  __shared__ Reduce::TempStorage reduce;
  __shared__ Histogram::TempStorage histogram;
  __shared__ WarpReduce::TempStorage warp_reduce[4];
  int first = blockIdx.x * 512, t = threadIdx.x, items[4], sums[4], weighted[4];
  Load(load).Load(x + first, items);
  Scan(scan).ExclusiveSum(items, sums);
  Store(store).Store(scanned + first, sums);
  for (int j = 0; j < 4; j++) weighted[j] = items[j] * (4 * t + j);
  int most = Reduce(reduce).Reduce(weighted, [](int a, int b) { return max(a, b); });
  if (t == 0) largest[blockIdx.x] = most;
  int warp_sum = WarpReduce(warp_reduce[t / 32]).Sum(items[0]);
  if (t % 32 == 0) warp_sums[4 * blockIdx.x + t / 32] = warp_sum;
  Histogram(histogram).Histogram(items, counts + 64 * blockIdx.x);
  Sort(sort).Sort(items);
  Store(store).Store(sorted + first, items);
}
