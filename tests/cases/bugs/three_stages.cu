// Sums a vector's rows, mirrored, through three stages that are filled with zeros past its end.
/* launch
int n = 300;
int in[n] = random();
int out[64];
three_stages<<<1, 64>>>(out, in, n);
expect out[c] { int s = 0; for (int q = 63 - c; q < n; q += 64) s += in[q]; return s; }
*/

__device__ void fetch(int *to, const int *in, int at, int n) {
  unsigned address = __cvta_generic_to_shared(to);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(address), "l"(in + at), "r"(at < n ? 4 : 0) : "memory");
  asm volatile("cp.async.commit_group;");
}

__global__ void three_stages(int *out, const int *in, int n) {
  __shared__ int stage[3][64];
  int t = threadIdx.x, sum = 0;
  for (int r = 0; r < 2; r++) fetch(&stage[r][t], in, r * 64 + t, n);
  for (int r = 0; r * 64 < n; r++) {
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    fetch(&stage[(r + 2) % 3][t], in, (r + 2) * 64 + t, n);
    sum += stage[r % 3][63 - t];
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
  out[t] = sum;
}
