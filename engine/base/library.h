// Loading NVIDIA's libraries at run time.
#pragma once

#include "engine/base/task.h"

typedef struct {
  const char *name;
  void **address;
  bool required; // An optional one that is absent stays NULL.
} LibrarySymbol;

// A library lists its functions once, as X(name, required), and these make a struct and its table from
// that. A name that the vendor's header turns into name_v2 is looked up as name_v2.
#define LIBRARY_FIELD(name, required) __typeof__(name) *name;
#define LIBRARY_SYMBOL_TEXT(name) #name
#define LIBRARY_SYMBOL(library, name, required)                                                              \
  {LIBRARY_SYMBOL_TEXT(name), (void **)&(library).name, required},

bool library_load(Task *task, const char *path, const LibrarySymbol *symbols, size_t count);
// For a library that comes with the driver: also looks where containers, WSL and NixOS put it.
bool library_load_from_driver(Task *task, const char *name, const LibrarySymbol *symbols, size_t count);
// Loads what matches `pattern` beside `path`, so that a library which opens it by bare name finds it.
void library_preload_beside(Arena *arena, const char *path, const char *pattern);
