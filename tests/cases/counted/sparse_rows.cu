// A sparse product with rows of uneven length, one for each thread.
/* launch
int rows = 1024;
int start[rows + 1] = i * 6 + i * i % 5;
int column[6 * rows + 8] = random(0, rows - 1);
float x[rows] = random();
float y[rows];
multiply<<<rows / 128, 128>>>(y, start, column, x);
expect y[r] { double s = 0; for (int t = start[r]; t < start[r + 1]; t++) s += x[column[t]]; return s; }
*/
__global__ void multiply(float *y, const int *start, const int *column, const float *x) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll 1
  for (int t = start[row]; t < start[row + 1]; t++) sum += x[column[t]];
  y[row] = sum;
}
