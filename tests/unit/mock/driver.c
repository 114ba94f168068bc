// Stands in for libcuda and NVML, with three GPUs of different models. The test builds it.
// MOCK_CUDA is the driver's version, MOCK_INIT what cuInit returns, MOCK_CONTEXT what opening a GPU returns.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *name;
  int capability, sms;
} Model;

static const Model models[] = {{"Mock K80", 37, 13}, {"Mock A10", 86, 72}, {"Mock H100", 90, 132}};

static int setting(const char *name, int otherwise) {
  const char *value = getenv(name);
  return value ? (int)strtol(value, NULL, 10) : otherwise;
}

// MOCK_FIRST=0 shows the oldest too.
static int first_model(void) { return setting("MOCK_FIRST", 1); }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h abbreviates.
#define ANSWER(place, value) return *(place) = (value), CUDA_SUCCESS

CUresult cuInit(unsigned flags) { return setting("MOCK_INIT", (int)flags); }
CUresult cuDriverGetVersion(int *version) { ANSWER(version, setting("MOCK_CUDA", 99000)); }
CUresult cuDeviceGetCount(int *count) {
  ANSWER(count, (int)(sizeof models / sizeof *models) - first_model());
}
CUresult cuDeviceGet(CUdevice *device, int ordinal) { ANSWER(device, ordinal + first_model()); }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) { ANSWER(bytes, (size_t)device * 40 << 30); }
// The program may have been built with another toolkit's header, which picks one of the two.
#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) { ANSWER(uuid, (CUuuid){.bytes[15] = (char)device}); }
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) { return cuDeviceGetUuid(uuid, device); }

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  snprintf(name, (size_t)size, "%s", models[device].name);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: ANSWER(value, models[device].capability / 10);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: ANSWER(value, models[device].capability % 10);
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: ANSWER(value, models[device].sms);
  case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: ANSWER(value, 2619000);
  case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: ANSWER(value, 5120);
  default: ANSWER(value, 0);
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  *context = (CUcontext)&models[device];
  return setting("MOCK_CONTEXT", CUDA_SUCCESS);
}

CUresult cuCtxSetCurrent(CUcontext context) { return context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// NVML knows only the last GPU, as when it has no permission for the others.
int nvmlInit_v2(void) { return 0; }

int nvmlSystemGetDriverVersion(char *version, unsigned size) { return snprintf(version, size, "580.1") < 0; }

int nvmlDeviceGetHandleByUUID(const char *uuid, const Model **device) {
  *device = &models[2];
  return strcmp(uuid, "GPU-00000000-0000-0000-0000-000000000002");
}

int nvmlDeviceGetTemperature(const Model *device, int sensor, unsigned *celsius) {
  *celsius = 41;
  return !device || sensor;
}
