// Where the CUDA toolkit is on this machine.
#pragma once

#include "engine/base/task.h"

typedef struct {
  const char *nvrtc, *include;                     // Both NULL if there is no toolkit.
  const char *cupti;                               // NULL if the toolkit has none.
  const char *ptxas, *nvcc, *fatbinary, *nvdisasm; // Likewise.
  const char *cudart;                              // The runtime library, or NULL.
  const char *sanitizer;                           // compute-sanitizer, or NULL.
  bool has_host_compiler;                          // Which nvcc needs.
  int version;                                     // As the driver counts: 12090 for 12.9.
  const char *identity;                            // Changes when the compiler does.
} Toolkit;

extern const char toolkit_install_advice[];

// Searches once; the result lives as long as the process.
const Toolkit *toolkit_find(void);
bool toolkit_require(Task *task);
// Unless `path` is set, fails with how to get the program called `name`, from conda-forge's `package`.
bool toolkit_require_program(Task *task, const char *path, const char *purpose, const char *name,
                             const char *package);
