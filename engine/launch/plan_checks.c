// The statements whose code runs on the device: expect, verify and setup.
#include "engine/launch/statements.h"

#include <inttypes.h>

enum { MOST_STEPS = 1000 };

// A lone name is the index of its dimension, unless it is a constant of the script or of the source.
static const char *index_name(Planner *planner, const Expression *index) {
  if (index->kind != EXPRESSION_NAME || index->span.end != index->at + 1) return NULL;
  const char *name = token_text(planner->arena, index->at);
  const Symbol *symbol = scope_find(planner->scope, index->at);
  if (symbol) return symbol->kind == SYMBOL_SCALAR ? NULL : name;
  const Declaration *declaration = outline_find(&planner->scope->source->outline, name);
  bool is_constant =
      declaration && declaration->kind <= DECLARED_ENUMERATOR && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
  return is_constant ? NULL : name;
}

static bool add_axis(Planner *planner, Axes *axes, Axis axis, const Token *at) {
  FOR_EACH (other, *axes)
    if (axis.name && other->name && str_equal(axis.name, other->name))
      return SCOPE_FAIL(planner->scope, at, "each index needs a name of its own");
  LIST_PUSH(planner->arena, axes, axis);
  return true;
}

static bool plan_indices(Planner *planner, Expectation *expectation, bool *is_pending) {
  Scope *scope = planner->scope;
  const ExpectStatement *expect = &expectation->statement->expect;
  const PlanBuffer *buffer = &planner->out->plan.problem.buffers.items[expectation->buffers.items->buffer];
  if (!expect->indices.count && buffer->shape.count == 1) return true;
  if (expect->indices.count != buffer->shape.rank)
    return SCOPE_FAIL(scope, *expect->buffers.items, "`%s` has %s, so write `%s%.*s`", buffer->name,
                      str_count(planner->arena, buffer->shape.rank, "dimension"), buffer->name,
                      3 * (int)buffer->shape.rank, "[i][j][k][p][q][r]");
  for (size_t i = 0; i < buffer->shape.rank; i++) {
    const Expression *index = expect->indices.items[i];
    // As a constant it would quietly check one slice.
    if (index->kind == EXPRESSION_NAME && token_is_in(index->at, "i j k") && !index_name(planner, index))
      return SCOPE_FAIL(scope, index->at,
                        "`%c` is a scalar of the script; give this index another name, or write `%c + 0` for "
                        "that one position",
                        *index->at->start, *index->at->start);
    Axis axis = {index_name(planner, index), buffer->shape.extents[i]};
    Value position = axis.name ? value_integer(FORMAT_I64, 0) : evaluate_count(scope, index, 0, "an index");
    if (!track(position, is_pending))
      return FAIL(scope->task,
                  "%s\nAn index is a new name or a constant. For anything else, assign: "
                  "`expect %s for (i < n) { ... }`",
                  scope->task->failure.message, buffer->name);
    if ((axis.position = position.number) >= axis.extent)
      return SCOPE_FAIL(scope, index->span.first,
                        "this is the constant %" PRIu64 ", and the dimension has %" PRIu64
                        " elements; to cover them all, use a name that is not declared",
                        axis.position, axis.extent);
    if (!add_axis(planner, &expectation->axes, axis, index->at)) return false;
  }
  return true;
}

static bool plan_member(Planner *planner, Expectation *expectation) {
  Span member = expectation->statement->expect.member;
  const Type *type = buffer_element(*expectation->buffers.items);
  for (const Token *name = member.first + 1; name < member.end; name += 2) {
    const Field *field = type->fields.items, *end = field + type->fields.count;
    for (; field < end && !token_is(name, field->name); field++)
      expectation->first_lane += type_lane_count(field->type);
    if (field == end)
      return SCOPE_FAIL(planner->scope, name, "%s has no member `%.*s`", type->name, name->length,
                        name->start);
    type = field->type;
  }
  expectation->lane_count = type_lane_count(type);
  return true;
}

static bool plan_loops(Planner *planner, Expectation *expectation, bool *is_pending) {
  double points = 1;
  FOR_EACH (loop, expectation->statement->expect.loops) {
    Value bound = evaluate_count(planner->scope, loop->bound, 1, "a bound");
    if (!track(bound, is_pending)) return false;
    if ((points *= (double)bound.number) > (double)MOST_BUFFER_BYTES)
      return SCOPE_FAIL(planner->scope, loop->name, "this loop is over the limit of 2^40 passes");
    if (!add_axis(planner, &expectation->axes, (Axis){token_text(planner->arena, loop->name), bound.number},
                  loop->name))
      return false;
  }
  return true;
}

