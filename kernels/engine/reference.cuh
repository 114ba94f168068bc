// What a launch script's contents and expects are compiled against.
//
// Each element type T has a generated Element struct: Wide, which is T with doubles for its floating-point
// members; its size in `bytes`; its number of `lanes`; and each(wide, visit), which calls
// visit(member, format, byte offset, lane) for every number in it.
#pragma once

#include "kernels/engine/arguments.h"
#include "kernels/standins/c_limits.h"
#include "kernels/standins/implicit.h"

namespace cuda_mcp {

template <class T> constexpr bool is_real = false;
template <> constexpr bool is_real<float> = true;
template <> constexpr bool is_real<double> = true;

template <class T> __device__ constexpr auto converts_to_number(T *value) -> decltype(double(*value), true) {
  return true;
}
__device__ constexpr bool converts_to_number(...) { return false; }

template <class T> using Same = T;

// A thread's share of `count` points, for a range-based for.
template <class Index> struct Points {
  Bits count, at = (Bits)blockIdx.x * blockDim.x + threadIdx.x;
  __device__ Points begin() const { return *this; }
  __device__ int end() const { return 0; }
  __device__ bool operator!=(int) const { return at < count; }
  __device__ void operator++() { at += (Bits)gridDim.x * blockDim.x; }
  __device__ Index operator*() const { return at; }
};

template <class T> __device__ __forceinline__ Bits widened(T value) {
  if constexpr (is_real<T>)
    return bits_of(value);
  else
    return (Bits)value;
}

template <class Element> __device__ __forceinline__ auto load(Address at) {
  typename Element::Wide wide;
  Element::each(wide, [&](auto &member, Format format, unsigned offset, unsigned) {
    const unsigned char *from = (const unsigned char *)at + offset;
    Bits bits = Element::is_aligned ? load_aligned_bits(from, format) : load_bits(from, format);
    if constexpr (is_real<decltype(+member)>)
      member = float_decode(format, bits);
    else
      member = bits;
  });
  return wide;
}

template <class Element> __device__ __forceinline__ void store(Address at, typename Element::Wide wide) {
  Element::each(wide, [&](auto &member, Format format, unsigned offset, unsigned) {
    Bits bits = format_is_float(format) ? float_encode(format, member) : widened(member);
    unsigned char *to = (unsigned char *)at + offset;
    if (Element::is_aligned && format_bytes(format) == 4)
      *(unsigned *)to = bits;
    else
      store_bits(to, format, bits);
  });
}

// Indexing. A script that indexes out of range stops, so that the kernel is not blamed for it.

struct Origin {
  Address data, fault;
  int buffer;
};

static __device__ __noinline__ void note_bad_index(Address fault, int buffer, int dimension,
                                                   long long index) {
  IndexFault *first = (IndexFault *)fault;
  if (atomicExch(&first->happened, 1)) return;
  first->buffer = buffer;
  first->dimension = dimension;
  first->index = index;
}

// Elements are values when read from a buffer's first contents, and references into scratch when ASSIGNED.
template <class Element, bool ASSIGNED, int DIMENSION, long long EXTENT, long long... INNER> struct View {
  Origin origin;
  long long first = 0;

  template <class Index> __device__ __forceinline__ long long position(Index index) const {
    static_assert(!is_real<Index>, "an index must be an integer; floating-point elements are doubles here");
    if ((Bits)(long long)index >= (Bits)EXTENT) {
      note_bad_index(origin.fault, origin.buffer, DIMENSION, index);
      asm volatile("exit;");
    }
    return first * EXTENT + index;
  }

  template <class Index> __device__ __forceinline__ decltype(auto) operator[](Index index) const {
    if constexpr (sizeof...(INNER) > 0)
      return View<Element, ASSIGNED, DIMENSION + 1, INNER...>{origin, position(index)};
    else if constexpr (ASSIGNED)
      return (((typename Element::Wide *)origin.data)[position(index)]);
    else
      return load<Element>(origin.data + position(index) * Element::bytes);
  }

  __device__ decltype(auto) operator*() const { return (*this)[0]; }
};

// Random contents: a function of the seed, the buffer's name and the element's position alone. Only exactly
// rounded operations are used, so that every device gives the same bits.

__device__ __forceinline__ Bits scramble(Bits x) { // SplitMix64's output function.
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
  x = (x ^ x >> 27) * 0x94d049bb133111ebull;
  return x ^ x >> 31;
}

__device__ inline double exact_log(double x) {
  int exponent = (int)(bits_of(x * 0x1.6a09e667f3bcdp0) >> 52) - 1023;
  x *= power_of_two(-exponent);
  double z = __dadd_rn(x, -1) / __dadd_rn(x, 1), sum = 0;
  for (int odd = 21; odd > 0; odd -= 2) sum = fma(sum, __dmul_rn(z, z), 2.0 / odd);
  return fma((double)exponent, 0x1.62e42fefa39efp-1, __dmul_rn(sum, z));
}

struct Random {
  Bits state;
  Format format;

