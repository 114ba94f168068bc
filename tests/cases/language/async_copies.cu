// A two-stage pipeline of cp.async, whose last tile is cut short and filled with zeros.
/* launch
int n = 998;
float x[n] = random();
float y[256];
async_copies<<<1, 64>>>(y, x, n);
expect y[i] { double s = 0; for (int t = 255 - i; t < n; t += 256) s += x[t]; return s; }
*/
__device__ void fetch(float *tile, const float *x, int first, int n) {
  int at = first + 4 * threadIdx.x, bytes = 4 * max(0, min(4, n - at));
  unsigned to = __cvta_generic_to_shared(tile + 4 * threadIdx.x);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;\n cp.async.commit_group;" ::"r"(to), "l"(x + (bytes ? at : 0)), "r"(bytes) : "memory");
}

__global__ void async_copies(float *y, const float *x, int n) {
  __shared__ __align__(16) float tiles[2][256];
  float sums[4] = {};
  fetch(tiles[0], x, 0, n);
  for (int first = 0, stage = 0; first < n; first += 256, stage ^= 1) {
    fetch(tiles[stage ^ 1], x, first + 256, n);
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    for (int j = 0; j < 4; j++) sums[j] += tiles[stage][255 - threadIdx.x - 64 * j];
    __syncthreads();
  }
  for (int j = 0; j < 4; j++) y[threadIdx.x + 64 * j] = sums[j];
}