static bool plan_tolerance(Planner *planner, Expressions given, Tolerance *tolerance, bool *is_pending) {
  *tolerance = (Tolerance){.is_custom = given.count};
  for (size_t i = 0; i < given.count; i++) {
    Value value = evaluate_as(planner->scope, given.items[i], type_of_format(FORMAT_F64), CONVERT_CAST);
    if (!track(value, is_pending)) return false;
    double amount = double_of(value.number);
    if (amount < 0 || !is_finite(amount))
      return SCOPE_FAIL(planner->scope, given.items[i]->at, "a tolerance is finite, and 0 or more");
    *(i ? &tolerance->absolute : &tolerance->relative) = amount;
  }
  return true;
}

bool plan_expect(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  const ExpectStatement *expect = &statement->expect;
  Problem *problem = &planner->out->plan.problem;
  Expectation expectation = {.statement = statement, .first_check = (int)problem->checks.count};
  bool is_pending = false, assigns = expect->form == EXPECT_ASSIGNMENTS;
  FOR_EACH (name, expect->buffers) {
    const Symbol *symbol = scope_find(scope, *name);
    if (!symbol || symbol->kind != SYMBOL_BUFFER)
      return SCOPE_FAIL(scope, *name, "`%.*s` is not a buffer that is declared above", (*name)->length,
                        (*name)->start);
    track(symbol->declared, &is_pending);
    LIST_PUSH(planner->arena, &expectation.buffers, symbol->declared);
  }
  bool has_buffers = expectation.buffers.count && !is_pending;
  Tolerance tolerance;
  if (!plan_tolerance(planner, expect->tolerance, &tolerance, &is_pending) ||
      !plan_loops(planner, &expectation, &is_pending))
    return false;
  if (has_buffers && !assigns &&
      !(plan_indices(planner, &expectation, &is_pending) && plan_member(planner, &expectation)))
    return false;
  if (is_pending) return reference_ask_ahead(&planner->out->reference, expect->code);
  FOR_EACH (buffer, expectation.buffers) {
    if (problem->checks.count == MOST_CHECKS)
      return SCOPE_FAIL(scope, statement->at, "a script has at most %d checks", MOST_CHECKS);
    LIST_PUSH(planner->arena, &problem->checks, {buffer->buffer, tolerance, assigns, statement->at});
  }
  return reference_add_expectation(&planner->out->reference, &expectation);
}

// The buffers that the code names, apart from those inside initial().
static void find_buffers(Planner *planner, Expectation *expectation, bool *is_pending) {
  Span code = expectation->statement->expect.code;
  BufferSet found = 0;
  for (const Token *token = code.first; token < code.end; token++) {
    const Symbol *symbol = scope_find(planner->scope, token);
    if (!symbol || symbol->kind != SYMBOL_BUFFER || token_is(token - 1, ".")) continue;
    Value buffer = symbol->declared;
    track(buffer, is_pending);
    if (!value_is_known(buffer) || set_has(found, (size_t)buffer.buffer)) continue;
    bool is_scalar = planner->out->plan.problem.buffers.items[buffer.buffer].is_scalar;
    if (is_scalar
            ? asks_for_initial(token - 2)
            : !token_is(token + 1, "[") && !(token_is(token - 1, "*") && token_is_in(token - 2, "( { ; = ,")))
      continue;
    found |= 1ULL << buffer.buffer;
    LIST_PUSH(planner->arena, &expectation->buffers, buffer);
  }
}

bool plan_setup(Planner *planner, const Statement *statement) {
  Expectation setup = {statement};
  bool is_pending = false;
  find_buffers(planner, &setup, &is_pending);
  if (!plan_loops(planner, &setup, &is_pending)) return false;
  planner->has_stopped = is_pending; // What has contents depends on it.
  if (is_pending) return reference_ask_ahead(&planner->out->reference, statement->expect.code);
  if (!setup.buffers.count)
    return SCOPE_FAIL(planner->scope, statement->at,
                      "this setup assigns to no buffer that is declared above");
  if (planner->out->plan.problem.steps.count > MOST_STEPS)
    return SCOPE_FAIL(planner->scope, statement->at,
                      "there are too many setups; move the loop inside the braces");
  if (!reference_add_setup(&planner->out->reference, &setup)) return false;
  FOR_EACH (buffer, setup.buffers)
    planner->out->plan.problem.buffers.items[buffer->buffer].has_contents = true;
  return true;
}

bool plan_verify(Planner *planner, const Statement *statement) {
  Expectation property = {statement};
  bool is_pending = false;
  find_buffers(planner, &property, &is_pending);
  if (!plan_loops(planner, &property, &is_pending)) return false;
  if (is_pending) return reference_ask_ahead(&planner->out->reference, statement->expect.code);
  if (!property.buffers.count)
    return SCOPE_FAIL(planner->scope, statement->at,
                      "this verify reads the final contents of no buffer that is declared above");
  if (planner->out->plan.problem.properties.count == MOST_CHECKS)
    return SCOPE_FAIL(planner->scope, statement->at, "a script has at most %d of `verify`", MOST_CHECKS);
  return reference_add_property(&planner->out->reference, &property);
}
