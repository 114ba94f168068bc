// Two warps trade values, and a third copies its own.
/* launch
int in[96] = random();
int out[96];
role_barrier<<<1, 96>>>(out, in);
expect out[i] = i < 32 ? 2 * in[i + 32] : i < 64 ? -in[i - 32] : in[i];
*/

__global__ void role_barrier(int *out, const int *in) {
  __shared__ int negated[32], doubled[32];
  int t = threadIdx.x, lane = t % 32;
  if (t < 32) {
    negated[lane] = -in[t];
    asm volatile("barrier.sync 1, 64;" ::: "memory");
    out[t] = doubled[lane];
  } else if (t < 64) {
    doubled[lane] = 2 * in[t];
    asm volatile("barrier.sync 1, 64;" ::: "memory");
    out[t] = negated[lane];
  } else {
    out[t] = in[t];
  }
}
