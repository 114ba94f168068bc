// Readings from NVML. Not every toolkit ships nvml.h, so the few functions needed are declared here.
#include "engine/base/library.h"
#include "engine/gpu/inventory.h"

typedef struct NvmlDevice *NvmlDevice;

typedef struct {
  unsigned long long total, free, used;
} NvmlMemory;

typedef struct {
  unsigned gpu, memory;
} NvmlUtilization;

enum { NVML_SUCCESS = 0, NVML_CLOCK_SM = 1, NVML_TEMPERATURE_GPU = 0, NVML_VERSION_BYTES = 80 };

static struct {
  int (*nvmlInit_v2)(void);
  int (*nvmlSystemGetDriverVersion)(char *version, unsigned size);
  int (*nvmlDeviceGetHandleByUUID)(const char *uuid, NvmlDevice *device);
  int (*nvmlDeviceGetMemoryInfo)(NvmlDevice device, NvmlMemory *memory);
  int (*nvmlDeviceGetUtilizationRates)(NvmlDevice device, NvmlUtilization *rates);
  int (*nvmlDeviceGetClockInfo)(NvmlDevice device, int clock, unsigned *mhz);
  int (*nvmlDeviceGetTemperature)(NvmlDevice device, int sensor, unsigned *celsius);
  int (*nvmlDeviceGetPowerUsage)(NvmlDevice device, unsigned *milliwatts);
  int (*nvmlDeviceGetEnforcedPowerLimit)(NvmlDevice device, unsigned *milliwatts);
} nvml;

static bool start(Task *task) {
#define SYMBOL(name) LIBRARY_SYMBOL(nvml, name, true)
  static const LibrarySymbol symbols[] = {
      SYMBOL(nvmlInit_v2) SYMBOL(nvmlSystemGetDriverVersion) SYMBOL(nvmlDeviceGetHandleByUUID)
          SYMBOL(nvmlDeviceGetMemoryInfo) SYMBOL(nvmlDeviceGetUtilizationRates) SYMBOL(nvmlDeviceGetClockInfo)
              SYMBOL(nvmlDeviceGetTemperature) SYMBOL(nvmlDeviceGetPowerUsage)
                  SYMBOL(nvmlDeviceGetEnforcedPowerLimit)};
  static bool started;
  if (!started)
    started = library_load_from_driver(task, "libnvidia-ml.so.1", symbols, COUNT_OF(symbols)) &&
              nvml.nvmlInit_v2() == NVML_SUCCESS;
  task_take_failure(task);
  return started;
}

static GpuUse read_use(bool has_nvml, const Gpu *gpu) {
  GpuUse use = {-1, -1, -1, -1, -1, -1};
  NvmlDevice device;
  if (!has_nvml || nvml.nvmlDeviceGetHandleByUUID(gpu->uuid, &device) != NVML_SUCCESS) return use;
  NvmlMemory memory;
  NvmlUtilization rates;
  unsigned value;
  if (nvml.nvmlDeviceGetMemoryInfo(device, &memory) == NVML_SUCCESS)
    use.memory_used_bytes = (int64_t)memory.used;
  if (nvml.nvmlDeviceGetUtilizationRates(device, &rates) == NVML_SUCCESS) use.busy_percent = rates.gpu;
  if (nvml.nvmlDeviceGetClockInfo(device, NVML_CLOCK_SM, &value) == NVML_SUCCESS) use.sm_clock_mhz = value;
  if (nvml.nvmlDeviceGetTemperature(device, NVML_TEMPERATURE_GPU, &value) == NVML_SUCCESS)
    use.temperature_c = value;
  if (nvml.nvmlDeviceGetPowerUsage(device, &value) == NVML_SUCCESS) use.power_mw = value;
  if (nvml.nvmlDeviceGetEnforcedPowerLimit(device, &value) == NVML_SUCCESS) use.power_limit_mw = value;
  return use;
}

void gpu_read_usage(Task *task, const GpuInventory *inventory, GpuUsage *usage) {
  bool has_nvml = start(task);
  char *version = arena_alloc(task->arena, NVML_VERSION_BYTES);
  if (has_nvml && nvml.nvmlSystemGetDriverVersion(version, NVML_VERSION_BYTES) == NVML_SUCCESS)
    usage->driver_version = version;
  FOR_EACH (gpu, inventory->gpus) LIST_PUSH(task->arena, &usage->gpus, read_use(has_nvml, gpu));
}

void gpu_usage_codec(Wire *wire, void *value) {
  GpuUsage *usage = value;
  wire_string(wire, &usage->driver_version);
  WIRE_LIST(wire, usage->gpus, NULL);
}
