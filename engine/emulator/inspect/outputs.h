// What the launches have left in a buffer.
#pragma once

#include "engine/emulator/inspect/state.h"

// Reports values that were made of unset ones. With no wanted values it looks at all.
void outputs_check_unset(Inspector *inspector, const CompareArguments *values, bool is_checked);
void outputs_blame(Inspector *inspector, Arena *arena, const CompareArguments *values, Blame *blame);
