// Reads a cubin: its variables, and the source lines of its machine code.
#pragma once

#include "engine/compiler/source.h"

#include <libelf.h>

// Over a copy in the arena, which may be changed. Close it with elf_end. NULL if it is not ELF.
Elf *cubin_open(Arena *arena, Bytes cubin);

// The first contents of a __device__ variable. False if there is none of that name.
bool cubin_variable(Arena *arena, Elf *elf, const char *symbol, Bytes *contents);
// The symbols of all __device__ variables.
Strings cubin_variables(Arena *arena, Bytes cubin);

typedef struct {
  const char *symbol;
  uint64_t start; // Functions are laid end to end in an address space of our own.
  Bytes code;     // A kernel's has that of the functions that it calls, unless they were compiled apart.
} CodeFunction;

typedef struct {
  uint64_t address;
  Location location; // For inlined code, the innermost caller that is the user's.
} CodeRow;

typedef struct {
  LIST(CodeFunction) functions;
  LIST(CodeRow) rows; // By address.
} CodeLines;

CodeLines cubin_lines(Arena *arena, const Source *source, Bytes cubin);
// The same with lines of the PTX, and no files.
CodeLines cubin_ptx_lines(Arena *arena, Bytes cubin);
Location code_lines_locate(const CodeLines *lines, const char *symbol, uint64_t offset);
