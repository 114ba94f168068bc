// Compiles units, from the cache or on workers. Several can be under way at once.
#pragma once

#include "engine/base/hash.h"
#include "engine/compiler/prelude.h"
#include "engine/workers/pool.h"

// Zeroed, it is idle. One that was started must be finished or abandoned.
typedef struct {
  Worker *worker;
  const Job *job;
  Prelude prelude; // To precompile afterwards.
  Hash key;
  bool cacheable;
  Build build;
} Compilation;

bool compile_start(Task *task, const Unit *unit, Compilation *compilation);
// True when the compiler gave an answer, which is in compilation->build and may be a list of errors.
bool compile_finish(Task *task, Compilation *compilation);
void compile_abandon(Task *task, Compilation *compilation);

bool compile_now(Task *task, const Unit *unit, Build *build);
