// The instances of template kernels that a source's own launches name.
#pragma once

#include "engine/compiler/source.h"

// Such as "ns::scale<float, (128)>", with the launching code's local constants written out, and the
// parameters of the templates and macros that it stands in taken from their callers. The compiler may still
// refuse one.
// `left_out` gets those past what compiles in a few seconds; each template has at least one.
Strings instances_find(Arena *arena, const Source *source, Strings *left_out);
