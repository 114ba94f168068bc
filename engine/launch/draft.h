// A first launch script, made from a kernel's signature and from how its body uses each parameter.
#pragma once

#include "engine/compiler/source.h"

// For the kernel of that name, or with NULL for the first. `script` is NULL if there is none, or the source
// does not compile.
bool draft_script(Task *task, const Source *source, Target target, const char *kernel, const char **script);
