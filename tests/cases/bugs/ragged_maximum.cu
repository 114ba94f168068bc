// Finds the largest element of each warp's part of a vector.
/* launch
int n = 53;
float in[n] = random();
float out[2];
ragged_maximum<<<1, 64>>>(out, in, n);
expect out[w] { double m = -2; for (int q = 32 * w; q < n && q < 32 * w + 32; q++) m = fmax(m, in[q]); return m; }
*/

__global__ void ragged_maximum(float *out, const float *in, int n) {
  int id = threadIdx.x;
  if (id >= n) return;
  float best = in[id];
  for (int d = 16; d > 0; d /= 2) {
    float other = __shfl_down_sync(0xffffffff, best, d);
    if (id + d < n) best = fmaxf(best, other);
  }
  if (id % 32 == 0) out[id / 32] = best;
}
