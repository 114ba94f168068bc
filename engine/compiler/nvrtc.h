// The jobs of a compiler worker.
#pragma once

#include "engine/workers/job.h"

typedef struct {
  int major, minor;
  LIST(int) capabilities;
} CompilerDescription;

extern const Job nvrtc_compile_job;  // Unit to Build.
extern const Job nvrtc_describe_job; // Nothing to CompilerDescription.
// A Prelude's unit to nothing. A precompiled header is valid only in the process that made it, so this worker
// keeps it, and uses it for each later unit that has the same prelude.
extern const Job nvrtc_precompile_job;
