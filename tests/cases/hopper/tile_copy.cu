// Copies a tile of 8 x 32 floats through a tensor map, and writes out shared memory as it then lies.
#include <cuda.h>

__device__ void copy_tile(float *y, const CUtensorMap *map, int column, int row) {
  __shared__ alignas(1024) float tile[8 * 32];
  __shared__ alignas(8) unsigned long long barrier;
  unsigned to = __cvta_generic_to_shared(tile), flag = __cvta_generic_to_shared(&barrier), is_done = 0;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(flag) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 1024;" ::"r"(flag) : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(to), "l"(map), "r"(column), "r"(row), "r"(flag) : "memory");
  }
  __syncthreads();
  while (!is_done)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                 : "=r"(is_done) : "r"(flag) : "memory");
  y[threadIdx.x] = tile[threadIdx.x];
}

struct Source {
  int row;
  CUtensorMap map;
};

__global__ void by_value(float *y, const __grid_constant__ CUtensorMap map, int column, int row) { copy_tile(y, &map, column, row); }
__global__ void by_address(float *y, const CUtensorMap *map, int column, int row) { copy_tile(y, map, column, row); }
__global__ void in_struct(float *y, const __grid_constant__ Source source) { copy_tile(y, &source.map, 0, source.row); }
