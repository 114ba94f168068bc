// A five-point stencil through a shared tile with a halo.
/* launch
int n = 96;
float in[n + 2][n + 2] = random();
float out[n][n];
smooth<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(out, in, n);
expect out[i][j] = in[i][j + 1] + in[i + 2][j + 1] + in[i + 1][j] + in[i + 1][j + 2];
*/
__global__ void smooth(float *out, const float *in, int n) {
  __shared__ float tile[18][18];
  int x = threadIdx.x, y = threadIdx.y, x0 = blockIdx.x * 16, y0 = blockIdx.y * 16;
  for (int at = y * 16 + x; at < 18 * 18; at += 256) tile[at / 18][at % 18] = in[(y0 + at / 18) * (n + 2) + x0 + at % 18];
  __syncthreads();
  out[(y0 + y) * n + x0 + x] = tile[y][x + 1] + tile[y + 2][x + 1] + tile[y + 1][x] + tile[y + 1][x + 2];
}
