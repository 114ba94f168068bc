// Finds the last place of a key.
/* launch
int keys[128] = i % 40;
int place[1];
last_match<<<1, 128>>>(place, keys, 7);
expect place[0] = 127;
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void last_match(int *place, const int *keys, int key) {
  __shared__ int found;
  if (threadIdx.x == 0) found = -1;
  __syncthreads();
  if (keys[threadIdx.x] == key) {
#if FIXED
    atomicMax(&found, (int)threadIdx.x);
#else
    found = threadIdx.x;
#endif
  }
  __syncthreads();
  if (threadIdx.x == 0) *place = found;
}
