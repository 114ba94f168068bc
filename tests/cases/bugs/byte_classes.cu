// Counts bytes by their high four bits.
/* launch
int n = 128;
signed char text[n] = random(-128, 128);
extern unsigned classes[16] = 0;
byte_classes<<<2, n / 2>>>(text);
expect classes[c] { int s = 0; for (int q = 0; q < n; q++) s += ((int)text[q] & 255) >> 4 == c; return s; }
*/
#ifndef FIXED
#define FIXED 0
#endif

__device__ unsigned calls[16];
__device__ unsigned classes[16];

__global__ void byte_classes(const signed char *text) {
#if FIXED
  unsigned char c = text[blockIdx.x * blockDim.x + threadIdx.x];
#else
  signed char c = text[blockIdx.x * blockDim.x + threadIdx.x];
#endif
  atomicAdd(&classes[c >> 4], 1u);
  if (threadIdx.x == 0) calls[blockIdx.x]++;
}
