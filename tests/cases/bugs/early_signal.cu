// One warp stages values and their scale, and another applies it.
/* launch
float in[33] = random();
float out[32];
early_signal<<<1, 64>>>(out, in);
expect out[i] = in[31 - i] * in[32];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void early_signal(float *out, const float *in) {
  __shared__ float values[32], scale;
  int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
    values[lane] = in[lane];
    if (!FIXED) asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (lane == 0) scale = in[32];
    __syncwarp();
    if (FIXED) asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[lane] = values[31 - lane] * scale;
  }
}
