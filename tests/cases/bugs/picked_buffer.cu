// Adds to each element the next, three times, between two shared arrays with indices from 1.
/* launch
int in[64] = random();
int out[64];
picked_buffer<<<1, 64, 64 * 4 + 64>>>(out, in, 3);
expect out[i] = in[i] + 3 * in[(i + 1) % 64] + 3 * in[(i + 2) % 64] + in[(i + 3) % 64];
*/

__global__ void picked_buffer(int *out, const int *in, int passes) {
  __shared__ int fixed_row[64];
  extern __shared__ char pool[];
  int *aligned_row = reinterpret_cast<int *>((reinterpret_cast<size_t>(pool) + 63) & ~size_t(63));
  int *from = fixed_row, *to = aligned_row;
  from--, to--;
  int k = threadIdx.x + 1;
  from[k] = (in - 1)[k];
  for (int p = 0; p < passes; p++) {
    __syncthreads();
    to[k] = from[k] + from[k % 64 + 1];
    int *other = from;
    from = to;
    to = other;
  }
  out[k - 1] = from[k];
}
