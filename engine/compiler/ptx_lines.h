// Which line of the user's source each instruction of a PTX text came from.
#pragma once

#include "engine/compiler/source.h"

typedef struct {
  int ptx_line;
  const char *function; // Its symbol.
  const char *opcode;   // With its modifiers: "ld.shared.v4.f32".
  Location location;    // For inlined code, the innermost caller that is the user's.
} PtxLine;

typedef LIST(PtxLine) PtxLines;

// Reads text that the assembler has refused, too.
PtxLines ptx_lines_read(Arena *arena, const Source *source, const char *ptx);
// The location of the instruction at or before `ptx_line`.
Location ptx_lines_locate(PtxLines lines, int ptx_line);
