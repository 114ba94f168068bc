// Finds the largest element with a compare-and-swap loop.
/* launch
int n = 100;
float in[n] = random(-9, -1);
float best[1] = -INFINITY;
float_maximum<<<2, 64>>>(best, in, n);
expect best { double m = -100; for (int q = 0; q < n; q++) m = fmax(m, in[q]); return m; }
*/

__global__ void float_maximum(float *best, const float *in, int n) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  float value = id < n ? in[id] : -INFINITY;
  int *word = reinterpret_cast<int *>(best);
  int seen = *(volatile int *)word;
  while (value > __int_as_float(seen)) {
    int was = atomicCAS(word, seen, __float_as_int(value));
    if (was == seen) break;
    seen = was;
  }
}
