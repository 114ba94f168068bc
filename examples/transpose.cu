// Transposes a matrix through a shared tile. It is right, but reads the tile by column, which is slow.
/* launch
int n = 2048;
float in[n][n] = random();
float out[n][n];
transpose<<<dim3(ceil_div(n, 32), ceil_div(n, 32)), dim3(32, 8)>>>(out, in, n);
expect out[i][j] = in[j][i];
*/
__global__ void transpose(float *out, const float *in, int n) {
  __shared__ float tile[32][32];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}