  __device__ Random(Bits seed, Bits name, Bits element)
      : state(scramble(scramble(seed ^ name) + element * 0x9e3779b97f4a7c15ull)), format(FORMAT_F64) {}
  __device__ Bits next() { return scramble(state += 0x9e3779b97f4a7c15ull); }
  __device__ double unit() { return (double)(next() >> 11) * 0x1p-53; }

  // Rounding to the buffer's format may land on `high`, which is excluded.
  __device__ double real(double low, double high) {
    double value = low;
    for (int tries = 0; tries < 16; tries++) {
      value = fma(unit(), high - low, low);
      if (format_is_float(format)) value = float_round(format, value);
      if (value >= low && value < high) break;
    }
    return value;
  }

  __device__ long long integer(long long low, long long high) {
    return low + __umul64hi(next(), (Bits)high - (Bits)low);
  }

  __device__ double normal(double mean, double deviation) { // Marsaglia's polar method.
    double x, y, square;
    do {
      x = fma(unit(), 2.0, -1.0), y = fma(unit(), 2.0, -1.0);
      square = fma(x, x, __dmul_rn(y, y));
    } while (square >= 1 || square == 0);
    return fma(__dmul_rn(x, sqrt(-2 * exact_log(square) / square)), deviation, mean);
  }
};

// The script's `random`, for a number that is REAL or an integer.
template <bool REAL> struct Uniform {
  Random &source;

  template <class Low, class High> __device__ auto operator()(Low low, High high) const {
    if constexpr (REAL || is_real<Low> || is_real<High>)
      return source.real(low, high);
    else
      return source.integer(low, high);
  }

  __device__ auto operator()() const {
    return (*this)(REAL ? -1 : 0, REAL || source.format == FORMAT_BOOL ? 2 - REAL : 100);
  }
};

// A setup's `random`, which does not know where its number will go.
struct Drawn : Uniform<false> {
  using Uniform<false>::operator();
  __device__ double operator()() const { return source.real(-1, 1); }
};

struct Normal {
  Random &source;
  __device__ double operator()(double mean = 0, double deviation = 1) const {
    return source.normal(mean, deviation);
  }
};

// An expression that gives a number is evaluated for each lane; one that gives a struct, once.
template <class Element, class Contents>
__device__ __forceinline__ void fill(Address at, Random source, Contents contents) {
  typename Element::Wide wide;
  using Result = decltype(contents(Uniform<true>{source}, Normal{source}));
  if constexpr (converts_to_number((Result *)nullptr) || Element::is_number)
    Element::each(wide, [&](auto &member, Format format, unsigned, unsigned) {
      source.format = format;
      member = contents(Uniform<is_real<decltype(+member)>>{source}, Normal{source});
    });
  else
    wide = contents(Uniform<true>{source}, Normal{source});
  store<Element>(at, wide);
}

// A setup works on a widened copy.

template <class Element>
__device__ __forceinline__ void stage(Address staged, Address initial, Bits element) {
  ((typename Element::Wide *)staged)[element] = load<Element>(initial + element * Element::bytes);
}

template <class Element>
__device__ __forceinline__ void unstage(Address staged, Address initial, Bits element) {
  store<Element>(initial + element * Element::bytes, ((typename Element::Wide *)staged)[element]);
}

static __device__ __noinline__ void note_breach(Address at, Bits point, unsigned assertion) {
  Breaches *breaches = (Breaches *)at;
  atomicAdd(&breaches->failed, 1ull);
  atomicMax(&breaches->first_inverted, ~(point << ASSERTION_BITS | assertion));
}

// Otherwise NVRTC 13.2 may copy a kernel's arguments to the stack, and then read the copy as parameters.
// Earlier versions go without, since it costs them the knowledge that addresses are global.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ > 1300
#define CUDA_MCP_IN_PLACE const __grid_constant__
#else
#define CUDA_MCP_IN_PLACE const
#endif

// A verify's assert ends its pass, so that what follows may count on it.
#define CUDA_MCP_ASSERT(token, ...)                                                                          \
  do {                                                                                                       \
    if (!(__VA_ARGS__)) return cuda_mcp::note_breach(cuda_mcp_in.breaches, cuda_mcp_element, token);         \
  } while (false)

// Wanted values.

struct Check {
  Address wanted, scratch, initial;
  bool has_contents, is_partial;
};

// An integer buffer with no contents must not start out right by chance, or a missing store would pass.
template <class Element>
__device__ __forceinline__ void want_lane(Check check, Bits element, Format format, unsigned offset,
                                          unsigned lane, Bits value) {
  ((Bits *)check.wanted)[element * Element::lanes + lane] = value;
  if (check.has_contents || format_is_float(format)) return;
  unsigned char *poison = (unsigned char *)check.initial + element * Element::bytes + offset;
  if (widen(format, load_bits(poison, format)) == value) store_bits(poison, format, ~value);
}

template <class Element>
__device__ __forceinline__ void want(Check check, Bits element, typename Element::Wide wide,
                                     unsigned first_lane, unsigned lane_count) {
  Element::each(wide, [&](auto &member, Format format, unsigned offset, unsigned lane) {
    if (lane - first_lane < lane_count)
      want_lane<Element>(check, element, format, offset, lane, widened(member));
  });
}

// A reference that assigns to a buffer with no contents starts from this. Any integer may be a real result,
// so with integers it runs twice: what it left alone both times was not assigned.
template <class T> __device__ __forceinline__ T unassigned(T, int pass) {
  if constexpr (is_real<T>)
    return pass ? 0 : double_of(UNCHECKED);
  else
    return pass ? 0 : (T)UNCHECKED;
}

template <class Element>
__device__ __forceinline__ void before_assigning(Check check, Bits element, int pass) {
  auto wide = load<Element>(check.initial + element * Element::bytes);
  if (!check.has_contents)
    Element::each(wide, [&](auto &member, Format, unsigned, unsigned) { member = unassigned(member, pass); });
  ((typename Element::Wide *)check.scratch)[element] = wide;
}

template <class Element>
__device__ __forceinline__ void after_assigning(Check check, Bits element, int pass) {
  auto wide = ((typename Element::Wide *)check.scratch)[element];
  Element::each(wide, [&](auto &member, Format format, unsigned offset, unsigned lane) {
    const unsigned char *initial = (const unsigned char *)check.initial + element * Element::bytes + offset;
    // What a partial reference left alone may be the business of a pass that did not run.
    if (check.has_contents ? !check.is_partial || widened(member) != widen(format, load_bits(initial, format))
                           : widened(member) != widened(unassigned(member, pass)) ||
                                 ((Bits *)check.wanted)[element * Element::lanes + lane] != UNCHECKED)
      want_lane<Element>(check, element, format, offset, lane, widened(member));
  });
}

// An element that several passes of a parallel reference update.
template <class T> struct Atomic {
  static_assert(sizeof(T) >= 4,
                "passes that run in parallel cannot share an element of under 4 bytes; move the "
                "loop inside the braces, where it runs in order");
  T &value;

  __device__ auto *word() const {
    if constexpr (is_real<T>)
      return &value;
    else if constexpr (sizeof(T) == 8)
      return (Bits *)&value;
    else
      return (unsigned *)&value;
  }

  __device__ T operator+=(T amount) const { return atomicAdd(word(), amount) + amount; }
  __device__ T operator-=(T amount) const { return *this += -amount; }
  __device__ T operator|=(T bits) const { return atomicOr(word(), bits) | bits; }
  __device__ T operator&=(T bits) const { return atomicAnd(word(), bits) & bits; }
  __device__ T operator^=(T bits) const { return atomicXor(word(), bits) ^ bits; }
  __device__ T operator++() const { return *this += 1; }
  __device__ T operator--() const { return *this -= 1; }
  __device__ T operator++(int) const { return ++*this - 1; }
  __device__ T operator--(int) const { return --*this + 1; }
};

template <class T> __device__ Atomic<T> atomically(T &value) { return {value}; }

// A cast to half or the like rounds, and the result goes on as a double.
template <Format FORMAT> struct Rounded {
  double value;
  __device__ Rounded(double exact = 0) : value(float_round(FORMAT, exact)) {}
  __device__ operator double() const { return value; }
};

} // namespace cuda_mcp

