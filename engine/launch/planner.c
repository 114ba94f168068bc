#include "engine/launch/statements.h"

enum { MOST_LOOP_PASSES = 100000 };

bool planner_declare(Planner *planner, SymbolKind kind, const Token *name, Value value) {
  Scope *scope = planner->scope;
  if (value.kind == VALUE_FAILED) return false;
  const Symbol *earlier = scope_find(scope, name);
  if (earlier && (earlier >= scope->symbols.items + planner->block_start || earlier->kind == SYMBOL_BUFFER))
    return SCOPE_FAIL(scope, name, "`%.*s` is already declared on line %d", name->length, name->start,
                      earlier->name->line);
  LIST_PUSH(planner->arena, &scope->symbols, {kind, name, value, .declared = value});
  return true;
}

static bool plan_scalar(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  const Expression *expression = statement->scalar.value;
  Conversion conversion = CONVERT_ASSIGN;
  FOR_EACH (setting, planner->options->settings) {
    if (planner->depth || !token_is(statement->at, setting->name)) continue;
    if (!(expression = script_parse_expression(scope->task, scope->script, setting->value))) return false;
    conversion = CONVERT_ARGUMENT;
  }
  if (is_auto(statement->scalar.type))
    return planner_declare(planner, SYMBOL_SCALAR, statement->at, evaluate(scope, expression));
  Value value = evaluate_type(scope, statement->scalar.type);
  if (value_is_known(value)) value = evaluate_as(scope, expression, value.type, conversion);
  return planner_declare(planner, SYMBOL_SCALAR, statement->at, value);
}

static bool plan_alias(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  TypeName name = statement->alias;
  if (is_auto(name)) return SCOPE_FAIL(scope, statement->at, "an alias needs a type, not auto");
  Value type = evaluate_type(scope, name);
  if (!planner_declare(planner, SYMBOL_TYPE, statement->at, type)) return false;
  if (!value_is_known(type)) return true;
  // A Type's own name has no namespace, and an enumeration's is that of its integer.
  const Symbol *earlier = scope_find(scope, name.span.first);
  const char *written = earlier && earlier->spelling ? earlier->spelling : scope_spell(scope, name.span);
  const Type *builtin = type_builtin(planner->arena, written);
  Text spelling = {planner->arena};
  text_add(&spelling, builtin ? builtin->name : written);
  text_repeat(&spelling, '*', (size_t)name.pointers);
  LIST_LAST(scope->symbols)->spelling = spelling.data;
  return true;
}

static bool plan_assignment(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  const AssignmentStatement *assignment = &statement->assignment;
  const Token *name = statement->at;
  Symbol *symbol = scope_find(scope, name);
  if (symbol && symbol->kind == SYMBOL_BUFFER)
    return SCOPE_FAIL(scope, name,
                      "a buffer gets its contents where it is declared; `swap(x, y);` exchanges two, and "
                      "`cudaMemset(x, 0, sizeof x);` clears one");
  if (!symbol || symbol->kind != SYMBOL_SCALAR)
    return SCOPE_FAIL(scope, name,
                      "`%.*s` is not a scalar of the script; declare it with a type, as in `int %.*s = 8;`",
                      name->length, name->start, name->length, name->start);
  if (!value_is_known(symbol->value)) return true;

  const Expression *operands[] = {&(Expression){EXPRESSION_NAME, name, {name, name + 1}}, assignment->value};
  Expression update = {EXPRESSION_BINARY, &assignment->operation, operands[0]->span,
                       .operands = {operands, 2}};
  const Type *type = symbol->value.type;
  if (symbol->value.kind == VALUE_POINTER)
    type = type_pointer_to(planner->arena, buffer_element(symbol->value));
  symbol->value =
      evaluate_as(scope, assignment->operation.length ? &update : assignment->value, type, CONVERT_ASSIGN);
  return symbol->value.kind != VALUE_FAILED;
}

// As in C++, a string may follow the condition: assert(n > 0 && "why").
static const Expression *without_remark(const Expression *condition) {
  bool has_remark = condition->kind == EXPRESSION_BINARY && token_is(condition->at, "&&") &&
                    condition->operands.items[1]->at->kind == TOKEN_STRING;
  return has_remark ? condition->operands.items[0] : condition;
}

static Value evaluate_condition(Scope *scope, const Expression *condition) {
  return evaluate_as(scope, condition, type_of_format(FORMAT_BOOL), CONVERT_CAST);
}

static bool plan_assert(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  const Expression *condition = without_remark(*statement->arguments.items);
  Strings values = {0};
  for (const Token *token = condition->span.first; token < condition->span.end; token++) {
    const Symbol *symbol = scope_find(scope, token);
    if (symbol && symbol->kind == SYMBOL_BUFFER && token_is(token + 1, "["))
      return SCOPE_FAIL(scope, token,
                        "an assert here is about scalars; for results, write `verify { assert(...); }`");
  }
  Value holds = evaluate_condition(scope, condition);
  planner->has_stopped = holds.kind == VALUE_PENDING; // What follows may make no sense without it.
  if (!value_is_known(holds) || holds.number) return holds.kind != VALUE_FAILED;
  for (const Token *token = condition->span.first; token < condition->span.end; token++) {
    if (token->kind != TOKEN_NAME || token_is_in(token - 1, ". ::") || token_is_in(token + 1, "( ::"))
      continue;
    Value value = evaluate(scope, &(Expression){EXPRESSION_NAME, token, {token, token + 1}});
    if (value.kind == VALUE_NUMBER && !token_is_in(token, "true false"))
      strings_intern(planner->arena, &values,
                     str_printf(planner->arena, "%.*s = %s", token->length, token->start,
                                number_text(planner->arena, value.type->format, value.number)));
  }
  return SCOPE_FAIL(scope, statement->at, "this assert is false%s%s", values.count ? ", with " : "",
                    str_join(planner->arena, values, ", "));
}

