#include "engine/gpu/inventory.h"

#include "engine/gpu/driver.h"

#include <stdio.h>

void gpu_inventory_codec(Wire *wire, void *value) {
  GpuInventory *inventory = value;
  wire_string(wire, &inventory->problem);
  WIRE(wire, inventory->cuda_version);
  WIRE_LIST(wire, inventory->gpus, NULL);
}

double gpu_peak_bytes_per_s(const Gpu *gpu) {
  return 2e3 * gpu->memory_clock_khz * gpu->memory_bus_bits / 8; // Two transfers a clock.
}

bool gpu_describe(Task *task, int index, Gpu *gpu) {
  CUdevice device;
  CUuuid uuid;
  size_t memory_bytes;
  if (!DRIVER(task, cuDeviceGet, &device, index) || !DRIVER(task, cuDeviceGetUuid, &uuid, device) ||
      !DRIVER(task, cuDeviceTotalMem, &memory_bytes, device))
    return false;
#define ATTRIBUTE(name) driver_attribute(device, CU_DEVICE_ATTRIBUTE_##name)
  *gpu = (Gpu){.index = index,
               .uuid = "GPU",
               .capability = 10 * ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) + ATTRIBUTE(COMPUTE_CAPABILITY_MINOR),
               .memory_bytes = memory_bytes,
               .sms = ATTRIBUTE(MULTIPROCESSOR_COUNT),
               .sm_clock_khz = ATTRIBUTE(CLOCK_RATE),
               .memory_clock_khz = ATTRIBUTE(MEMORY_CLOCK_RATE),
               .memory_bus_bits = ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH),
               .l2_bytes = ATTRIBUTE(L2_CACHE_SIZE),
               .sm_threads = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR),
               .sm_blocks = ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR),
               .sm_registers = ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR),
               .sm_shared_bytes = ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
               .block_shared_bytes = ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
               .has_watchdog = ATTRIBUTE(KERNEL_EXEC_TIMEOUT)};
  for (size_t i = 0; i < sizeof uuid.bytes; i++) {
    bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    size_t length = strlen(gpu->uuid);
    snprintf(gpu->uuid + length, sizeof gpu->uuid - length, "%s%02x", starts_group ? "-" : "",
             (uint8_t)uuid.bytes[i]);
  }
  return DRIVER(task, cuDeviceGetName, gpu->name, sizeof gpu->name, device);
}

void gpu_take_inventory(Task *task, GpuInventory *inventory) {
  int count = 0;
  if (driver_start(task) && DRIVER(task, cuDriverGetVersion, &inventory->cuda_version))
    DRIVER(task, cuDeviceGetCount, &count);
  for (int i = 0; i < count; i++) {
    Gpu gpu;
    if (gpu_describe(task, i, &gpu)) LIST_PUSH(task->arena, &inventory->gpus, gpu);
  }
  const char *problem = task_take_failure(task).message;
  if (!inventory->gpus.count) inventory->problem = problem ? problem : "the NVIDIA driver sees no GPU";
}
