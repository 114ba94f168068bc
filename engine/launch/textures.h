// A script's texture objects.
#pragma once

#include "engine/launch/evaluate.h"
#include "engine/launch/plan.h"

// `texture(buffer, options...)`. A failed value has been reported through the task.
Value texture_evaluate(Scope *scope, const Expression *call);
// Lists the textures that the plan's launches are given, each of the kind that its kernel's code reads.
bool textures_plan(Task *task, const Script *script, const Source *source, Plan *plan);
