// Tensor cores, from padded tiles by rows, with the result through shared memory.
/* launch
half a[16][32] = random();
half b[32][16] = random();
float c[16][16];
product<<<1, 32>>>(c, a, b);
expect c[i][j] { double s = 0; for (int t = 0; t < 32; t++) s += a[i][t] * b[t][j]; return s; }
*/
#include <mma.h>
using namespace nvcuda::wmma;
__global__ void product(float *c, const half *a, const half *b) {
  __shared__ __align__(32) half as[16][40], bs[32][24];
  __shared__ __align__(32) float cs[16][16];
  for (int at = threadIdx.x; at < 512; at += 32) as[at / 32][at % 32] = a[at], bs[at / 16][at % 16] = b[at];
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, half, row_major> fa;
  fragment<matrix_b, 16, 16, 16, half, row_major> fb;
  fragment<accumulator, 16, 16, 16, float> fc;
  fill_fragment(fc, 0.0f);
  for (int k = 0; k < 32; k += 16) {
    load_matrix_sync(fa, &as[0][k], 40);
    load_matrix_sync(fb, &bs[k][0], 24);
    mma_sync(fc, fa, fb, fc);
  }
  store_matrix_sync(&cs[0][0], fc, 16, mem_row_major);
  __syncwarp();
  for (int at = threadIdx.x; at < 256; at += 32) c[at] = cs[at / 16][at % 16];
}
