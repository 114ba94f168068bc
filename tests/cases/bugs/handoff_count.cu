// One warp loads, one squares, and the third only joins them to store.
/* launch
float in[32] = random();
float out[96];
handoff_count<<<1, 96>>>(out, in);
expect out[i] = in[31 - i % 32] * in[31 - i % 32];
*/
#ifndef FIXED
#define FIXED 0
#endif

constexpr int PARTIES = FIXED ? 64 : 96;

__global__ void handoff_count(float *out, const float *in) {
  __shared__ float loaded[32], squared[32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (warp == 0) {
    loaded[lane] = in[lane];
    asm volatile("bar.arrive 1, %0;" ::"n"(PARTIES) : "memory");
  } else if (warp == 1) {
    asm volatile("bar.sync 1, %0;" ::"n"(PARTIES) : "memory");
    squared[lane] = loaded[31 - lane] * loaded[31 - lane];
  }
  __syncthreads();
  out[threadIdx.x] = squared[lane];
}
