// What becomes of the includes that are not the user's own files. Those that device code needs go into the
// prelude, with stand-ins for what NVRTC cannot take; the rest are dropped.
#pragma once

#include "engine/compiler/source.h"

// Whether the toolkit's headers may test this macro, so that it must be defined before them.
bool headers_depend_on(const char *macro);
// Whether the source includes a header that only host code has a use for.
bool headers_are_for_host(const Source *source);
// Whether `using namespace` can name it once the host's headers are gone.
bool headers_provide_namespace(const Source *source, const Token *name);

// Sets the source's `prelude` and the includes' fates. Host code must have been removed.
void headers_choose(Arena *arena, Source *source);
