// Butterflies on complex numbers in shared memory.
/* launch
float2 x[8][256] = random();
float2 y[8][256];
butterfly<<<8, 128>>>(y, x);
verify for (b < 8) { assert(fabs(y[b][0].x) < 300); }
*/
__global__ void butterfly(float2 *y, const float2 *x) {
  __shared__ float2 s[256];
  int t = threadIdx.x;
  for (int i = t; i < 256; i += 128) s[__brev(i) >> 24] = x[blockIdx.x * 256 + i];
  for (int half = 1; half < 256; half *= 2) {
    __syncthreads();
    int at = t / half * 2 * half + t % half;
    float2 a = s[at], b = s[at + half];
    s[at] = make_float2(a.x + b.x, a.y + b.y);
    s[at + half] = make_float2(a.x - b.x, a.y - b.y);
  }
  __syncthreads();
  for (int i = t; i < 256; i += 128) y[blockIdx.x * 256 + i] = s[i];
}
