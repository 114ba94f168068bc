// An exclusive scan that sweeps up a tree and down again.
/* launch
int in[8][512] = random(0, 9);
int out[8][512];
scan<<<8, 256>>>(out, in);
expect out[b][i] { int s = 0; for (int t = 0; t < i; t++) s += in[b][t]; return s; }
*/
__global__ void scan(int *out, const int *in) {
  __shared__ int s[512];
  int t = threadIdx.x, step = 1;
  s[2 * t] = in[blockIdx.x * 512 + 2 * t];
  s[2 * t + 1] = in[blockIdx.x * 512 + 2 * t + 1];
  for (int d = 256; d > 0; d /= 2, step *= 2) {
    __syncthreads();
    if (t < d) s[step * (2 * t + 2) - 1] += s[step * (2 * t + 1) - 1];
  }
  if (t == 0) s[511] = 0;
  for (int d = 1; d < 512; d *= 2) {
    step /= 2;
    __syncthreads();
    if (t >= d) continue;
    int a = step * (2 * t + 1) - 1, b = a + step, left = s[a];
    s[a] = s[b];
    s[b] += left;
  }
  __syncthreads();
  out[blockIdx.x * 512 + 2 * t] = s[2 * t];
  out[blockIdx.x * 512 + 2 * t + 1] = s[2 * t + 1];
}
