// Assembles a user's PTX with the toolkit's ptxas. NVRTC takes no PTX, and nvJitLink makes relocatable code,
// whose registers and calls are not those that the driver would make.
#pragma once

#include "engine/compiler/source.h"

Unit assembler_unit(Arena *arena, const Source *source, Target target);
// True when the assembler gave an answer, which may be a list of errors.
bool assemble(Task *task, const Unit *unit, Build *build);
