// Transposes bytes through a tile.
/* launch
int n = 256;
unsigned char in[n][n] = random(0, 255);
unsigned char out[n][n];
flip<<<dim3(n / 64, n / 64), dim3(64, 4)>>>(out, in, n);
expect out[i][j] = in[j][i];
*/
__global__ void flip(unsigned char *out, const unsigned char *in, int n) {
  __shared__ unsigned char tile[64][64];
  int x = threadIdx.x;
  for (int y = threadIdx.y; y < 64; y += 4) tile[y][x] = in[(blockIdx.y * 64 + y) * n + blockIdx.x * 64 + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 64; y += 4) out[(blockIdx.x * 64 + y) * n + blockIdx.y * 64 + x] = tile[x][y];
}
