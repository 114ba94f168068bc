// The types and places of a cubin's variables, from the DWARF of a -G build.
#pragma once

#include "engine/compiler/types.h"

#include <libelf.h>

typedef struct {
  const char *name;
  const Type *type;
} TypedVariable;

typedef LIST(TypedVariable) TypedVariables;

// The file-level variables whose names start with `prefix`.
TypedVariables debug_types_read(Arena *arena, Elf *elf, const char *prefix);

typedef enum { STORAGE_STATIC, STORAGE_SHARED, STORAGE_STACK, STORAGE_PARAMETER } Storage;

typedef struct {
  const char *name;
  const Type *type;
  Storage storage;
  const char *symbol; // Its own if it is static, and otherwise its function's.
  size_t position;    // Its offset among the function's local variables, or its index among the parameters.
} DebugVariable;

typedef LIST(DebugVariable) DebugVariables;

// All that are in memory, and the parameters. A function's shared ones need RENDER_DEBUG.
DebugVariables debug_variables_read(Arena *arena, Elf *elf);