// The names that a script's code sees. They hide CUDA's own, which do not take mixed or integer arguments.
namespace script {

using half = cuda_mcp::Rounded<FORMAT_F16>;
using __half = half;
using __nv_bfloat16 = cuda_mcp::Rounded<FORMAT_BF16>;
using nv_bfloat16 = __nv_bfloat16;
using __nv_fp8_e4m3 = cuda_mcp::Rounded<FORMAT_E4M3>;
using __nv_fp8_e5m2 = cuda_mcp::Rounded<FORMAT_E5M2>;
__device__ inline half __float2half(double x) { return x; }
__device__ inline half __float2half_rn(double x) { return x; }
__device__ inline __nv_bfloat16 __float2bfloat16(double x) { return x; }
__device__ inline __nv_bfloat16 __float2bfloat16_rn(double x) { return x; }
__device__ inline double __half2float(double x) { return x; }
__device__ inline double __bfloat162float(double x) { return x; }

template <class A, class B> __device__ constexpr auto min(A a, B b) { return b < a ? +b : +a; }
template <class A, class B> __device__ constexpr auto max(A a, B b) { return a < b ? +b : +a; }
template <class T> __device__ constexpr auto abs(T x) { return x < 0 ? -x : x + 0; }
template <class A, class B> __device__ constexpr auto ceil_div(A a, B b) {
  return a / b + (a % b != 0 && (a < 0) == (b < 0));
}
template <class T, class Low, class High> __device__ constexpr auto clamp(T x, Low low, High high) {
  return min(max(x, low), high);
}
template <class T> __device__ void swap(T &a, T &b) {
  T held = a;
  a = b;
  b = held;
}

#define UNARY(name)                                                                                          \
  __device__ inline double name(double x) { return ::name(x); }
#define BINARY(name)                                                                                         \
  __device__ inline double name(double x, double y) { return ::name(x, y); }
#include "kernels/engine/math_functions.h"
#undef UNARY
#undef BINARY
__device__ inline double rsqrt(double x) { return 1 / ::sqrt(x); }

using ::fma;
using ::isfinite;
using ::isinf;
using ::isnan;
using ::ldexp;
using ::lround;
using ::signbit;

template <class T> struct numeric_limits;
#define LIMITS(T, least, smallest, most)                                                                     \
  template <> struct numeric_limits<T> {                                                                     \
    static __device__ T lowest() { return least; }                                                           \
    static __device__ T min() { return smallest; }                                                           \
    static __device__ T max() { return most; }                                                               \
    static __device__ T infinity() { return cuda_mcp::is_real<T> ? INFINITY : 0; }                           \
  };
LIMITS(float, -FLT_MAX, FLT_MIN, FLT_MAX)
LIMITS(double, -DBL_MAX, DBL_MIN, DBL_MAX)
LIMITS(int, INT_MIN, INT_MIN, INT_MAX)
LIMITS(unsigned, 0, 0, UINT_MAX)
LIMITS(long long, LLONG_MIN, LLONG_MIN, LLONG_MAX)
#undef LIMITS

namespace std = ::script;

} // namespace script
