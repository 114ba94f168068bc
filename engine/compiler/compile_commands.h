// The include folders and defines that a project's compile_commands.json gives a file.
#pragma once

#include "engine/compiler/flags.h"

// Looks in the workspace and its build folder. A file that is not listed, such as a header, gets the flags of
// the nearest CUDA file that is. What `flags` has already wins.
bool compile_commands_apply(Task *task, const char *workspace, const char *path, Flags *flags);
