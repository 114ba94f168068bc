// Looks for faults that hide at the size given.
#pragma once

#include "agents/subject.h"

typedef struct {
  const char *name;
  int64_t value;
} Size;

typedef LIST(Size) Sizes;

// The whole numbers that the buffers' extents come from, and that do not themselves come from others.
Sizes script_sizes(Arena *arena, const Program *program);
// Tries awkward values of each of the script's sizes, from the smallest up, and adds what the first to fail
// shows. `planned` is the request's own subject, whose findings the report has.
bool debugger_vary_sizes(const Subject *planned, Report *report);
