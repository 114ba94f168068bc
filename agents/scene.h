// Puts what the emulator finds in the source's own terms: its lines, its threads and its variables.
#pragma once

#include "agents/report.h"
#include "engine/compiler/debug_types.h"
#include "engine/launch/program.h"

typedef struct {
  Arena *arena;
  const Program *program;
  Inspection inspection;
  LIST(Location) locations; // By line of the PTX.
  DebugVariables variables;
  LIST(const DebugVariable *) locals; // As in the inspection.
} Scene;

Scene scene_of(Arena *arena, const Program *program);

const PlanLaunch *scene_launch(const Scene *scene, Actor actor);
// Whether its instruction was written on its line, and not inlined from a library.
bool scene_is_own(const Scene *scene, Actor actor);
// The kernel's own line, if the PTX does not say.
Location scene_location(const Scene *scene, Actor actor);
// "line 17", or "util.cuh:17" if that is not the file of `from`.
const char *scene_line(const Scene *scene, Actor actor, Location from);
// " (in the call at kernel.cu:40)" for a helper of another file than its caller's; else "".
const char *scene_call(const Scene *scene, Actor actor);
// Adds the actor's line, and that of its function's call, to the finding's others.
void scene_involve(const Scene *scene, Finding *finding, Actor actor);

// "thread (1,0)", and with `names_block` "thread (1,0) of block 3" if there are several.
const char *scene_thread(const Scene *scene, Actor actor, bool names_block);

typedef struct {
  const char *name;     // "tile"
  const char *element;  // "tile[1][0]", "p[3].x", or "byte 12 of the block's shared memory"
  const char *size;     // "[32][33]" or "48 bytes"
  size_t element_bytes; // Of what its last index counts; 1 if that is not known.
} Naming;

// Its type may be NULL.
DebugVariable scene_variable(const Scene *scene, Datum datum);
// The datum is the actor's.
Naming scene_naming(const Scene *scene, Datum datum, Actor actor);
bool is_same_variable(Datum a, Datum b);
// "; 5 more like it", or "".
const char *more_like_it(Arena *arena, uint64_t count);
