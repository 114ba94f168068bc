// The errors and warnings in a compiler's log.
#pragma once

#include "engine/compiler/unit.h"

typedef struct {
  const char *path; // As the compiler names the file.
  int line;
} CompilerPlace;

typedef struct {
  bool is_error;
  const char *message;
  LIST(CompilerPlace) places; // Where it is, then each template instantiation that led there.
  int column;                 // In the first place; 0 if not known.
  int ptx_line;               // For the assembler's messages; else 0.
} Diagnostic;

typedef LIST(Diagnostic) Diagnostics;

// A build that failed always gives at least one error.
Diagnostics diagnostics_read(Arena *arena, const Build *build);
Diagnostics diagnostics_read_errors(Arena *arena, const Build *build);
