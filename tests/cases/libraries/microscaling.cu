// From a double, CUDA converts to FP4, FP6 and their scales in software; from a float, with an instruction.
/* launch
int n = 3 << 16;
int slips[n];
compare<<<n / 256, 256>>>(slips);
expect slips[i] = 0;
*/
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

// Every finite code must come back from a half as it went in, and 1 must be 1.
template <class Pair> __device__ bool slips_on(float2 x) {
  Pair pair(x);
  float2 back(pair), known(Pair(make_float2(1, -3)));
  return pair.__x != Pair(make_double2(x.x, x.y)).__x || Pair(back).__x != pair.__x || known.x != 1 ||
         known.y != -3;
}

__device__ bool slips_on_scale(float2 x, __nv_saturation_t saturation, cudaRoundMode rounding) {
  unsigned pair = __nv_cvt_float2_to_e8m0x2(x, saturation, rounding), low = pair & 0xff;
  unsigned short back = __nv_cvt_e8m0x2_to_bf162raw(pair).x;
  return pair != __nv_cvt_double2_to_e8m0x2(make_double2(x.x, x.y), saturation, rounding) ||
         back != (low == 0xff ? 0x7fff
                  : low       ? low << 7
                              : 0x40);
}

// Each bf16 value, which includes all the ties, and the floats on both sides of it.
__global__ void compare(int *slips) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, bits = (i / 3 << 16) + i % 3 - 1;
  float2 x = {__uint_as_float(bits), __uint_as_float(~bits)};
  slips[i] = slips_on<__nv_fp4x2_e2m1>(x) | slips_on<__nv_fp6x2_e2m3>(x) << 1 |
             slips_on<__nv_fp6x2_e3m2>(x) << 2 | slips_on_scale(x, __NV_SATFINITE, cudaRoundPosInf) << 3 |
             slips_on_scale(x, __NV_NOSAT, cudaRoundZero) << 4;
}
