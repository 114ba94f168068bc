// Where the CUDA toolkit is on this machine.
#pragma once

#include "engine/base/task.h"

typedef struct {
  const char *nvrtc, *include; // Both NULL if there is no toolkit.
  const char *cupti;           // NULL if the toolkit has none.
  const char *ptxas;           // Likewise. Only PTX as input needs it.
  const char *identity;        // Changes when the compiler does.
} Toolkit;

extern const char toolkit_install_advice[];

// Searches once; the result lives as long as the process.
const Toolkit *toolkit_find(void);
bool toolkit_require(Task *task);
