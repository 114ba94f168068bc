// Asks the compiler what names in the source mean.
//
// The questions are appended to the source's skeleton, not to the source: the kernel's own code stays as the
// user's compiler would make it, and an edit inside a function finds the answers in the cache.
#pragma once

#include "engine/compiler/source.h"
#include "engine/compiler/types.h"

typedef enum {
  LOOKUP_VALUE, // A constant expression.
  LOOKUP_TYPE,
  LOOKUP_KERNEL, // Its type is a function's.
  LOOKUP_MACRO,  // "NAME(a, b)"; its value is the expansion, as a string.
} LookupKind;

typedef struct {
  LookupKind kind;
  const char *text;

  bool answered;
  const char *error; // The compiler's complaint, if the question made no sense.
  const Type *type;
  Bytes value;
} Lookup;

typedef struct {
  LIST(Lookup *) all;
} Lookups;

// Finds the question, or adds it unanswered.
const Lookup *lookups_ask(Arena *arena, Lookups *lookups, LookupKind kind, const char *text);
bool lookups_pending(const Lookups *lookups);
// Answers at least one pending question. Sets `source_is_broken` instead if the source does not compile.
bool lookups_answer(Task *task, Lookups *lookups, const Source *source, Target target,
                    bool *source_is_broken);
