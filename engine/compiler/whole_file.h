// The user's files as they wrote them, host code and all, for nvcc.
#pragma once

#include "engine/compiler/source.h"

// With what `set` changed, and with no target.
Unit whole_file_unit(Arena *arena, const Source *source);
