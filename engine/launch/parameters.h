// A kernel's parameters and template parameters, as its declaration writes them.
#pragma once

#include "engine/compiler/source.h"
#include "engine/compiler/types.h"

typedef struct {
  Span declarator;   // Its type and its name.
  const Token *name; // NULL if it has none.
  Span fallback;     // Its default; empty if it has none.
} Parameter;

typedef LIST(Parameter) Parameters;

// Splits at the commas that are outside all brackets, angle brackets included.
Parameters parameters_split(Arena *arena, Span list);
// Each once, with its namespace.
Strings kernel_names(Arena *arena, const Source *source);
// With its namespace, which a Type's own name lacks.
const char *type_spelling(Arena *arena, const Outline *outline, const Type *type);

static inline bool parameter_has_default(const Parameter *parameter) {
  return parameter->fallback.first != parameter->fallback.end;
}

static inline bool parameter_is_type(const Parameter *parameter) {
  return token_is_in(parameter->declarator.first, "typename class") &&
         !span_find(parameter->declarator, "::");
}

static inline bool token_is_qualifier(const Token *token) {
  return token_is_in(token, "const volatile __restrict__ __restrict __grid_constant__ struct");
}
