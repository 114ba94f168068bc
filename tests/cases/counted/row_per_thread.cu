// A matrix-vector product in which each thread walks a row.
/* launch
int rows = 256, cols = 100;
float a[rows][cols] = random();
float x[cols] = random();
float y[rows];
gemv<<<rows / 64, 64>>>(y, a, x, cols);
expect y[r] { double s = 0; for (int c = 0; c < cols; c++) s += a[r][c] * x[c]; return s; }
*/
__global__ void gemv(float *y, const float *a, const float *x, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int c = 0; c < cols; c++) sum += a[row * cols + c] * x[c];
  y[row] = sum;
}
