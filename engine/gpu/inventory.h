// The machine's GPUs: what they are, and how busy they are now.
#pragma once

#include "engine/base/task.h"
#include "engine/base/wire.h"

typedef struct {
  int index; // The driver's, after CUDA_VISIBLE_DEVICES.
  char name[96], uuid[48];
  int capability;
  uint64_t memory_bytes;
  int sms, sm_clock_khz, memory_clock_khz, memory_bus_bits, l2_bytes;
  int sm_threads, sm_blocks, sm_registers, sm_shared_bytes, block_shared_bytes;
  int has_watchdog;
} Gpu;

typedef struct {
  const char *problem; // Why there is no GPU, and what to do; or NULL.
  int cuda_version;    // The newest that the driver runs: 13000.
  LIST(Gpu) gpus;
} GpuInventory;

// Each is -1 where NVML cannot tell.
typedef struct {
  int64_t memory_used_bytes, busy_percent, sm_clock_mhz, temperature_c, power_mw, power_limit_mw;
} GpuUse;

typedef struct {
  const char *driver_version; // NULL without NVML.
  LIST(GpuUse) gpus;          // One for each GPU of the inventory.
} GpuUsage;

Codec gpu_inventory_codec, gpu_usage_codec;

double gpu_peak_bytes_per_s(const Gpu *gpu);

// These run in a worker. The driver must have started for the first.
bool gpu_describe(Task *task, int index, Gpu *gpu);
void gpu_take_inventory(Task *task, GpuInventory *inventory);
void gpu_read_usage(Task *task, const GpuInventory *inventory, GpuUsage *usage);
