// What a caller asks of an agent. A string that was not given is NULL.
#pragma once

#include "engine/launch/planner.h"

typedef struct {
  const char *name;
  Strings values;
} Dimension;

typedef LIST(Dimension) Dimensions;

typedef enum { FOCUS_ALL, FOCUS_MEMORY, FOCUS_COMPUTE, FOCUS_OCCUPANCY } Area;

typedef struct Request {
  const char *workspace;      // Absolute.
  const char *default_target; // For when there is no GPU.

  const char *file, *source, *launch, *kernel, *target, *device;
  const char *show, *lines, *output;
  const char *report;
  Strings flags, print, metrics;
  Settings set;
  const char *baseline, *error;
  LIST(Settings) sweep;
  Settings save; // A buffer's name, and a path.
  uint64_t seed;
  uint64_t block, grid; // In threads and in blocks; 0 if they were not given.
  int64_t shared_bytes; // Or -1.
  Dimensions space;
  Area focus;
  bool full_detail, pytorch, overwrite, sanitize, vary_sizes, is_warm, lower_precision;

  // The optimizer's own.
  const char *edited;             // Stands in for the text of `file` or `source`.
  const struct Request *original; // Stands in for `baseline`.
} Request;
