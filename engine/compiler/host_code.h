// Takes the host code out of a source, which NVRTC would refuse. Every line keeps its number.
#pragma once

#include "engine/compiler/source.h"

// Marks host functions and variables as dropped. If there are any, it also drops the declarations and headers
// that no device code needs, unless `wanted` names them. Fills in the source's `names`.
void host_code_remove(Arena *arena, Source *source, Wanted wanted);
