// What a caller asks of an agent. A string that was not given is NULL.
#pragma once

#include "engine/launch/planner.h"

typedef struct {
  const char *workspace;      // Absolute.
  const char *default_target; // For when there is no GPU.

  const char *file, *source, *launch, *kernel, *target, *device;
  const char *show, *lines, *output;
  Strings flags, print;
  Settings set;
  const char *baseline, *error;
  LIST(Settings) sweep;
  Settings save; // A buffer's name, and a path.
  uint64_t seed;
  bool full_detail, pytorch, overwrite, sanitize, vary_sizes;
} Request;
