// The difference between two texts, as `patch` takes it.
#pragma once

#include "engine/base/text.h"

// Unified, with three lines of context; empty if they are the same. It is meant for texts that differ little.
const char *diff_text(Arena *arena, const char *name, const char *before, const char *after);
