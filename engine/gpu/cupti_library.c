#include "engine/gpu/cupti_library.h"

#include "engine/base/toolkit.h"

Cupti cupti;

bool cupti_load(Task *task) {
#define SYMBOL(name, required) LIBRARY_SYMBOL(cupti, name, required)
  static const LibrarySymbol symbols[] = {CUPTI_FUNCTIONS(SYMBOL)};
  static bool loaded;
  if (loaded) return true;
  const char *path = toolkit_find()->cupti;
  if (!path) return FAIL_AS(task, FAILURE_ENVIRONMENT, "CUPTI was not found: %s", toolkit_install_advice);
  library_preload_beside(task->arena, path, "libnvperf_*.so");
  loaded = library_load(task, path, symbols, COUNT_OF(symbols));
  return loaded;
}

bool cupti_check(Task *task, CUptiResult result, const char *function) {
  const char *name = "an unknown error";
  switch (result) {
  case CUPTI_SUCCESS: return true;
  case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    return FAIL_AS(
        task, FAILURE_ENVIRONMENT,
        "the driver lets only administrators read counters (ERR_NVGPUCTRPERM): put `options nvidia "
        "NVreg_RestrictProfilingToAdminUsers=0` in /etc/modprobe.d and reboot, or start the container "
        "with --cap-add SYS_ADMIN");
  case CUPTI_ERROR_API_NOT_IMPLEMENTED:
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "this CUPTI lacks %s: install CUDA 12.6 or later", function);
  case CUPTI_ERROR_HARDWARE_BUSY:
    return FAIL_AS(task, FAILURE_ENVIRONMENT,
                   "another profiler, such as ncu or DCGM, has the GPU's counters");
  default:
    cupti.cuptiGetResultString(result, &name);
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "%s failed with %s", function, name);
  }
}
