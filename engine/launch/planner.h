// Runs through a script's statements and makes its plan.
#pragma once

#include "engine/launch/reference.h"

typedef struct {
  const char *name, *value;
} Setting;

typedef LIST(Setting) Settings;

typedef struct Planning Planning;

typedef struct {
  Settings settings;  // Those that name none of the script's scalars are passed over.
  const char *kernel; // Stands in for the launched kernel of that name, or for the only one; or NULL.
  uint64_t seed;
  const Planning *baseline; // Its finished plan owns the problem; or NULL.
} PlanOptions;

// What one pass makes. While the lookups have questions pending it is partial, and another pass must follow.
struct Planning {
  Scope scope;
  Plan plan; // Without code and symbols.
  Reference reference;
  Strings kernels; // Each launched kernel and the address of each `extern` once, as C++ spells them.
  bool kernels_pending;
  StatementList ignored; // Those that gave way to the baseline's.
};

// `planning` must stay where it is.
bool planner_pass(Task *task, const Script *script, const Source *source, Lookups *lookups,
                  const PlanOptions *options, Planning *planning);
