// Runs through a script's statements and makes its plan.
#pragma once

#include "engine/launch/reference.h"

typedef struct {
  const char *name, *value;
} Setting;

typedef LIST(Setting) Settings;

typedef struct {
  Settings settings;  // Those that name none of the script's scalars are passed over.
  const char *kernel; // Stands in for the launched kernel of that name, or for the only one; or NULL.
  uint64_t seed;
} PlanOptions;

// What one pass makes. While the lookups have questions pending it is partial, and another pass must follow.
typedef struct {
  Scope scope;
  Plan plan; // Without code and symbols.
  Reference reference;
  Strings kernels; // Each launched kernel once, as C++ spells it.
  bool kernels_pending;
} Planning;

// `planning` must stay where it is.
bool planner_pass(Task *task, const Script *script, const Source *source, Lookups *lookups,
                  const PlanOptions *options, Planning *planning);
