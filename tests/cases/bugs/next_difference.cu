// Subtracts each element from the next.
/* launch
int n = 128;
int in[n + 1] = i * i;
int out[n];
next_difference<<<1, n>>>(out, in);
expect out[i] = in[i + 1] - in[i];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void next_difference(int *out, const int *in) {
  int id = threadIdx.x, mine = in[id];
  int next = __shfl_down_sync(0xffffffff, mine, 1);
#if FIXED
  if (id % 32 == 31) next = in[id + 1];
#endif
  out[id] = next - mine;
}
