// The types of a cubin's variables, from the DWARF of a -G build.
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
