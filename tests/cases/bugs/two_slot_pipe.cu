// One warp loads rows and another sums them mirrored.
/* launch
int rows = 6;
int in[rows][32] = random();
int out[32];
two_slot_pipe<<<1, 64>>>(out, in, rows);
expect out[c] { int s = 0; for (int r = 0; r < rows; r++) s += in[r][31 - c]; return s; }
*/

constexpr int FULL = 1, EMPTY = 3;

__global__ void two_slot_pipe(int *out, const int *in, int rows) {
  __shared__ int slots[2][32];
  int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
    for (int r = 0; r < rows; r++) {
      if (r >= 2) asm volatile("bar.sync %0, 64;" ::"r"(EMPTY + r % 2) : "memory");
      slots[r % 2][lane] = in[r * 32 + lane];
      asm volatile("bar.arrive %0, 64;" ::"r"(FULL + r % 2) : "memory");
    }
  } else {
    int sum = 0;
    for (int r = 0; r < rows; r++) {
      asm volatile("bar.sync %0, 64;" ::"r"(FULL + r % 2) : "memory");
      sum += slots[r % 2][31 - lane];
      if (r + 2 < rows) asm volatile("bar.arrive %0, 64;" ::"r"(EMPTY + r % 2) : "memory");
    }
    out[lane] = sum;
  }
}
