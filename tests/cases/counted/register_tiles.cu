// A matrix product in which each thread makes 4 x 4 results.
/* launch
int n = 128;
float a[n][n] = random();
float b[n][n] = random();
float c[n][n];
product<<<dim3(n / 64, n / 64), 256>>>(c, a, b, n);
expect c[i][j] { double s = 0; for (int t = 0; t < n; t++) s += a[i][t] * b[t][j]; return s; }
*/
__global__ void product(float *c, const float *a, const float *b, int n) {
  __shared__ float as[64][8], bs[8][64];
  int t = threadIdx.x, row = t / 16 * 4, col = t % 16 * 4;
  float sum[4][4] = {};
  for (int k0 = 0; k0 < n; k0 += 8) {
    for (int at = t; at < 512; at += 256) {
      as[at / 8][at % 8] = a[(blockIdx.y * 64 + at / 8) * n + k0 + at % 8];
      bs[at / 64][at % 64] = b[(k0 + at / 64) * n + blockIdx.x * 64 + at % 64];
    }
    __syncthreads();
    for (int k = 0; k < 8; k++)
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sum[i][j] += as[row + i][k] * bs[k][col + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) c[(blockIdx.y * 64 + row + i) * n + blockIdx.x * 64 + col + j] = sum[i][j];
}
