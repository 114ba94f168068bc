// Puts each value of [0, 1] in one of several buckets.
/* launch
float in[33] = i / 32.0f;
int bucket[33];
bucket_of<<<1, 33>>>(bucket, in, 8);
expect bucket[i] = i < 32 ? i / 4 : 7;
*/
#ifndef FIXED
#define FIXED 0
#endif

#include <cassert>

__global__ void bucket_of(int *bucket, const float *in, int buckets) {
  int b = in[threadIdx.x] * buckets;
  if (FIXED) b = min(b, buckets - 1);
  assert(b >= 0 && b < buckets);
  bucket[threadIdx.x] = b;
}
