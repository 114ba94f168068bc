// Divergent: each thread loops until its own point escapes.
/* launch
int n = 1024;
int steps[n][n];
mandelbrot<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(steps, n);
*/
__global__ void mandelbrot(int *steps, int n) {
  int col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y, step = 0;
  float cx = 3.0f * col / n - 2, cy = 3.0f * row / n - 1.5f, x = 0, y = 0;
  for (; step < 256 && x * x + y * y < 4; step++) {
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  steps[row * n + col] = step;
}
