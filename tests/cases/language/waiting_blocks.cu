// Each block waits for the one after it, and in each block the first lanes wait for the last.
/* launch
int blocks = 40;
int flags[blocks] = 0;
int y[blocks][64];
waiting_blocks<<<blocks, 64>>>(y, flags);
expect y[b][t] = blocks - b + 63 - t;
*/
__global__ void waiting_blocks(int *y, volatile int *flags) {
  __shared__ volatile int relay[64];
  int t = threadIdx.x;
  relay[t] = 0;
  __syncthreads();
  int value = 0;
  if (t < 63) {
    while (!(value = relay[t + 1])) {}
  } else {
    if (blockIdx.x + 1 < gridDim.x)
      while (!(value = flags[blockIdx.x + 1])) __nanosleep(100);
    flags[blockIdx.x] = value + 1;
  }
  relay[t] = y[blockIdx.x * 64 + t] = value + 1;
}
