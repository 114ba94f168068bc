#include "engine/compiler/compile.h"

#include "engine/base/toolkit.h"
#include "engine/compiler/assembler.h"
#include "engine/compiler/cache.h"
#include "engine/compiler/nvcc.h"
#include "engine/compiler/nvrtc.h"

// Raise this when Build, or what the worker adds to a unit's options, changes.
enum { CACHE_FORMAT = 3 };
// A compile that is faster than this has too little to gain from precompiled headers.
static const double SLOW_COMPILE_S = 0.06;

static Hash key_of(Arena *arena, const Unit *unit) {
  const char *compiler = toolkit_find()->identity;
  Bytes encoded = wire_encode(arena, unit_codec, unit);
  return XXH3_128bits_withSeed(encoded.data, encoded.size, XXH64(compiler, strlen(compiler), CACHE_FORMAT));
}

// A failure may come from the machine, such as a header that is yet to be installed.
static bool remember(Arena *arena, const Compilation *compilation) {
  if (compilation->build.ok && compilation->cacheable)
    cache_write(arena, compilation->key, wire_encode(arena, build_codec, &compilation->build));
  return true;
}

static Worker *choose_worker(Task *task, const Unit *unit, Compilation *compilation) {
  Prelude prelude = prelude_of(task->arena, unit);
  WorkerRole specialist = {WORKER_COMPILER, .specialty = prelude.key};
  Worker *worker = prelude.key ? worker_acquire_prepared(task, specialist) : NULL;
  if (worker) return worker;
  compilation->prelude = prelude;
  return worker_acquire(task, (WorkerRole){WORKER_COMPILER});
}

bool compile_start(Task *task, const Unit *unit, Compilation *compilation) {
  if (!toolkit_require(task)) return false;
  *compilation = (Compilation){.key = key_of(task->arena, unit), .cacheable = !unit->reads_disk};
  Bytes cached;
  if (compilation->cacheable && cache_read(task->arena, compilation->key, &cached) &&
      wire_decode(task->arena, cached, build_codec, &compilation->build))
    return true;
  // The assembler is a process of its own already.
  if (unit->is_ptx) return assemble(task, unit, &compilation->build) && remember(task->arena, compilation);
  compilation->worker = choose_worker(task, unit, compilation);
  compilation->job = unit->needs_nvcc ? &nvcc_compile_job : &nvrtc_compile_job;
  if (compilation->worker && worker_send(task, compilation->worker, compilation->job, unit)) return true;
  compile_abandon(task, compilation);
  return false;
}

bool compile_finish(Task *task, Compilation *compilation) {
  if (!compilation->worker) return true;
  Build *build = &compilation->build;
  bool answered = worker_receive(task, compilation->worker, compilation->job, build);
  compile_abandon(task, compilation);
  const Prelude *prelude = &compilation->prelude;
  if (answered && prelude->key && build->seconds > SLOW_COMPILE_S)
    workers_prepare((WorkerRole){WORKER_COMPILER, .specialty = prelude->key}, &nvrtc_precompile_job,
                    &prelude->unit);
  return answered && remember(task->arena, compilation);
}

void compile_abandon(Task *task, Compilation *compilation) {
  if (compilation->worker) worker_release(task, compilation->worker);
  compilation->worker = NULL;
}

bool compile_now(Task *task, const Unit *unit, Build *build) {
  Compilation compilation;
  if (!compile_start(task, unit, &compilation) || !compile_finish(task, &compilation)) return false;
  *build = compilation.build;
  return true;
}
