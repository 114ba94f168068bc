#include "engine/emulator/vector/vector.h"

#include <stdlib.h>

const VectorUnit *vector_unit(void) {
  const VectorUnit *usable[3] = {&vector_portable};
  size_t count = 1;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
    usable[count++] = &vector_avx2;
  if (count == 2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd"))
    usable[count++] = &vector_avx512;
#endif
  const char *wanted = getenv("CUDA_MCP_VECTORS");
  for (size_t i = 0; wanted && i < count; i++)
    if (str_equal(usable[i]->name, wanted)) return usable[i];
  return usable[count - 1];
}
