// What a candidate takes from its baseline's script, and what it may say for itself.
#include "engine/launch/statements.h"

static void note_names(Arena *arena, Span span, Strings *names) {
  for (const Token *token = span.first; token < span.end; token++)
    if (token->kind == TOKEN_NAME) strings_intern(arena, names, token_text(arena, token));
}

static void note_needs(Arena *arena, const Statement *statement, Strings *names) {
  if (statement_is_setup(statement)) return note_names(arena, statement->whole, names);
  bool is_needed = strings_find(*names, token_text(arena, statement->at)) >= 0;
  switch (statement->kind) {
  case STATEMENT_SCALAR:
    if (is_needed) note_names(arena, statement->scalar.type.span, names);
    return is_needed ? note_names(arena, statement->scalar.value->span, names) : (void)0;
  case STATEMENT_ALIAS: return is_needed ? note_names(arena, statement->alias.span, names) : (void)0;
  case STATEMENT_LAUNCH:
    FOR_EACH (argument, statement->launch.arguments) note_names(arena, (*argument)->span, names);
    return;
  case STATEMENT_BLOCK:
    return statement->block.condition ? note_names(arena, statement->block.condition->span, names) : (void)0;
  case STATEMENT_BUFFER:
  case STATEMENT_EXPECT:
  case STATEMENT_VERIFY: return note_names(arena, statement->whole, names);
  default: return;
  }
}

// A texture or a tensor map belongs to the kernel that reads it.
static bool is_handle(Value value) {
  FOR_EACH (address, value.addresses)
    if (address->tensor_map || address->sampling) return true;
  return false;
}

// All but the scalars that only shape the baseline's own launches.
static Strings owned_names(Arena *arena, const Scope *baseline) {
  Strings needed = {0}, owned = {0};
  LIST_PUSH(arena, &needed, "flops");
  StatementList statements = script_all_statements(arena, baseline->script);
  for (size_t i = statements.count; i-- > 0;) note_needs(arena, statements.items[i], &needed);
  FOR_EACH (symbol, baseline->symbols) {
    const char *name = token_text(arena, symbol->name);
    if (strings_find(needed, name) >= 0 && !is_handle(symbol->declared)) LIST_PUSH(arena, &owned, name);
  }
  return owned;
}

#define COPY_LIST(arena, list)                                                                               \
  ((list).items = arena_copy(arena, (list).items, (list).count * sizeof *(list).items),                      \
   (list).capacity = (list).count)

static void inherit_problem(Arena *arena, const Plan *baseline, Problem *problem) {
  *problem = baseline->problem;
  COPY_LIST(arena, problem->buffers);
  COPY_LIST(arena, problem->steps);
  problem->wants_baselines_outputs = !problem->checks.count && !problem->properties.count;
  if (problem->wants_baselines_outputs || baseline->execution.setups.count)
    problem->baseline = baseline->execution;
  for (int i = 0; problem->wants_baselines_outputs && i < (int)problem->buffers.count; i++)
    LIST_PUSH(arena, &problem->checks, {i, .at = problem->buffers.items[i].at});
}

bool baseline_inherit(Planner *planner) {
  const Planning *baseline = planner->options->baseline;
  Scope *scope = planner->scope;
  inherit_problem(planner->arena, &baseline->plan, &planner->out->plan.problem);
  planner->owned = owned_names(planner->arena, &baseline->scope);
  FOR_EACH (symbol, baseline->scope.symbols) {
    const char *name = token_text(planner->arena, symbol->name);
    bool is_replaced = is_handle(symbol->declared);
    FOR_EACH (statement, scope->script->statements)
      is_replaced |= statement->kind <= STATEMENT_ALIAS && tokens_equal(statement->at, symbol->name);
    if (is_replaced && strings_find(planner->owned, name) < 0) continue;
    LIST_PUSH(planner->arena, &scope->symbols,
              {symbol->kind, symbol->name, symbol->declared, symbol->spelling, symbol->declared});
  }
  FOR_EACH (statement, baseline->scope.script->statements)
    if (statement->kind == STATEMENT_BUFFER && statement->buffer.variable.first &&
        !planner_bind_variable(planner, statement, scope_find(scope, statement->at)->declared, false))
      return false;
  return true;
}

bool baseline_overrules(const Planner *planner, const Statement *statement) {
  if (!planner->options->baseline) return false;
  if (statement_is_setup(statement) || statement->kind == STATEMENT_EXPECT ||
      statement->kind == STATEMENT_VERIFY)
    return true;
  return statement->kind <= STATEMENT_ALIAS && !planner->depth &&
         strings_find(planner->owned, token_text(planner->arena, statement->at)) >= 0;
}
