// What device code takes from cuda.h and cufft.h.
#pragma once

#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)

typedef unsigned int cuuint32_t;
typedef unsigned long long cuuint64_t;
typedef unsigned long long CUdeviceptr;
typedef unsigned long long CUtexObject;
typedef unsigned long long CUsurfObject;

typedef struct CUtensorMap_st {
  alignas(CUDA_VERSION >= 13000 ? 128 : 64) cuuint64_t opaque[16];
} CUtensorMap;

typedef float cufftReal;
typedef double cufftDoubleReal;
typedef float2 cufftComplex;
typedef double2 cufftDoubleComplex;
