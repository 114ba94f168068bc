// The one GPU that a worker process holds.
#pragma once

#include "engine/device/runner.h"
#include "engine/gpu/driver.h"
#include "engine/gpu/inventory.h"

typedef struct {
  Gpu gpu;
  CUdevice device;
  CUcontext context; // NULL until it is open.
  Runner runner;
} GpuSession;

extern GpuSession session;

bool session_open(Task *task, int index);

typedef enum { SHARE_GPU, HAVE_GPU_ALONE } Access;

// Waits for the user's other workers, in any server, as far as `access` needs. End it with session_leave.
bool session_enter(Task *task, Access access);
void session_leave(void);

// Readies the last plan for another run: its first contents, and nothing of them in L2.
bool session_reset_cold(Task *task);
// The second half of that.
bool session_cool_cache(Task *task);
