// Evaluates a script's host expressions, asking the source for the names that the script does not declare.
#pragma once

#include "engine/compiler/lookup.h"
#include "engine/launch/plan.h"
#include "engine/launch/script.h"

typedef enum { SYMBOL_SCALAR, SYMBOL_BUFFER, SYMBOL_TYPE } SymbolKind;

typedef struct {
  SymbolKind kind;
  const Token *name;
  Value value;          // A buffer's points to its whole array. A type's has only its `type`.
  const char *spelling; // Of a type, as the source knows it.
  Value declared;       // What it was before any swap or assignment.
} Symbol;

typedef struct {
  Task *task;
  const Script *script;
  const Source *source;
  Lookups *lookups;
  LIST(Symbol) symbols;
  bool is_expansion;       // The expression is a macro's, with no macro left in it.
  TensorMaps *tensor_maps; // Gains those that expressions make.
} Scope;

#define SCOPE_FAIL(scope, at, ...) SCRIPT_FAIL((scope)->task, (scope)->script, at, __VA_ARGS__)

// The innermost of that name, or NULL.
Symbol *scope_find(const Scope *scope, const Token *name);

// In all of these a failed value has been reported through the task.
Value evaluate(Scope *scope, const Expression *expression);
// As the initial value of a `type`, which may be braces.
Value evaluate_as(Scope *scope, const Expression *expression, const Type *type, Conversion conversion);
// A known result has only its `type`.
Value evaluate_type(Scope *scope, TypeName name);
// A whole number from `least` up. `what` names it in the message.
Value evaluate_count(Scope *scope, const Expression *expression, int64_t least, const char *what);
// What the source says of `text`, which stands at `at` in the script.
Value evaluate_lookup(Scope *scope, LookupKind kind, const char *text, const Token *at);

// The span as C++ that means the same in the source: with the script's scalars and types written out.
// NULL while one of them is pending.
const char *scope_spell(Scope *scope, Span span);
const Type *buffer_element(Value buffer);
bool is_math_function(const char *name);
