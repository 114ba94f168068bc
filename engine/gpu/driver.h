// The CUDA driver, loaded at run time.
#pragma once

#include "engine/base/library.h"

#include <cuda.h>

#define DRIVER_FUNCTIONS(X)                                                                                  \
  X(cuInit, true)                                                                                            \
  X(cuDriverGetVersion, true)                                                                                \
  X(cuGetErrorName, true)                                                                                    \
  X(cuGetErrorString, true)                                                                                  \
  X(cuDeviceGetCount, true)                                                                                  \
  X(cuDeviceGet, true)                                                                                       \
  X(cuDeviceGetName, true)                                                                                   \
  X(cuDeviceGetUuid, true)                                                                                   \
  X(cuDeviceGetAttribute, true)                                                                              \
  X(cuDeviceTotalMem, true)                                                                                  \
  X(cuDevicePrimaryCtxRetain, true)                                                                          \
  X(cuDevicePrimaryCtxRelease, true)                                                                         \
  X(cuCtxSetCurrent, true)                                                                                   \
  X(cuCtxSynchronize, true)                                                                                  \
  X(cuCtxResetPersistingL2Cache, true)                                                                       \
  X(cuMemGetInfo, true)                                                                                      \
  X(cuMemAlloc, true)                                                                                        \
  X(cuMemFree, true)                                                                                         \
  X(cuMemGetAllocationGranularity, true)                                                                     \
  X(cuMemAddressReserve, true)                                                                               \
  X(cuMemAddressFree, true)                                                                                  \
  X(cuMemCreate, true)                                                                                       \
  X(cuMemRelease, true)                                                                                      \
  X(cuMemMap, true)                                                                                          \
  X(cuMemUnmap, true)                                                                                        \
  X(cuMemSetAccess, true)                                                                                    \
  X(cuMemsetD8, true)                                                                                        \
  X(cuMemsetD32, true)                                                                                       \
  X(cuMemcpyDtoD, true)                                                                                      \
  X(cuMemcpy2DUnaligned, true)                                                                               \
  X(cuMemcpyHtoD, true)                                                                                      \
  X(cuMemcpyDtoH, true)                                                                                      \
  X(cuModuleLoadData, true)                                                                                  \
  X(cuModuleUnload, true)                                                                                    \
  X(cuModuleGetFunction, true)                                                                               \
  X(cuModuleGetGlobal, true)                                                                                 \
  X(cuFuncGetAttribute, true)                                                                                \
  X(cuFuncSetAttribute, true)                                                                                \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, true)                                                       \
  X(cuStreamCreate, true)                                                                                    \
  X(cuTexObjectCreate, true)                                                                                 \
  X(cuTexObjectDestroy, true)                                                                                \
  X(cuTensorMapEncodeTiled, false)                                                                           \
  X(cuLaunchKernelEx, true)

typedef struct {
  DRIVER_FUNCTIONS(LIBRARY_FIELD)
} Driver;

extern Driver driver;

// Loads and initialises it, once. The failure says what to do.
bool driver_start(Task *task);
// "CUDA_ERROR_ILLEGAL_ADDRESS: an illegal memory access was encountered"
const char *driver_error_text(Arena *arena, CUresult result);
bool driver_check(Task *task, CUresult result, const char *function);
int driver_attribute(CUdevice device, CUdevice_attribute attribute);

#define DRIVER(task, function, ...) driver_check(task, driver.function(__VA_ARGS__), #function)
