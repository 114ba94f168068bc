// Looks values up in a shared table, at random.
/* launch
int n = 8192;
int x[n] = random(0, 1023);
int y[n];
look<<<n / 256, 256>>>(y, x);
expect y[i] = x[i] * x[i];
*/
__global__ void look(int *y, const int *x) {
  __shared__ int squares[1024];
  for (int i = threadIdx.x; i < 1024; i += 256) squares[i] = i * i;
  __syncthreads();
  int i = blockIdx.x * 256 + threadIdx.x;
  y[i] = squares[x[i]];
}
