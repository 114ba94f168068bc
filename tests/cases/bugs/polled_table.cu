// The second warp builds a table that the first waits for.
/* launch
int in[32] = random();
int out[32];
polled_table<<<1, 64>>>(out, in);
expect out[i] = 3 * in[31 - i];
*/

__global__ void polled_table(int *out, const int *in) {
  __shared__ int table[32];
  __shared__ volatile int ready;
  int lane = threadIdx.x % 32;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x >= 32) {
    table[lane] = 3 * in[lane];
    __threadfence_block();
    __syncwarp();
    if (lane == 0) ready = 1;
  } else {
    while (!ready) {}
    __threadfence_block();
    out[lane] = table[31 - lane];
  }
}
