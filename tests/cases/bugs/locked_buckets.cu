// Keeps a count and a sum for each bucket.
/* launch
int n = 128;
int in[n] = random();
int stats[8][2] = 0;
int locks[8] = 0;
locked_buckets<<<2, n / 2>>>(stats, locks, in);
expect stats[b][f] { int s = 0; for (int q = 0; q < n; q++) if ((int)in[q] % 8 == b) s += f ? in[q] : 1; return s; }
*/

__global__ void locked_buckets(int *stats, int *locks, const int *in) {
  int value = in[blockIdx.x * blockDim.x + threadIdx.x], bucket = value % 8;
  while (atomicCAS(&locks[bucket], 0, 1) != 0) {}
  __threadfence();
  stats[2 * bucket] += 1;
  stats[2 * bucket + 1] += value;
  __threadfence();
  atomicExch(&locks[bucket], 0);
}
