// One warp hands values to another through named barriers, while a third takes no part.
/* launch
int x[8][32] = random();
int y[32];
named_barriers<<<1, 96>>>(y, x);
expect y[i] { int s = 0; for (int t = 0; t < 8; t++) s = 2 * s + x[t][31 - i]; return s; }
*/
__global__ void named_barriers(int *y, const int *x) {
  __shared__ int slots[32];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32, sum = 0;
  for (int t = 0; t < 8 && warp == 1; t++) {
    slots[lane] = x[32 * t + lane];
    asm volatile("bar.arrive 1, 64;\n bar.sync 2, 64;" ::: "memory");
  }
  for (int t = 0; t < 8 && warp == 0; t++) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    sum = 2 * sum + slots[31 - lane];
    asm volatile("bar.arrive 2, 64;" ::: "memory");
  }
  __syncthreads();
  if (warp == 0) y[lane] = sum;
}
