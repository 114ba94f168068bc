// Sums the squares of a vector.
/* launch
int n = 50;
int in[n] = random();
int energy[1] = 0;
tail_energy<<<1, 64>>>(energy, in, n);
expect energy { int s = 0; for (int q = 0; q < n; q++) s += in[q] * in[q]; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void tail_energy(int *energy, const int *in, int n) {
  int id = threadIdx.x;
#if !FIXED
  if (id >= n) return;
#endif
  int sum = id < n ? in[id] * in[id] : 0;
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(0xffffffff, sum, d);
  if (id % 32 == 0) atomicAdd(energy, sum);
}
