// Gives the entropy of a distribution, in two kernels.
/* launch
float p[32] = i % 2 ? 1.0f / 16 : 0;
float terms[32];
float entropy[1];
entropy_terms<<<1, 32>>>(terms, p);
add_terms<<<1, 32>>>(entropy, terms);
expect entropy[0] = 4;
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void entropy_terms(float *terms, const float *p) {
  float share = p[threadIdx.x];
  float bits = -log2f(FIXED ? fmaxf(share, 1e-30f) : share);
  float term = share * bits;
  terms[threadIdx.x] = term;
}

__global__ void add_terms(float *entropy, const float *terms) {
  float sum = terms[threadIdx.x];
  for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(0xffffffff, sum, d);
  if (threadIdx.x == 0) *entropy = sum;
}
