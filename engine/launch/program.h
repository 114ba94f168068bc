// From a source and a script to compiled code and a plan, with the compiles side by side.
#pragma once

#include "engine/arch/occupancy.h"
#include "engine/compiler/kernels.h"
#include "engine/launch/planner.h"

typedef struct {
  Source source;
  bool has_script;
  Script script; // Parsed.
  PlanOptions options;
  Target target;
  bool is_emulated; // Then the engine's own kernels need not be assembled.
  bool wants_debug_build;

  // Made by the functions below. With a source that does not compile they succeed, and set only `build`.
  const char *nvrtc_complaint; // Why the source went to nvcc, if it did.
  Build build;
  Build debug_build; // With -G, if that was wanted.
  Kernels kernels;
  Plan plan;
  const Planning *planning; // For a candidate that takes this as its baseline.
} Program;

// Compiles the source, instantiating the templates that the script or the options name.
bool program_compile(Task *task, Program *program);
// Also makes the plan, ready for a device. It needs a script.
bool program_plan(Task *task, Program *program);

// The same plan with the code of its debug build, but the resources of the optimised one. False if there is
// none.
bool program_unoptimised(Arena *arena, const Program *program, Program *unoptimised);

static inline BlockNeeds kernel_needs(const Kernel *kernel, const LaunchShape *shape) {
  return (BlockNeeds){(int)volume_of(shape->block), kernel->registers, kernel->barriers,
                      (size_t)kernel->shared_bytes, shape->shared_bytes};
}

// Its own, or its baseline's.
static inline const Script *program_script_of(const Program *program, const Token *token) {
  bool is_own = !program->options.baseline || script_holds(&program->script, token);
  return is_own ? &program->script : program->options.baseline->scope.script;
}
