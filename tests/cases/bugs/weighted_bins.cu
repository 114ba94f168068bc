// Divides each total by its count, in reverse order.
/* launch
int n = 33;
int counts[n] = random(1, 9);
double totals[n] = random();
double mean[n];
weighted_bins<<<1, n, (n + 1) * 12>>>(mean, totals, counts, n);
expect mean[i] = totals[n - 1 - i] / counts[n - 1 - i];
*/
#ifndef FIXED
#define FIXED 0
#endif

__global__ void weighted_bins(double *mean, const double *totals, const int *counts, int n) {
  extern __shared__ __align__(8) int pool[];
  int *count = pool;
  double *total = reinterpret_cast<double *>(pool + (FIXED ? (n + 1) / 2 * 2 : n));
  int t = threadIdx.x;
  count[t] = counts[t];
  total[t] = totals[t];
  __syncthreads();
  mean[t] = total[n - 1 - t] / count[n - 1 - t];
}
