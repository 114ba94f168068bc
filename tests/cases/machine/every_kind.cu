// Has an instruction of each kind that its target offers. It is only compiled.
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda::wmma;

__constant__ float table[64];

template <class T> __device__ void move(T *global, int *indices) {
  __shared__ T shared[64];
  T local[16];
  for (int i = 0; i < 16; i++) local[indices[i]] = global[i];
  shared[indices[16]] = local[indices[17]];
  __syncthreads();
  global[indices[18]] = shared[indices[19]];
  T *volatile anywhere = indices[20] ? global : shared;
  anywhere[1] = anywhere[2];
}

__global__ void moves(char *a, short *b, int *c, int2 *d, int4 *e) {
  move(a, c), move(b, c), move(c, c), move(d, c), move(e, c);
}

__global__ void arithmetic(float *x, double *y, half2 *z, int *n, long long *m, cudaTextureObject_t texture) {
  __shared__ int total;
  int i = threadIdx.x;
  x[i] = fminf(x[i] * x[1] + x[2], x[3] * x[4]) / x[5] + __expf(x[6]) + table[i] + tex1Dfetch<float>(texture, i);
  x[i + 1] = x[7] > x[8] ? floorf(x[9]) : (float)n[1] + (float)y[9] + __shfl_xor_sync(~0u, x[10], 1);
  y[i] = y[1] > y[7] ? y[1] * y[2] + y[3] : (y[4] + y[5]) * y[6] * x[11];
  z[i] = __hfma2(z[1], z[2], __hadd2(z[3], __hmul2_rn(z[4], __floats2half2_rn(x[12], x[13]))));
  n[i] = n[2] / n[3] + __popc(n[4]) + __clz(n[5]) + min(n[6], n[7]) + (int)x[14] + __ballot_sync(~0u, n[8]);
  n[i + 1] = __dp4a(n[9], n[10], (int)__byte_perm(n[11], n[12], n[13])) + abs(n[14]) + __match_any_sync(~0u, n[15]);
  m[i] = m[1] % m[2] + atomicAdd(n, 1) + atomicAdd(&total, n[16]) + atomicCAS(n + 1, 1, 2);
  atomicAdd(x + n[17], 1), atomicMax(n + n[18], i), __threadfence();
}

template <class Input, class Sum, int SIDE, int DEPTH> __device__ void multiply(Sum *c, const Input *a) {
  fragment<matrix_a, SIDE, SIDE, DEPTH, Input, row_major> left;
  fragment<matrix_b, SIDE, SIDE, DEPTH, Input, col_major> right;
  fragment<accumulator, SIDE, SIDE, DEPTH, Sum> sums;
  load_matrix_sync(left, a, 32), load_matrix_sync(right, a, 64), load_matrix_sync(sums, c, 32, mem_row_major);
  mma_sync(sums, left, right, sums);
  store_matrix_sync(c, sums, 32, mem_row_major);
}

__global__ void tensors(float *c, int *n, double *d, const void *map, unsigned long long descriptor) {
  extern __shared__ __align__(128) half tile[];
  [[maybe_unused]] unsigned at = __cvta_generic_to_shared(tile), r = n[0];
  multiply<half, float, 16, 16>(c, tile);
  multiply<signed char, int, 16, 16>(n, (signed char *)c);
#if __CUDA_ARCH__ >= 800
  multiply<double, double, 8, 4>(d, d);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;\ncp.async.wait_all;" ::"r"(at), "l"(c));
  n[1] = __reduce_add_sync(~0u, r);
#endif
#if __CUDA_ARCH__ >= 890
  asm volatile("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(r));
#endif
#if __CUDA_ARCH__ >= 900
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(at), "r"(r));
  asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0}], [%0];" ::"r"(at), "l"(map));
  asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%1, {0}], [%0];" ::"r"(at), "l"(map));
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], 64;" ::"r"(at), "l"(c));
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(at));
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
               : "+f"(c[4]), "+f"(c[5]), "+f"(c[6]), "+f"(c[7]) : "l"(descriptor));
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3 {%0,%1,%2,%3}, %4, %4, 1, 1, 1;"
               : "+f"(c[4]), "+f"(c[5]), "+f"(c[6]), "+f"(c[7]) : "l"(descriptor));
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%0,%1,%2,%3}, %4, %4, 1;"
               : "+r"(n[4]), "+r"(n[5]), "+r"(n[6]), "+r"(n[7]) : "l"(descriptor));
#endif
#ifdef __CUDA_ARCH_FEAT_SM100_ALL
  asm volatile("tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %1, %0, 1;" ::"r"(r), "l"(descriptor));
  asm volatile("tcgen05.mma.cta_group::1.kind::i8 [%0], %1, %1, %0, 1;" ::"r"(r), "l"(descriptor));
  asm volatile("tcgen05.mma.cta_group::1.kind::f8f6f4 [%0], %1, %1, %0, 1;" ::"r"(r), "l"(descriptor));
  asm volatile("tcgen05.mma.cta_group::1.kind::mxf4.block_scale [%0], %1, %1, %0, [%0], [%0], 1;" ::"r"(r), "l"(descriptor));
#endif
#ifdef __CUDA_ARCH_FEAT_SM120_ALL
  asm volatile("mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0 {%0,%1,%2,%3}, "
               "{%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3}, %4, {0, 0}, %4, {0, 0};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(r));
#endif
}
