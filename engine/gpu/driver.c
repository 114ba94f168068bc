#include "engine/gpu/driver.h"

#include "engine/workers/worker.h"

#include <stdlib.h>

Driver driver;

const char *driver_error_text(Arena *arena, CUresult result) {
  const char *name = NULL, *meaning = NULL;
  driver.cuGetErrorName(result, &name);
  driver.cuGetErrorString(result, &meaning);
  return name && meaning ? str_printf(arena, "%s: %s", name, meaning)
                         : str_printf(arena, "CUDA error %d", result);
}

bool driver_check(Task *task, CUresult result, const char *function) {
  if (result == CUDA_SUCCESS) return true;
  worker_retire(); // Many errors stay with the process, and the driver does not say which.
  return FAIL_AS(task, FAILURE_ENVIRONMENT, "%s failed with %s", function,
                 driver_error_text(task->arena, result));
}

int driver_attribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  driver.cuDeviceGetAttribute(&value, attribute, device);
  return value;
}

static const char *advice_for(CUresult result) {
  switch (result) {
  case CUDA_ERROR_NO_DEVICE:
    return getenv("CUDA_VISIBLE_DEVICES") ? "CUDA_VISIBLE_DEVICES is set, and may hide the GPUs"
                                          : "in a container, start it with --gpus all";
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    return "the driver was updated while its old module is loaded; reboot";
  case CUDA_ERROR_STUB_LIBRARY:
    return "this libcuda is the toolkit's stub; take its folder out of LD_LIBRARY_PATH";
  default: return "see whether nvidia-smi works";
  }
}

bool driver_start(Task *task) {
#define SYMBOL(name, required) LIBRARY_SYMBOL(driver, name, required)
  static const LibrarySymbol symbols[] = {DRIVER_FUNCTIONS(SYMBOL)};
  static bool started;
  if (started) return true;
  if (!library_load_from_driver(task, "libcuda.so.1", symbols, COUNT_OF(symbols)))
    return FAIL_AS(task, FAILURE_ENVIRONMENT,
                   "no usable NVIDIA driver (%s); if the machine has a GPU, install the driver, or start the "
                   "container with --gpus all",
                   task->failure.message);
  CUresult result = driver.cuInit(0);
  started = result == CUDA_SUCCESS;
  return started || FAIL_AS(task, FAILURE_ENVIRONMENT, "the NVIDIA driver did not start (%s); %s",
                            driver_error_text(task->arena, result), advice_for(result));
}
