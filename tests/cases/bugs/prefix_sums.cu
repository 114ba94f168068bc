// Gives the running sums of each row.
/* launch
int in[2][128] = random();
int out[2][128];
prefix_sums<<<2, 128>>>(out, in);
expect out[r][c] { int s = 0; for (int q = 0; q <= c; q++) s += in[r][q]; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void prefix_sums(int *out, const int *in) {
  __shared__ int sums[128];
  int t = threadIdx.x;
  sums[t] = in[blockIdx.x * 128 + t];
  __syncthreads();
  for (int d = 1; d < 128; d *= 2) {
    int before = t >= d ? sums[t - d] : 0;
#if FIXED
    __syncthreads();
#endif
    sums[t] += before;
    __syncthreads();
  }
  out[blockIdx.x * 128 + t] = sums[t];
}
