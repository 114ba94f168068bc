// Counts the negative elements from a bitmap of signs.
/* launch
int n = 50;
float in[n] = random();
int count[1];
sign_bitmap<<<1, 64>>>(count, in, n);
expect count { int s = 0; for (int q = 0; q < n; q++) s += in[q] < 0; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void sign_bitmap(int *count, const float *in, int n) {
  __shared__ unsigned words[2];
  int t = threadIdx.x;
  unsigned mask = FIXED ? __ballot_sync(0xffffffff, t < n) : 0xffffffff;
  if (t < n) {
    unsigned signs = __ballot_sync(mask, in[t] < 0);
    if (t % 32 == 0) words[t / 32] = signs;
  }
  __syncthreads();
  if (t == 0) *count = __popc(words[0]) + __popc(words[1]);
}
