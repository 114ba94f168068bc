// What to do about the compiler errors that people often meet.
#pragma once

#include "engine/base/text.h"

// NULL if the message is not one of them.
const char *known_error_fix(Arena *arena, const char *message);
// The same for a message from the user's own build.
const char *known_build_error_fix(Arena *arena, const char *message);
