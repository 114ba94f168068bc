// What nvcc gives every file without being asked, and NVRTC does not. Included before each source.
#pragma once

// The front end's own, which unlike __int_as_float are constant expressions.
#define INFINITY __INFINITY__
#define NAN __NAN__
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

// An early NVRTC declares these, but does not define them. Under names of our own, they suit one that does.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1209 && __CUDA_ARCH__ >= 610
#define CUDA_MCP_DOT(name, Word, First, Second, instruction)                                                 \
  __device__ inline Word name(Word a, Word b, Word sum) {                                                    \
    asm(instruction " %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));                                        \
    return sum;                                                                                              \
  }                                                                                                          \
  __device__ inline Word name(First a, Second b, Word sum) {                                                 \
    Word words[2];                                                                                           \
    memcpy(words, &a, sizeof a), memcpy(words + 1, &b, sizeof b);                                            \
    return name(words[0], words[1], sum);                                                                    \
  }
#define __dp4a cuda_mcp_dp4a
#define __dp2a_lo cuda_mcp_dp2a_lo
#define __dp2a_hi cuda_mcp_dp2a_hi
CUDA_MCP_DOT(__dp4a, int, char4, char4, "dp4a.s32.s32")
CUDA_MCP_DOT(__dp4a, uint, uchar4, uchar4, "dp4a.u32.u32")
CUDA_MCP_DOT(__dp2a_lo, int, short2, char4, "dp2a.lo.s32.s32")
CUDA_MCP_DOT(__dp2a_lo, uint, ushort2, uchar4, "dp2a.lo.u32.u32")
CUDA_MCP_DOT(__dp2a_hi, int, short2, char4, "dp2a.hi.s32.s32")
CUDA_MCP_DOT(__dp2a_hi, uint, ushort2, uchar4, "dp2a.hi.u32.u32")
#endif
