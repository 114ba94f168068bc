// What the parts of the planner share. Each `plan_` function takes one statement.
#pragma once

#include "engine/launch/planner.h"

static const uint64_t MOST_BUFFER_BYTES = 1ULL << 40;

typedef struct {
  Planning *out;
  Scope *scope;
  Arena *arena;
  const PlanOptions *options;
  Strings owned;            // The names that the baseline's problem depends on.
  StatementList statements; // All of the script's.

  size_t block_start; // The first symbol of the innermost block.
  int depth;
  size_t passes;           // Of all loops together.
  const Token *jump;       // The `break` or `continue` that is under way.
  bool has_stopped;        // At a condition that the source has yet to answer.
  const Token *setups_end; // The first statement that no setup may follow.
} Planner;

// Gathers the states of several values: pending if any is, so that one pass asks all their questions.
static inline bool track(Value value, bool *is_pending) {
  *is_pending |= value.kind == VALUE_PENDING;
  return value.kind != VALUE_FAILED;
}

static inline bool is_auto(TypeName type) { return type.span.first == type.span.end; }

bool planner_declare(Planner *planner, SymbolKind kind, const Token *name, Value value);

bool plan_buffer(Planner *planner, const Statement *statement);
bool plan_swap(Planner *planner, const Statement *statement);
bool plan_memset(Planner *planner, const Statement *statement);
bool plan_launch(Planner *planner, const Statement *statement);
bool plan_expect(Planner *planner, const Statement *statement);
bool plan_setup(Planner *planner, const Statement *statement);
bool plan_verify(Planner *planner, const Statement *statement);

// Has the buffer stand for the variable that the statement names. Unless it `is_required`, the source may
// lack one.
bool planner_bind_variable(Planner *planner, const Statement *statement, Value buffer, bool is_required);

// Starts a candidate's plan from its baseline's problem.
bool baseline_inherit(Planner *planner);
// Whether the statement is the baseline's business.
bool baseline_overrules(const Planner *planner, const Statement *statement);
