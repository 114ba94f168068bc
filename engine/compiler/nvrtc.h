// The jobs of a compiler worker.
#pragma once

#include "engine/workers/job.h"

typedef struct {
  int major, minor;
  LIST(int) capabilities;
} CompilerDescription;

extern const Job nvrtc_compile_job;  // Unit to Build.
extern const Job nvrtc_describe_job; // Nothing to CompilerDescription.
