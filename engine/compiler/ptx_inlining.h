// Where the inlined code of a -G build was called. Its .loc directives do not say; its DWARF, which is text
// too, does.
#pragma once

#include "engine/base/arena.h"

#define INLINING_LABEL "$L__tmp"

typedef struct {
  size_t start, end; // The numbers of the labels around the code.
  long file, line;   // Of the call.
} InlinedCall;

typedef LIST(InlinedCall) InlinedCalls;

// A call comes before those inside it.
InlinedCalls ptx_inlined_calls(Arena *arena, const char *ptx);
