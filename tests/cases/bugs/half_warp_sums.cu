// Sums each run of 16 elements.
/* launch
int in[4][16] = random();
int out[4];
half_warp_sums<<<1, 64>>>(out, in);
expect out[r] { int s = 0; for (int q = 0; q < 16; q++) s += in[r][q]; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void half_warp_sums(int *out, const int *in) {
  unsigned mask = FIXED ? 0xffffu << (threadIdx.x & 16) : 0xffffu;
  int sum = in[threadIdx.x];
  for (int d = 8; d > 0; d /= 2) sum += __shfl_xor_sync(mask, sum, d, 16);
  if (threadIdx.x % 16 == 0) out[threadIdx.x / 16] = sum;
}
