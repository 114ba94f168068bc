// Adds values to scattered totals with global atomics.
/* launch
int n = 8192;
int to[n] = random(0, 499);
float totals[500] = 0;
float all[1] = 0;
scatter<<<n / 256, 256>>>(totals, all, to);
expect totals[b] { int s = 0; for (int t = 0; t < n; t++) s += to[t] == b; return s; }
*/
__global__ void scatter(float *totals, float *all, const int *to) {
  int bin = to[blockIdx.x * blockDim.x + threadIdx.x];
  atomicAdd(&totals[bin], 1.0f);
  atomicAdd(all, (float)bin);
}
