// Multiplies each element by the one 32 places before it.
/* launch
float in[64] = random();
float out[64];
pair_products<<<1, 64>>>(out, in);
expect out[i] = i < 32 ? in[i] : in[i] * in[i - 32];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void pair_products(float *out, const float *in) {
  __shared__ float tile[64];
  int t = threadIdx.x;
  unsigned to = __cvta_generic_to_shared(&tile[t]);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(in + t) : "memory");
  if (!FIXED) __syncthreads();
  asm volatile("cp.async.wait_all;" ::: "memory");
  if (FIXED) __syncthreads();
  out[t] = t < 32 ? tile[t] : tile[t] * tile[t - 32];
}
