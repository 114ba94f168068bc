// Which kernel a launch means: its namespace, its overload, and the template arguments that C++ would deduce.
#pragma once

#include "engine/launch/evaluate.h"

typedef struct {
  const char *name;    // "ns::scale<float>"
  const char *address; // What names it alone to the compiler; NULL while that depends on a pending question.
  const Type *type;    // NULL while it is pending.
  const Declaration *declaration; // NULL if the source's outline does not have it.
  Strings defaults;               // Of its last parameters, as C++.
} Callee;

// `name` is as the launch at `at` spells it.
bool callee_choose(Scope *scope, const char *name, Expressions arguments, const Token *at, Callee *callee);
bool callee_takes(const Callee *callee, size_t argument_count);
Value callee_default(Scope *scope, const Callee *callee, size_t parameter, const Token *at);
