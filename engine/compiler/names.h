// A table of the names in a source.
#pragma once

#include "engine/compiler/outline.h"

enum { MOST_MACRO_DEPTH = 64 };

typedef struct {
  const char *start;
  size_t length;
  bool is_used;              // By the code that is kept.
  bool is_std;               // It is used as std::name.
  bool is_scope;             // It is used as name::, or after `using namespace`.
  bool is_host;              // A host function or variable has it.
  LIST(struct Part *) parts; // What declares it.
  LIST(const Declaration *) macros;
  LIST(int) undefined_in; // Files.
  // For a macro, so that none is expanded twice.
  bool is_studied, declares_host_code;
  unsigned last_search;
} Name;

// Zeroed apart from `arena`, it is empty.
typedef struct {
  Arena *arena;
  Name **slots;
  size_t count, capacity;
  unsigned searches;
} Names;

// Adds it if it is new. Its text must last.
Name *names_get(Names *names, const char *start, size_t length);
// NULL if it is not there.
const Name *names_find(const Names *names, const char *name);
// Whether the span has one of the words, itself or through the source's macros.
bool names_mention(Names *names, Span span, const char *words);

static inline Name *name_of(Names *names, const Token *token) {
  return names_get(names, token->start, (size_t)token->length);
}

#define FOR_NAMES(name, names)                                                                               \
  for (Name **slot_ = (names)->slots, *name; slot_ && slot_ < (names)->slots + (names)->capacity; slot_++)   \
    if ((name = *slot_))
