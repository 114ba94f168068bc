// What kinds of instruction a kernel's machine code has, and which line of the PTX each came from.
//
// NVIDIA does not document the encoding. This reads only an instruction's opcode and the size of an access,
// which are the same from sm_70 to sm_121, and the tests compare it with nvdisasm. That takes 0.3 s to start,
// and may be absent.
#pragma once

#include "engine/compiler/cubin.h"
#include "engine/compiler/ptx_lines.h"

// X(name, in words)
// clang-format off
#define SASS_KINDS(X) \
  X(OTHER, "other") X(INTEGER, "integer") X(FP16, "fp16") X(FP32, "fp32") X(FP64, "fp64") \
  X(SPECIAL, "special") X(CONVERSION, "conversion") X(TENSOR, "tensor") X(GLOBAL, "global") \
  X(SHARED, "shared") X(LOCAL, "local") X(GENERIC, "generic") X(CONSTANT, "constant") X(TEXTURE, "texture") \
  X(ATOMIC, "atomic") X(ASYNC_COPY, "cp.async") X(TMA, "tma") X(WARP, "warp") X(BARRIER, "barrier") \
  X(CONTROL, "control")
// clang-format on

#define SASS_ENUMERATOR(name, words) SASS_##name,
typedef enum { SASS_KINDS(SASS_ENUMERATOR) SASS_KIND_COUNT } SassKind;

typedef struct {
  const char *mnemonic; // Without modifiers; NULL if it is not known.
  SassKind kind;
  bool is_store;
  bool counts_lanes;    // ATOMS.POPC.INC
  unsigned bytes;       // For each lane of a plain load or store; else 0.
  const char *function; // The symbol that `offset` counts from.
  uint32_t offset;
  const PtxLine *origin; // NULL in the assembler's own routines, such as the slow path of a division.
} SassInstruction;

typedef struct {
  PtxLines ptx;               // Of the kernel and of what it calls.
  LIST(SassInstruction) sass; // None if the code is for an older GPU, or lacks lines.
} KernelCode;

// For each kernel of a build, this is read once.
typedef struct {
  PtxLines ptx;
  const PtxLine *
      *by_line; // The first instruction on each line of the PTX, up to the last that has one; or NULL.
  CodeLines machine;
  int capability;
} BuildCode;

BuildCode build_code_read(Arena *arena, const Source *source, const Build *build, int capability);
KernelCode kernel_code_read(Arena *arena, const BuildCode *build, const char *symbol);
// NULL if that line has no instruction.
const PtxLine *build_code_line(const BuildCode *build, int ptx_line);

// Whether it saves or restores a register, and is no access of the PTX's own.
bool sass_is_spill(const SassInstruction *instruction);
const char *sass_kind_name(SassKind kind);