static bool plan_statements(Planner *planner, Statements statements);

static bool plan_body(Planner *planner, Statements statements) {
  size_t outer = planner->block_start;
  planner->block_start = planner->scope->symbols.count;
  bool ok = plan_statements(planner, statements);
  planner->scope->symbols.count = planner->block_start;
  planner->block_start = outer;
  return ok;
}

static bool plan_passes(Planner *planner, const Statement *statement) {
  const BlockStatement *block = &statement->block;
  while (!planner->has_stopped) {
    Value holds = block->condition ? evaluate_condition(planner->scope, block->condition)
                                   : value_integer(FORMAT_BOOL, 1);
    planner->has_stopped = holds.kind == VALUE_PENDING;
    if (!value_is_known(holds)) return planner->has_stopped;
    if (!holds.number || !block->repeats)
      return plan_body(planner, holds.number ? block->body : block->otherwise);
    if (++planner->passes > MOST_LOOP_PASSES)
      return SCOPE_FAIL(planner->scope, statement->at,
                        "a script's loops make at most %d passes; check that this one ends",
                        MOST_LOOP_PASSES);
    if (!plan_body(planner, block->body)) return false;
    const Token *jump = planner->jump;
    planner->jump = NULL;
    if (jump && token_is(jump, "break")) break;
    if (!plan_statements(planner, block->step)) return false;
  }
  return true;
}

static bool plan_block(Planner *planner, const Statement *statement) {
  size_t outer = planner->block_start;
  planner->block_start = planner->scope->symbols.count, planner->depth++;
  bool ok = plan_statements(planner, statement->block.start) && plan_passes(planner, statement);
  planner->scope->symbols.count = planner->block_start;
  planner->block_start = outer, planner->depth--;
  return ok;
}

static bool plan_jump(Planner *planner, const Statement *statement) {
  planner->jump = statement->at;
  return true;
}

static const struct {
  bool (*plan)(Planner *planner, const Statement *statement);
  bool ends_setups;
} kinds[] = {
    [STATEMENT_SCALAR] = {plan_scalar},       [STATEMENT_BUFFER] = {plan_buffer},
    [STATEMENT_ALIAS] = {plan_alias},         [STATEMENT_LAUNCH] = {plan_launch, true},
    [STATEMENT_EXPECT] = {plan_expect, true}, [STATEMENT_SETUP] = {plan_setup},
    [STATEMENT_VERIFY] = {plan_verify, true}, [STATEMENT_ASSIGNMENT] = {plan_assignment},
    [STATEMENT_BLOCK] = {plan_block},         [STATEMENT_JUMP] = {plan_jump},
    [STATEMENT_SWAP] = {plan_swap, true},     [STATEMENT_MEMSET] = {plan_memset, true},
    [STATEMENT_ASSERT] = {plan_assert},
};

static bool pass_over(Planner *planner, const Statement *statement) {
  StatementList *ignored = &planner->out->ignored;
  bool is_listed = false;
  FOR_EACH (each, *ignored) is_listed |= *each == statement;
  if (!is_listed) LIST_PUSH(planner->arena, ignored, statement);
  if (statement->kind != STATEMENT_BUFFER || !statement->buffer.variable.first) return true;
  bool is_own = planner->scope->script->text != planner->options->baseline->scope.script->text;
  const Symbol *symbol = scope_find(planner->scope, statement->at);
  return symbol->kind != SYMBOL_BUFFER || planner_bind_variable(planner, statement, symbol->declared, is_own);
}

static bool plan_statement(Planner *planner, const Statement *statement) {
  if (baseline_overrules(planner, statement)) return pass_over(planner, statement);
  bool is_setup = statement_is_setup(statement);
  if (is_setup && planner->setups_end)
    return SCOPE_FAIL(planner->scope, statement->at,
                      "a setup is part of the first contents, so it must come before line %d; "
                      "move it up, or leave out `setup`",
                      planner->setups_end->line);
  if (!is_setup && !planner->setups_end && kinds[statement->kind].ends_setups)
    planner->setups_end = statement->at;
  return kinds[statement->kind].plan(planner, statement);
}

static bool plan_statements(Planner *planner, Statements statements) {
  FOR_EACH (statement, statements)
    if (!planner->has_stopped && !planner->jump && !plan_statement(planner, statement)) return false;
  return true;
}

bool planner_pass(Task *task, const Script *script, const Source *source, Lookups *lookups,
                  const PlanOptions *options, Planning *planning) {
  Plan *plan = &planning->plan;
  *planning =
      (Planning){.scope = {task, script, source, lookups, .tensor_maps = &plan->execution.tensor_maps},
                 .plan.problem.seed = options->seed};
  planning->reference = reference_begin(&planning->scope, &plan->problem, options->baseline);
  Planner planner = {planning, &planning->scope, task->arena, options,
                     .statements = script_all_statements(task->arena, script)};
  if ((options->baseline && !baseline_inherit(&planner)) || !plan_statements(&planner, script->statements))
    return false;
  planning->kernels_pending |= planner.has_stopped;
  FOR_EACH (symbol, planning->scope.symbols) {
    if (symbol->kind == SYMBOL_BUFFER && value_is_known(symbol->declared))
      plan->execution.holders[symbol->declared.buffer] = (uint8_t)symbol->value.buffer;
    if (token_is(symbol->name, "flops") && symbol->value.kind == VALUE_NUMBER)
      plan->flops = value_as_double(symbol->value);
  }
  return true;
}
