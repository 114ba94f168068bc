#include "engine/arch/occupancy.h"

#include <cuda_occupancy.h>

// Not from limitingFactors, which keeps the other limits' bits when barriers are a tighter one.
static OccupancyLimit limit_of(const cudaOccResult *result) {
  int blocks = result->activeBlocksPerMultiprocessor;
  if (blocks == result->blockLimitWarps) return LIMIT_WARPS;
  if (blocks == result->blockLimitRegs) return LIMIT_REGISTERS;
  if (blocks == result->blockLimitSharedMem) return LIMIT_SHARED_MEMORY;
  return blocks == result->blockLimitBlocks ? LIMIT_BLOCKS : LIMIT_BARRIERS;
}

Occupancy occupancy_of(int capability, BlockNeeds needs) {
  const Architecture *arch = arch_of(capability);
  cudaOccDeviceProp device = {.computeMajor = capability / 10,
                              .computeMinor = capability % 10,
                              .maxThreadsPerBlock = MOST_BLOCK_THREADS,
                              .maxThreadsPerMultiprocessor = arch->sm_threads,
                              .regsPerBlock = SM_REGISTERS,
                              .regsPerMultiprocessor = SM_REGISTERS,
                              .warpSize = WARP_THREADS,
                              .sharedMemPerBlock = SHARED_BYTES_WITHOUT_OPT_IN,
                              .sharedMemPerMultiprocessor = (size_t)arch->sm_shared_kib << 10,
                              .numSms = 1,
                              .sharedMemPerBlockOptin = (size_t)arch->block_shared_kib << 10,
                              .reservedSharedMemPerBlock = (size_t)arch->reserved_shared_kib << 10};
  cudaOccFuncAttributes kernel = {.maxThreadsPerBlock = MOST_BLOCK_THREADS,
                                  .numRegs = needs.registers,
                                  .sharedSizeBytes = needs.static_shared_bytes,
                                  .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                  .maxDynamicSharedSizeBytes = needs.dynamic_shared_bytes,
                                  .numBlockBarriers = needs.barriers};
  cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
  cudaOccResult result;
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, needs.threads,
                                              needs.dynamic_shared_bytes) != CUDA_OCC_SUCCESS)
    return (Occupancy){.blocks = -1};
  int blocks = result.activeBlocksPerMultiprocessor,
      warps = (needs.threads + WARP_THREADS - 1) / WARP_THREADS;
  return (Occupancy){blocks, (double)(blocks * warps * WARP_THREADS) / arch->sm_threads, limit_of(&result)};
}

const char *occupancy_limit_name(OccupancyLimit limit) {
  static const char *const names[] = {[LIMIT_WARPS] = "warps per SM",
                                      [LIMIT_BLOCKS] = "blocks per SM",
                                      [LIMIT_REGISTERS] = "registers",
                                      [LIMIT_SHARED_MEMORY] = "shared memory",
                                      [LIMIT_BARRIERS] = "barriers"};
  return names[limit];
}
