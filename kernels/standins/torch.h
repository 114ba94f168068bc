// What device code takes from PyTorch's headers.
#pragma once

#include "kernels/standins/c_library.h"
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define C10_HOST_DEVICE __host__ __device__
#define C10_DEVICE __device__
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
#define CUDA_KERNEL_ASSERT(condition) assert(condition)
#define CUDA_KERNEL_LOOP_TYPE(i, n, Index)                                                                   \
  for (int64_t i##_wide = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i##_wide < (n);                    \
       i##_wide += (int64_t)blockDim.x * gridDim.x)                                                          \
    if (Index i = (Index)i##_wide; true)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)

namespace c10 {

// Arithmetic goes through float.
template <class Native> struct alignas(2) Narrow {
  unsigned short x;

  Narrow() = default;
  __device__ Narrow(float value) : Narrow(Native(value)) {}
  __device__ Narrow(const Native &value) : x(reinterpret_cast<const unsigned short &>(value)) {}
  __device__ operator float() const { return float(reinterpret_cast<const Native &>(x)); }
  __device__ explicit operator Native() const { return reinterpret_cast<const Native &>(x); }
  __device__ Narrow &operator+=(float other) { return *this = float(*this) + other; }
  __device__ Narrow &operator-=(float other) { return *this = float(*this) - other; }
  __device__ Narrow &operator*=(float other) { return *this = float(*this) * other; }
  __device__ Narrow &operator/=(float other) { return *this = float(*this) / other; }
};

using Half = Narrow<__half>;
using BFloat16 = Narrow<__nv_bfloat16>;

} // namespace c10

namespace at {

using c10::BFloat16;
using c10::Half;

template <class T> struct Accumulator { using type = T; };
template <class Native> struct Accumulator<c10::Narrow<Native>> { using type = float; };
template <class T> using opmath_type = typename Accumulator<T>::type;
template <class T, bool ON_GPU> using acc_type = decltype(T(1) / 2 * opmath_type<T>() + int64_t());

template <class T> struct DefaultPtrTraits { using PtrType = T *; };
template <class T> struct RestrictPtrTraits { using PtrType = T *__restrict__; };

template <class T, size_t RANK, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct TensorAccessor {
  typename Traits<T>::PtrType data_;
  const Index *sizes_, *strides_;

  __device__ Index size(Index axis) const { return sizes_[axis]; }
  __device__ Index stride(Index axis) const { return strides_[axis]; }
  __device__ T *data() const { return data_; }
  __device__ decltype(auto) operator[](Index at) const {
    if constexpr (RANK == 1)
      return (data_[at * *strides_]);
    else
      return TensorAccessor<T, RANK - 1, Traits, Index>{data_ + at * *strides_, sizes_ + 1, strides_ + 1};
  }
};

// Its members are public, so that a launch script can write {x, {rows, cols}, {cols, 1}}.
template <class T, size_t RANK, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct GenericPackedTensorAccessor {
  typename Traits<T>::PtrType data_;
  Index sizes_[RANK], strides_[RANK];

  __device__ Index size(Index axis) const { return sizes_[axis]; }
  __device__ Index stride(Index axis) const { return strides_[axis]; }
  __device__ T *data() const { return data_; }
  __device__ decltype(auto) operator[](Index at) const {
    return TensorAccessor<T, RANK, Traits, Index>{data_, sizes_, strides_}[at];
  }
};

template <class T, size_t RANK, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, RANK, Traits, int32_t>;
template <class T, size_t RANK, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, RANK, Traits, int64_t>;

} // namespace at

namespace torch {
using namespace at;
}

template <class T, class Value> __device__ T gpuAtomicAdd(T *to, Value value) {
  return atomicAdd(to, T(value));
}
