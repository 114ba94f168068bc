// Gives running sums in one pass, by decoupled look-back.
/* launch
int tiles = 6;
int in[tiles * 32] = random();
int out[tiles * 32];
unsigned long long status[tiles] = 0;
unsigned next[1] = 0;
look_back<<<tiles, 32>>>(out, status, next, in);
expect out[i] { int s = 0; for (int q = 0; q <= i; q++) s += in[q]; return s; }
*/

constexpr unsigned long long PARTIAL = 1ull << 32, COMPLETE = 2ull << 32;

__global__ void look_back(int *out, volatile unsigned long long *status, unsigned *next, const int *in) {
  int lane = threadIdx.x;
  int tile = __shfl_sync(0xffffffff, lane == 0 ? atomicAdd(next, 1u) : 0, 0);
  unsigned sum = in[tile * 32 + lane], before = 0;
  for (int d = 1; d < 32; d *= 2) {
    unsigned other = __shfl_up_sync(0xffffffff, sum, d);
    if (lane >= d) sum += other;
  }
  if (lane == 31) {
    status[tile] = PARTIAL | sum;
    for (int earlier = tile - 1; earlier >= 0; earlier--) {
      unsigned long long word;
      do word = status[earlier];
      while (word == 0);
      before += (unsigned)word;
      if (word & COMPLETE) break;
    }
    status[tile] = COMPLETE | (before + sum);
  }
  out[tile * 32 + lane] = sum + __shfl_sync(0xffffffff, before, 31);
}
