// Multiplies up to 16 rows by a 16 x 8 matrix on tensor cores.
/* launch
int rows = 11;
half a[rows][16] = random();
half b[8][16] = random();
float c[rows][8];
short_tile_mma<<<1, 32>>>(c, a, b, rows);
expect c[i][j] { double s = 0; for (int q = 0; q < 16; q++) s += a[i][q] * b[j][q]; return s; }
*/

#include <cuda_fp16.h>

__global__ void short_tile_mma(float *c, const half *a, const half *b, int rows) {
  __shared__ __align__(16) half left[16][24], right[8][24];
  int lane = threadIdx.x;
  for (int k = lane; k < rows * 16; k += 32) left[k / 16][k % 16] = a[k];
  for (int k = lane; k < 8 * 16; k += 32) right[k / 16][k % 16] = b[k];
  __syncwarp();
  unsigned x[4], y[2];
  unsigned from_left = __cvta_generic_to_shared(&left[lane % 16][lane / 16 * 8]);
  unsigned from_right = __cvta_generic_to_shared(&right[lane % 8][lane / 8 % 2 * 8]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "r"(from_left) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];"
               : "=r"(y[0]), "=r"(y[1]) : "r"(from_right) : "memory");
  float d[4] = {};
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
  for (int k = 0; k < 4; k++) {
    int row = lane / 4 + k / 2 * 8;
    if (row < rows) c[row * 8 + lane % 4 * 2 + k % 2] = d[k];
  }
}
