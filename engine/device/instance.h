// An execution loaded on a machine: its module, variables, textures and tensor maps, over a problem's
// buffers.
#pragma once

#include "engine/device/problem.h"

typedef struct {
  Region variable, initial;
} SavedVariable;

// Zeroed, it is closed.
typedef struct {
  const ResidentProblem *problem;
  Arena arena; // Holds what follows.
  Execution execution;
  Module *module;
  bool keeps_module; // It is not unloaded when another takes its place.
  LIST(SavedVariable) variables;
  Address buffers[MOST_BUFFERS]; // As kernels see them: an `extern` is the variable itself.
  LIST(Texture) textures;        // As the execution lists them.
  uint8_t *tensor_maps;          // The same, encoded.
  Region tensor_map_copies;
} Instance;

// Closes it first. Call instance_close also after a failure.
bool instance_open(Task *task, Instance *instance, const ResidentProblem *problem,
                   const Execution *execution);
void instance_close(Instance *instance);
// Loads the code anew. The variables are right again after a reset.
bool instance_reload(Task *task, Instance *instance);

// Puts back the first contents of these buffers, and of all variables.
bool instance_reset(Task *task, Instance *instance, BufferSet buffers);
// Makes what the variables hold now their first contents.
bool instance_keep_variables(Task *task, const Instance *instance);
// Copies each `extern` to its buffer, where checks can see it.
bool instance_collect_externs(Task *task, const Instance *instance);

// Does the memsets that follow so many launches.
bool instance_fill(Task *task, const Instance *instance, size_t launches_before);
// `call` has what is only for the emulator.
bool instance_launch(Task *task, const Instance *instance, const PlanLaunch *launch, Call call, Fault *fault);
