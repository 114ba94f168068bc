// Finds the range of each row.
/* launch
int rows = 2, cols = 160;
int in[rows][cols] = random(0, 10000);
int range[rows];
warp_extremes<<<rows, cols>>>(range, in);
expect range[r] { int lo = 10000, hi = 0; for (int c = 0; c < cols; c++) { lo = min(lo, (int)in[r][c]); hi = max(hi, (int)in[r][c]); } return hi - lo; }
*/
#ifndef FIXED
#define FIXED 0
#endif

constexpr int MAX_WARPS = FIXED ? 32 : 4;

__global__ void warp_extremes(int *range, const int *in) {
  __shared__ int lows[MAX_WARPS];
  __shared__ int highs[MAX_WARPS];
  int lo = in[blockIdx.x * blockDim.x + threadIdx.x], hi = lo;
  for (int d = 16; d > 0; d /= 2) {
    lo = min(lo, __shfl_xor_sync(0xffffffff, lo, d));
    hi = max(hi, __shfl_xor_sync(0xffffffff, hi, d));
  }
  if (threadIdx.x % 32 == 0) {
    lows[threadIdx.x / 32] = lo;
    highs[threadIdx.x / 32] = hi;
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int w = 1; w < blockDim.x / 32; w++) {
    lo = min(lo, lows[w]);
    hi = max(hi, highs[w]);
  }
  range[blockIdx.x] = hi - lo;
}
