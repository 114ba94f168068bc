// nvcc, the second compiler. It runs its steps through a shell, so it sees only names of our own making.
#pragma once

#include "engine/workers/job.h"

// The toolkit's own, with a host compiler for it to call.
bool nvcc_is_installed(void);
// Fails with how to get it. `purpose` is what needs it.
bool nvcc_require(Task *task, const char *purpose);

// Unit to Build. The unit's -include of implicit.h is passed over, since nvcc has all of that itself.
extern const Job nvcc_compile_job;
