// Gathers: each thread adds up a row of a sparse matrix.
/* launch
int n = 1 << 18;
int columns[16][n] = random(0, n);
float x[n] = random();
float y[n];
sparse_rows<<<n / 256, 256>>>(y, x, columns, n);
*/
__global__ void sparse_rows(float *y, const float *x, const int *columns, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float sum = 0;
  for (int t = 0; t < 16; t++) sum += x[columns[t * n + i]];
  y[i] = sum;
}
