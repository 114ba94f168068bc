// Writing a file that a caller asked for, and only where a caller may.
#pragma once

#include "engine/base/task.h"

typedef struct {
  const char *workspace; // Absolute.
  const char *path;      // As the caller gave it.
  bool overwrite, is_executable;
} Destination;

// Writes atomically, and makes the folders on the way. Refuses a path that, with its links resolved, is
// outside the workspace or has a part that starts with a dot, and one that exists unless it may overwrite.
bool workspace_write(Task *task, Destination destination, Bytes contents);
// The same refusals with nothing written, for use before long work.
bool workspace_check(Task *task, Destination destination);
