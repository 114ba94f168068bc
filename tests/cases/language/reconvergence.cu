// Lanes that part at a branch, in a loop or in a call are together again afterwards.
/* launch
int x[64] = random(0, 20);
unsigned masks[64][4];
int sums[64];
reconvergence<<<1, 64>>>(masks, sums, x);
expect masks[i][j] = j == 1 ? (i % 2 ? 0xaaaaaaaau : 0x55555555u) : ~0u;
expect sums[i] { int s = 0; for (int t = 0; t < x[i]; t++) { if (x[t] % 4 == i % 4) continue; if (x[t] + i == 40) break; s += x[t]; } return i % 3 ? s + x[x[i]] : s; }
*/
__device__ __noinline__ int look_up(const int *x, int i) { return x[x[i]]; }

__global__ void reconvergence(unsigned *masks, int *sums, const int *x) {
  int i = threadIdx.x, sum = 0;
  for (int t = 0; t < x[i]; t++) {
    if (x[t] % 4 == i % 4) continue;
    if (x[t] + i == 40) break;
    sum += x[t];
  }
  masks[4 * i] = __activemask();
  if (i % 2) masks[4 * i + 1] = __ballot_sync(0xaaaaaaaa, true);
  else masks[4 * i + 1] = __ballot_sync(0x55555555, true);
  masks[4 * i + 2] = __activemask();
  if (i % 3) sum += look_up(x, i);
  masks[4 * i + 3] = __activemask();
  sums[i] = sum;
}
