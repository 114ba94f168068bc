#include "tests/unit/mock_gpu.h"

#include "engine/base/toolkit.h"
#include "engine/gpu/driver.h"

// The functions that the mock does not define answer "not supported", or with MOCK_RUNS do nothing and
// succeed.
#define UNSUPPORTED(name, required)                                                                          \
  "int __attribute__((weak)) " LIBRARY_SYMBOL_TEXT(name) "() { return getenv(\"MOCK_RUNS\") ? 0 : 801; }\n"
#define NVML_READINGS(X)                                                                                     \
  X(nvmlDeviceGetMemoryInfo, )                                                                               \
  X(nvmlDeviceGetUtilizationRates, )                                                                         \
  X(nvmlDeviceGetClockInfo, ) X(nvmlDeviceGetPowerUsage, ) X(nvmlDeviceGetEnforcedPowerLimit, )

Client start_with_mock(const char *environment) {
  static bool is_built;
  const char *folder = scratch_file("driver", NULL);
  if (!is_built) {
    int status;
    const char *rest = scratch_file("driver/rest.c", "#include <stdlib.h>\n" DRIVER_FUNCTIONS(UNSUPPORTED)
                                                         NVML_READINGS(UNSUPPORTED));
    const char *output =
        shell(FORMAT("cc -shared -fPIC -I'%s' tests/unit/mock/driver.c %s -o %s/libcuda.so.1 && "
                     "ln -s libcuda.so.1 %s/libnvidia-ml.so.1",
                     toolkit_find()->include, rest, folder, folder),
              &status);
    require(status == 0, "%s", output);
    is_built = true;
  }
  return client_start(FORMAT("LD_LIBRARY_PATH=%s %s", folder, environment), "");
}

json_t *call_with_mock(const char *environment, const char *tool, json_t *arguments) {
  Client client = start_with_mock(environment);
  client_send_call(&client, 1, tool, arguments);
  json_t *result = at(client_receive(&client), "result");
  client_finish(&client);
  return at(result, at(result, "structuredContent") ? "structuredContent" : "content.0");
}
