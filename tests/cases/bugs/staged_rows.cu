// Sums the mirrored rows of a matrix through two stages of cp.async.
/* launch
int rows = 4;
float in[rows][64] = random();
float out[64];
staged_rows<<<1, 64>>>(out, in, rows);
expect out[c] { double s = 0; for (int r = 0; r < rows; r++) s += in[r][63 - c]; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__device__ void fetch(float *to, const float *from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"((unsigned)__cvta_generic_to_shared(to)), "l"(from) : "memory");
}

__global__ void staged_rows(float *out, const float *in, int rows) {
  __shared__ float stage[2][64];
  int t = threadIdx.x;
  fetch(&stage[0][t], in + t);
  asm volatile("cp.async.commit_group;");
  float sum = 0;
  for (int r = 0; r < rows; r++) {
    if (r + 1 < rows) fetch(&stage[(r + 1) % 2][t], in + (r + 1) * 64 + t);
    if (FIXED || r + 1 < rows) asm volatile("cp.async.commit_group;");
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    sum += stage[r % 2][63 - t];
    __syncthreads();
  }
  out[t] = sum;
}
