// Transposes doubles through an unpadded tile.
/* launch
int n = 128;
double in[n][n] = random();
double out[n][n];
flip<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(out, in, n);
expect out[i][j] = in[j][i];
*/
__global__ void flip(double *out, const double *in, int n) {
  __shared__ double tile[16][16];
  int x = threadIdx.x, y = threadIdx.y;
  tile[x][y] = in[(blockIdx.y * 16 + y) * n + blockIdx.x * 16 + x];
  __syncthreads();
  out[(blockIdx.x * 16 + y) * n + blockIdx.y * 16 + x] = tile[y][x];
}
