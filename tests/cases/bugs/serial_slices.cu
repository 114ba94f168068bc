// Adds each block's slice to one output, a block at a time.
/* launch
int blocks = 4;
int in[blocks][64] = random();
int out[64];
int turn[1] = 0;
serial_slices<<<blocks, 64>>>(out, turn, in);
expect out[c] { int s = 0; for (int b = 0; b < blocks; b++) s += in[b][c]; return s; }
*/

__global__ void serial_slices(int *out, int *turn, const int *in) {
  int t = threadIdx.x, seen = -1;
  while (t == 0 && seen != blockIdx.x)
    asm volatile("ld.acquire.gpu.global.b32 %0, [%1];" : "=r"(seen) : "l"(turn) : "memory");
  __syncthreads();
  out[t] = (blockIdx.x > 0 ? out[t] : 0) + in[blockIdx.x * 64 + t];
  __syncthreads();
  if (t == 0) asm volatile("st.release.gpu.global.b32 [%0], %1;" ::"l"(turn), "r"(blockIdx.x + 1) : "memory");
}
