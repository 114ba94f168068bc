// Which line of the user's source each instruction of a PTX text came from.
#pragma once

#include "engine/compiler/source.h"

typedef struct {
  int ptx_line;
  const char *function;         // Its symbol.
  const char *opcode;           // With its modifiers: "ld.shared.v4.f32".
  Location location;            // For inlined code, the innermost caller that is the user's.
  const char *start;            // Of its opcode in the text.
  bool is_inlined, is_librarys; // With the second, from code that is not the user's.
} PtxLine;

typedef LIST(PtxLine) PtxLines;

// Reads text that the assembler has refused, too. Where the source is PTX, the lines are its own.
PtxLines ptx_lines_read(Arena *arena, const Source *source, const char *ptx);
// Where the function's own .loc puts its definition.
Location ptx_kernel_location(Arena *arena, const Source *source, const char *ptx, const char *symbol);
// Those of a kernel, and of the functions that it calls by name.
PtxLines ptx_lines_of_kernel(Arena *arena, PtxLines lines, const char *symbol);
// Whether its operation, or one of its modifiers, is among the space-separated words. "shared::cta" counts as
// "shared".
bool ptx_line_is(const PtxLine *line, const char *operations);
bool ptx_line_has(const PtxLine *line, const char *modifiers);
bool ptx_line_mentions(const PtxLine *line, const char *text);
// The location of the instruction at or before `ptx_line`.
Location ptx_lines_locate(PtxLines lines, int ptx_line);
