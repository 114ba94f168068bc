// Mirrors the g-th run of eight elements g + 1 times.
/* launch
int in[4][8] = random();
int out[4][8];
octet_mirror<<<1, 32>>>(out, in);
expect out[g][e] = in[g][g % 2 ? e : 7 - e];
*/

__global__ void octet_mirror(int *out, const int *in) {
  __shared__ int exchange[32];
  int lane = threadIdx.x, group = lane / 8, value = in[lane];
  unsigned mask = 0xffu << 8 * group;
  for (int pass = 0; pass <= group; pass++) {
    exchange[lane] = value;
    __syncwarp(mask);
    value = exchange[lane ^ 7];
    __syncwarp(mask);
  }
  out[lane] = value;
}
