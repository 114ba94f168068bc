// Each type and shape of wmma, straight from global memory. A is stored transposed.
/* launch
int n = 64;
half h[n][n] = random();
__nv_bfloat16 bf[n][n] = random();
float f[n][n] = random(-8, 8);
double d[n][n] = random();
signed char s[n][n] = random(-128, 128);
float from_half[n][n], from_bf16[n][n], from_tf32[n][n];
double from_double[n][n];
int from_int8[n][n];
gram<32, 8, 16, half, half, float><<<dim3(n / 8, n / 32), 32>>>(from_half, h, n);
gram<8, 32, 16, __nv_bfloat16, __nv_bfloat16, float><<<dim3(n / 32, n / 8), 32>>>(from_bf16, bf, n);
gram<16, 16, 8, precision::tf32, float, float><<<dim3(n / 16, n / 16), 32>>>(from_tf32, f, n);
gram<8, 8, 4, double, double, double><<<dim3(n / 8, n / 8), 32>>>(from_double, d, n);
gram<16, 16, 16, signed char, signed char, int><<<dim3(n / 16, n / 16), 32>>>(from_int8, s, n);
expect from_half[i][j] { double x = 0; for (int t = 0; t < n; t++) x += h[t][i] * h[j][t]; return x; }
expect from_bf16[i][j] { double x = 0; for (int t = 0; t < n; t++) x += bf[t][i] * bf[j][t]; return x; }
expect within(1e-2, 1) from_tf32[i][j] { double x = 0; for (int t = 0; t < n; t++) x += f[t][i] * f[j][t]; return x; }
expect from_double[i][j] { double x = 0; for (int t = 0; t < n; t++) x += d[t][i] * d[j][t]; return x; }
expect from_int8[i][j] { int x = 0; for (int t = 0; t < n; t++) x += s[t][i] * s[j][t]; return x; }
*/
#include <cuda_bf16.h>
#include <mma.h>
using namespace nvcuda::wmma;
template <int M, int N, int K, class Factor, class Stored, class Sum>
__global__ void gram(Sum *c, const Stored *x, int n) {
  fragment<matrix_a, M, N, K, Factor, col_major> a;
  fragment<matrix_b, M, N, K, Factor, col_major> b;
  fragment<accumulator, M, N, K, Sum> sums;
  fill_fragment(sums, 0);
  for (int k = 0; k < n; k += K) {
    load_matrix_sync(a, x + k * n + blockIdx.y * M, n);
    load_matrix_sync(b, x + blockIdx.x * N * n + k, n);
    mma_sync(sums, a, b, sums);
  }
  store_matrix_sync(c + blockIdx.y * M * n + blockIdx.x * N, sums, n, mem_row_major);
}
