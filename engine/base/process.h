// Runs another program, without a shell.
#pragma once

#include "engine/base/task.h"

#include <sys/types.h>

// `arguments` starts with the program's path and ends with NULL. It runs in /, away from the workspace's
// files, and is killed if the task stops first. `output` is the start of its standard output and error.
bool process_run(Task *task, const char *const *arguments, const char **output);
// The same in `folder`, which also takes its temporary files, and as a member of the process group `group`.
bool process_run_in(Task *task, const char *folder, pid_t group, const char *const *arguments,
                    const char **output);
// Starts it as process_run_in would, with `input` and `output` as its standard descriptors, and does not
// wait. `input` may be -1. The caller must reap it.
bool process_start(Task *task, const char *folder, pid_t group, const char *const *arguments, int input,
                   int output, pid_t *pid);
