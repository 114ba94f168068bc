#include "engine/gpu/session.h"

#include "engine/base/files.h"
#include "engine/gpu/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

enum { LOCK_POLL_MS = 2, FLUSH_TIMES_L2 = 2 };

GpuSession session;

static int lock_fd = -1;

bool session_open(Task *task, int index) {
  if (session.context) return true;
  CUcontext context;
  if (!driver_start(task) || !gpu_describe(task, index, &session.gpu) ||
      !DRIVER(task, cuDeviceGet, &session.device, index) ||
      !DRIVER(task, cuDevicePrimaryCtxRetain, &context, session.device) ||
      !DRIVER(task, cuCtxSetCurrent, context) ||
      !(session.runner.problem.machine = gpu_machine(task, &session.gpu, session.device)))
    return false;
  session.context = context;
  const char *directory = directory_private(task->arena);
  if (directory)
    lock_fd = open(str_printf(task->arena, "%s/%s.lock", directory, session.gpu.uuid),
                   O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  return true;
}

static bool must_wait(Access access) {
  return lock_fd >= 0 && flock(lock_fd, (access == SHARE_GPU ? LOCK_SH : LOCK_EX) | LOCK_NB) &&
         errno == EWOULDBLOCK;
}

bool session_enter(Task *task, Access access) {
  if (!must_wait(access)) return true;
  task_announce(task, "waiting for another call to leave the GPU");
  while (must_wait(access))
    if (!task_pause(task, LOCK_POLL_MS)) return false;
  task_announce(task, "using the GPU");
  return true;
}

void session_leave(void) {
  if (lock_fd >= 0) flock(lock_fd, LOCK_UN);
}

bool session_cool_cache(Task *task) {
  static Region zeros;
  const Machine *machine = session.runner.problem.machine;
  if (!zeros.start &&
      !(machine->allocate(task, FLUSH_TIMES_L2 * (size_t)session.gpu.l2_bytes, false, &zeros) &&
        machine->set(task, zeros.start, 0, zeros.bytes)))
    return false;
  return problem_launch_check(
      task, &session.runner.problem, CHECK_FLUSH, zeros.bytes,
      &(FlushArguments){zeros.start, zeros.bytes, session.runner.problem.results.start});
}

bool session_reset_cold(Task *task) {
  return runner_reset(task, &session.runner) && session_cool_cache(task);
}
