// Warp operations and barriers that lanes reach at different places in the code, or after others have exited.
/* launch
int y[96][3];
meeting_apart<<<1, 96>>>(y);
expect y for (i < 80) { y[i][0] = i % 2 ? 10 * (i - 1) : 7 * (i + 1); y[i][1] = i ^ 1; y[i][2] = 27; }
*/
__global__ void meeting_apart(int *y) {
  __shared__ int slots[96];
  int i = threadIdx.x;
  if (i >= 80) return;
  unsigned mask = i < 64 ? ~0u : 0xffff;
  if (i % 2) {
    y[3 * i] = __shfl_xor_sync(mask, 7 * i, 1);
    slots[i] = i;
    __syncwarp(mask);
    y[3 * i + 1] = slots[i - 1];
  } else {
    slots[i] = i;
    y[3 * i] = __shfl_xor_sync(mask, 10 * i, 1);
    __syncwarp(mask);
    y[3 * i + 1] = slots[i + 1];
  }
  y[3 * i + 2] = __syncthreads_count(i % 3 == 0);
}
