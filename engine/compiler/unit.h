// What goes into one compile, and what comes out.
#pragma once

#include "engine/base/wire.h"

typedef struct {
  const char *name, *text;
} UnitFile;

typedef struct {
  LIST(UnitFile) files; // The first is compiled; the others can be included by name.
  Strings options;
  // Comes after kernels/standins/implicit.h and before all else, and may be precompiled. It includes only the
  // toolkit's headers and embedded ones that are among `files`, never the user's. May be NULL.
  const char *prelude;
  Strings names;   // C++ expressions that name kernels, which instantiates templates.
  bool is_ptx;     // Its one file goes to the assembler, with the options.
  bool reads_disk; // It may include files that are neither here nor the toolkit's, so it cannot be cached.
  bool needs_nvcc; // nvcc compiles it instead of NVRTC.
} Unit;

typedef struct {
  bool ok;
  const char *log;
  const char *ptx; // Also after a failure, if it was the assembler's; else "".
  Bytes cubin;
  Strings symbols; // For each of the unit's names.
} Build;

Codec unit_codec, build_codec;

// Adds the program's own files whose paths start with `prefix`. They are included by those paths.
void unit_add_embedded(Arena *arena, Unit *unit, const char *prefix);
