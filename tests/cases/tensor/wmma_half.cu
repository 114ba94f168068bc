// Half-precision GEMM through padded shared tiles, with an epilogue on the accumulator's own elements.
/* launch
int m = 64, n = 96, depth = 128;
half a[m][depth] = random();
half b[depth][n] = random();
float c[m][n] = random();
gemm<<<dim3(n / 32, m / 32), 128>>>(c, a, b, n, depth);
expect c[i][j] { double s = 0; for (int t = 0; t < depth; t++) s += a[i][t] * b[t][j]; return 2 * s + c[i][j]; }
*/
#include <mma.h>
using namespace nvcuda::wmma;
__global__ void gemm(float *c, const half *a, const half *b, int n, int depth) {
  __shared__ __align__(32) half as[32][40], bs[32][40];
  int row = threadIdx.x / 64 * 16, column = threadIdx.x / 32 % 2 * 16;
  int line = threadIdx.x / 4, along = threadIdx.x % 4 * 8;
  fragment<matrix_a, 16, 16, 16, half, row_major> fa;
  fragment<matrix_b, 16, 16, 16, half, row_major> fb;
  fragment<accumulator, 16, 16, 16, float> sums, old;
  fill_fragment(sums, 0.0f);
  for (int k = 0; k < depth; k += 32) {
    *(int4 *)&as[line][along] = *(const int4 *)&a[(blockIdx.y * 32 + line) * depth + k + along];
    *(int4 *)&bs[line][along] = *(const int4 *)&b[(k + line) * n + blockIdx.x * 32 + along];
    __syncthreads();
    for (int step = 0; step < 32; step += 16) {
      load_matrix_sync(fa, &as[row][step], 40);
      load_matrix_sync(fb, &bs[step][column], 40);
      mma_sync(sums, fa, fb, sums);
    }
    __syncthreads();
  }
  float *tile = c + (blockIdx.y * 32 + row) * n + blockIdx.x * 32 + column;
  load_matrix_sync(old, tile, n, mem_row_major);
  for (int i = 0; i < sums.num_elements; i++) sums.x[i] = 2 * sums.x[i] + old.x[i];
  store_matrix_sync(tile, sums, n, mem_row_major);
}
