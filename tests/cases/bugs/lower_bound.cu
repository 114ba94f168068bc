// Finds the first place whose key is not below each query.
/* launch
int keys[16] = 10 * i;
int queries[32] = 5 * i;
int place[32];
lower_bound<<<1, 32>>>(place, keys, queries, 16);
expect place[i] = (i + 1) / 2;
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void lower_bound(int *place, const int *keys, const int *queries, int n) {
  int query = queries[threadIdx.x], lo = 0, hi = n;
  while (lo < hi) {
    int middle = (lo + hi) / 2;
    if (keys[middle] < query) lo = middle + FIXED;
    else hi = middle;
  }
  place[threadIdx.x] = lo;
}
