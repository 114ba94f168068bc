// bf16 GEMM in inline PTX: cp.async into swizzled tiles, ldmatrix, then mma.sync. A warp has 16 x 64 of C.
/* launch
int m = 128, n = 128, depth = 128;
__nv_bfloat16 a[m][depth] = random();
__nv_bfloat16 b[depth][n] = random();
float c[m][n];
gemm<<<dim3(n / 64, m / 64), 128>>>(c, a, b, n, depth);
expect c[i][j] { double s = 0; for (int t = 0; t < depth; t++) s += a[i][t] * b[t][j]; return s; }
*/
#include <cuda_bf16.h>
typedef __nv_bfloat16 Tile[64][64];

__device__ unsigned place(Tile &tile, int row, int eighth) {
  return (unsigned)__cvta_generic_to_shared(&tile[row][(eighth ^ row % 8) * 8]);
}

__global__ void gemm(float *c, const __nv_bfloat16 *a, const __nv_bfloat16 *b, int n, int depth) {
  __shared__ __align__(128) Tile as, bs;
  int lane = threadIdx.x % 32, first_row = threadIdx.x / 32 * 16;
  float sums[8][4] = {};
  for (int k = 0; k < depth; k += 64) {
    for (int at = threadIdx.x; at < 64 * 8; at += 128) {
      int row = at / 8, eighth = at % 8;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place(as, row, eighth)),
                   "l"(&a[(blockIdx.y * 64 + row) * depth + k + eighth * 8]));
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place(bs, row, eighth)),
                   "l"(&b[(k + row) * n + blockIdx.x * 64 + eighth * 8]));
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    for (int step = 0; step < 4; step++) {
      unsigned fa[4], fb[2];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(fa[0]), "=r"(fa[1]), "=r"(fa[2]), "=r"(fa[3])
                   : "r"(place(as, first_row + lane % 16, 2 * step + lane / 16)));
      for (int tile = 0; tile < 8; tile++) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                     : "=r"(fb[0]), "=r"(fb[1])
                     : "r"(place(bs, 16 * step + lane % 16, tile)));
        float *s = sums[tile];
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3])
                     : "r"(fa[0]), "r"(fa[1]), "r"(fa[2]), "r"(fa[3]), "r"(fb[0]), "r"(fb[1]));
      }
    }
    __syncthreads();
  }
  float *mine = c + (blockIdx.y * 64 + first_row + lane / 4) * n + blockIdx.x * 64 + lane % 4 * 2;
  for (int tile = 0; tile < 8; tile++)
    for (int i = 0; i < 4; i++) mine[i / 2 * 8 * n + tile * 8 + i % 2] = sums[tile][i];
}
