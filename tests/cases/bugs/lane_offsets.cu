// Turns each lane's count into the end of its range.
/* launch
int counts[32] = random();
int ends[32];
lane_offsets<<<1, 32>>>(ends, counts);
expect ends[i] { int s = 0; for (int q = 0; q <= i; q++) s += counts[q]; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__device__ int scan_warp(volatile int *padded, int value) {
  int at = 16 + threadIdx.x;
  for (int d = 1; d < 32; d *= 2) {
    padded[at] = value;
    if (FIXED) __syncwarp();
    value += padded[at - d];
    if (FIXED) __syncwarp();
  }
  return value;
}

__global__ void lane_offsets(int *ends, const int *counts) {
  __shared__ int padded[48];
  if (threadIdx.x < 16) padded[threadIdx.x] = 0;
  __syncwarp();
  ends[threadIdx.x] = scan_warp(padded, counts[threadIdx.x]);
}
