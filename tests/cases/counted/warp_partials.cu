// Sums rows with shuffles, and passes each warp's sum through shared memory.
/* launch
int rows = 32, cols = 1000;
float x[rows][cols] = random();
float y[rows];
sums<<<rows, 256>>>(y, x, cols);
expect y[r] { double s = 0; for (int c = 0; c < cols; c++) s += x[r][c]; return s; }
*/
__global__ void sums(float *y, const float *__restrict__ x, int cols) {
  __shared__ float partial[8];
  float sum = 0;
  for (int c = threadIdx.x; c < cols; c += 256) sum += x[blockIdx.x * cols + c];
  for (int gap = 16; gap; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x) return;
  for (int w = 1; w < 8; w++) sum += partial[w];
  y[blockIdx.x] = sum;
}
