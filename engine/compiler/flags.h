// The nvcc-style flags that a caller may give. Anything else is refused.
#pragma once

#include "engine/base/task.h"

typedef struct {
  Strings include_directories; // Absolute.
  Strings defines;             // "NAME" or "NAME=value"
  Strings undefined;
  Strings options;    // The rest, as NVRTC spells them.
  const char *target; // From -arch, or NULL.
} Flags;

bool flags_parse(Task *task, Strings words, const char *workspace, Flags *flags);
// Adds the include folders, defines and standard of `defaults`, where `flags` does not say otherwise.
void flags_add_defaults(Arena *arena, Flags *flags, Flags *defaults);
