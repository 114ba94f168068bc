// Carries the script's device code into the reference code, with a declaration for each name that it uses.
// Only values, types and macro expansions cross over from the source, so the kernel cannot change the answer.
#pragma once

#include "engine/compiler/items.h"
#include "engine/launch/evaluate.h"
#include "engine/launch/plan.h"
#include "engine/launch/reference_types.h"

// Piece i of device code is compiled as a file named SLICE_PREFIX i, which ties errors to the script.
#define SLICE_PREFIX "/cuda-mcp/script-"

// The device code of one kernel.
typedef struct {
  Scope *scope;
  const Problem *problem;
  ReferenceTypes *types;
  Spans *slices;
  Strings bound;     // The names that are declared already.
  Text declarations; // For the start of the kernel.
  Text cleanup;      // For after it.
  Spans atomic;      // The elements whose updates must be atomic.
  bool is_verify;    // Then it has its own assert, and initial().
} DeviceCode;

// The code as C++, or NULL on failure. It is incomplete while the scope has questions pending.
const char *device_code_translate(DeviceCode *code, Span span);

// Which copy of a buffer a name means.
typedef enum { COPY_INITIAL, COPY_FINAL, COPY_STAGED, COPY_SCRATCH } BufferCopy;

// `index` is the buffer's, or for a scratch copy the check's.
void device_code_bind_buffer(DeviceCode *code, const char *name, Value buffer, BufferCopy copy, int index);

static inline bool asks_for_initial(const Token *token) {
  return token_is(token, "initial") && token_is(token + 1, "(") && token[2].kind == TOKEN_NAME &&
         token_is(token + 3, ")");
}
