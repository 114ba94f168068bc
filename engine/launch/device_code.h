// Carries the script's device code into the reference code, with a declaration for each name that it uses.
// Only values, types and macro expansions cross over from the source, so the kernel cannot change the answer.
#pragma once

#include "engine/launch/evaluate.h"
#include "engine/launch/plan.h"
#include "engine/launch/reference_types.h"

// Piece i of device code is compiled as a file named SLICE_PREFIX i, which ties errors to the script.
#define SLICE_PREFIX "/cuda-mcp/script-"

typedef LIST(Span) Slices;

// The device code of one kernel.
typedef struct {
  Scope *scope;
  const Problem *problem;
  ReferenceTypes *types;
  Slices *slices;
  Strings bound;     // The names that are declared already.
  Text declarations; // For the start of the kernel.
  Text cleanup;      // For after it.
  Slices atomic;     // The elements whose updates must be atomic.
} DeviceCode;

// The code as C++, or NULL on failure. It is incomplete while the scope has questions pending.
const char *device_code_translate(DeviceCode *code, Span span);
// Declares `name` as the buffer: its first contents, or the scratch copy of check number `check`.
void device_code_bind_buffer(DeviceCode *code, const char *name, Value buffer, int check);
enum { FIRST_CONTENTS = -1 };
