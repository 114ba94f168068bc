// What a source declares at file level, found from its tokens without preprocessing them. Both arms of an
// #if are listed, so this says what to ask the compiler, never what is true.
#pragma once

#include "engine/compiler/items.h"

typedef enum {
  DECLARED_MACRO,
  DECLARED_FUNCTION_MACRO,
  DECLARED_CONSTANT,
  DECLARED_ENUMERATOR,
  DECLARED_TYPE,
  DECLARED_NAMESPACE,
  DECLARED_KERNEL,
  DECLARED_TEMPLATE_KERNEL,
} DeclaredKind;

typedef struct {
  DeclaredKind kind;
  const char *name;
  const char *scope; // "a::b::", or ""
  int file;
  const Token *at; // The name.
  Span whole;      // From the declaration's first token; a kernel's ends after its parameters.
  Span value;      // A macro's replacement, or what follows the = of a constant, an enumerator or an alias.
  Span parameters; // Inside the parentheses of a kernel or a function macro.
  Span template_parameters; // Of a kernel.
} Declaration;

static inline bool declaration_is_macro(const Declaration *declaration) {
  return declaration->kind == DECLARED_MACRO || declaration->kind == DECLARED_FUNCTION_MACRO;
}

typedef struct {
  LIST(Declaration) declarations;
} Outline;

// Adds one file's declarations. `in_body[i]` becomes true where token i is inside the body of a device
// function that no type or constant can depend on.
void outline_add_file(Arena *arena, Outline *outline, int file, Tokens tokens, Items items, bool *in_body);
// The last declaration of `name`, or NULL.
const Declaration *outline_find(const Outline *outline, const char *name);

static inline bool declares_kernel(const Declaration *declaration) {
  return declaration->kind == DECLARED_KERNEL || declaration->kind == DECLARED_TEMPLATE_KERNEL;
}
