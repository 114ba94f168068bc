// A launch: its kernel, its shape and its arguments.
#include "engine/compiler/kernels.h"
#include "engine/launch/overloads.h"
#include "engine/launch/ptx_arguments.h"
#include "engine/launch/statements.h"

#include <sys/param.h>

enum { MOST_LAUNCHES = 10000, ARGUMENT_ALIGNMENT = 16 };

// Where the size of shared memory could stand too.
static bool is_attribute(const Scope *scope, const Expression *part) {
  return token_is_in(part->span.first, "cooperative carveout cluster") &&
         !scope_find(scope, part->span.first);
}

static bool plan_cluster(Planner *planner, const Expression *call, LaunchShape *shape, bool *is_pending) {
  Expression extents = {EXPRESSION_BRACES, call->at, call->span,
                        .operands = {call->operands.items + 1, call->operands.count - 1}};
  Value value = evaluate_as(planner->scope, extents.operands.count == 1 ? *extents.operands.items : &extents,
                            type_builtin(planner->arena, "dim3"), CONVERT_ARGUMENT);
  if (!value_is_known(value)) return track(value, is_pending);
  memcpy(shape->cluster, value.bytes, sizeof shape->cluster);
  return volume_of(shape->cluster) ||
         SCOPE_FAIL(planner->scope, call->at, "a cluster has 1 or more blocks in each dimension");
}

static bool plan_attribute(Planner *planner, const Expression *attribute, LaunchShape *shape,
                           bool *is_pending) {
  Scope *scope = planner->scope;
  const Token *at = attribute->span.first;
  const char *text = span_text(planner->arena, attribute->span);
  if (str_is_in(text, "0 nullptr NULL")) return true;
  if (str_equal(text, "cooperative")) return shape->is_cooperative = true;
  if (token_is(at, "cluster") && attribute->kind == EXPRESSION_CALL)
    return plan_cluster(planner, attribute, shape, is_pending);
  if (!token_is(at, "carveout") || attribute->kind != EXPRESSION_CALL || attribute->operands.count != 2)
    return SCOPE_FAIL(scope, at,
                      "launches run in order on one stream, so write 0 for it; `cooperative`, "
                      "`cluster(x, y, z)` and `carveout(percent)` may stand here too");
  Value percent = evaluate_count(scope, attribute->operands.items[1], 0, "a carveout");
  if (percent.number > 100) return SCOPE_FAIL(scope, at, "a carveout is a percentage, from 0 to 100");
  shape->has_carveout = true, shape->carveout = (int)percent.number;
  return track(percent, is_pending);
}

static bool plan_shape(Planner *planner, const LaunchStatement *launch, LaunchShape *shape,
                       bool *is_pending) {
  Scope *scope = planner->scope;
  const Expression **parts = launch->configuration.items;
  for (size_t i = 0; i < 2; i++) {
    Value extents = evaluate_as(scope, parts[i], type_builtin(planner->arena, "dim3"), CONVERT_ARGUMENT);
    if (!track(extents, is_pending)) return false;
    if (value_is_known(extents)) memcpy(i ? shape->block : shape->grid, extents.bytes, sizeof shape->grid);
  }
  size_t next = 2;
  if (next < launch->configuration.count && !is_attribute(scope, parts[next])) {
    Value bytes = evaluate_count(scope, parts[next++], 0, "the size of shared memory");
    if (!track(bytes, is_pending)) return false;
    shape->shared_bytes = bytes.number;
  }
  while (next < launch->configuration.count)
    if (!plan_attribute(planner, parts[next++], shape, is_pending)) return false;
  return true;
}

static const char *signature_of(Planner *planner, const Callee *callee) {
  const char *kernel = callee->name;
  const Type *function = callee->type;
  const Declaration *declaration = callee->declaration;
  if (declaration && declaration->kind == DECLARED_KERNEL)
    return kernel_signature(planner->arena, planner->scope->source, declaration, kernel);
  Text parameters = {planner->arena};
  FOR_EACH (parameter, function->fields) text_item(&parameters, ", ", "%s", parameter->type->name);
  return str_printf(planner->arena, "%s(%s)", kernel, text_string(&parameters));
}

static bool plan_arguments(Planner *planner, Expressions arguments, const Callee *callee, PlanLaunch *launch,
                           bool *is_pending) {
  Scope *scope = planner->scope;
  const Type *function = callee->type;
  if (!callee_takes(callee, arguments.count))
    return SCOPE_FAIL(scope, launch->at, "%s takes %s, but this gives %zu", launch->kernel,
                      str_count(planner->arena, function->fields.count, "argument"), arguments.count);
  size_t size = 0;
  for (size_t i = 0; i < function->fields.count; i++) {
    LIST_PUSH(planner->arena, &launch->offsets, size);
    size += roundup(function->fields.items[i].type->bytes, ARGUMENT_ALIGNMENT);
  }
  uint8_t *bytes = arena_alloc(planner->arena, size);
  launch->arguments = (Bytes){bytes, size};
  for (size_t i = 0; i < function->fields.count; i++) {
    const Type *type = function->fields.items[i].type;
    Value value = i >= arguments.count ? callee_default(scope, callee, i, launch->at)
                  : source_is_ptx(scope->source)
                      ? ptx_argument(scope, arguments.items[i], type)
                      : evaluate_as(scope, arguments.items[i], type, CONVERT_ARGUMENT);
    if (!track(value, is_pending)) return false;
    if (value_is_known(value))
      value_store(planner->arena, value, bytes, launch->offsets.items[i], &launch->addresses);
  }
  return true;
}

static bool have_same_base(const char *a, const char *b) {
  size_t length = strcspn(a, "< ");
  return length == strcspn(b, "< ") && strncmp(a, b, length) == 0;
}

// NULL while a template argument is pending.
static const char *launched_kernel(Planner *planner, const LaunchStatement *launch) {
  Span written = launch->kernel;
  const char *chosen = planner->options->kernel, *own = span_text(planner->arena, written);
  if (!chosen) return scope_spell(planner->scope, written);
  bool is_only = !launch->is_setup, is_launched = false;
  FOR_EACH (statement, planner->statements) {
    if ((*statement)->kind != STATEMENT_LAUNCH || (*statement)->launch.is_setup != launch->is_setup) continue;
    const char *other = span_text(planner->arena, (*statement)->launch.kernel);
    is_only &= str_equal(other, own);
    is_launched |= have_same_base(other, chosen) && strchr(other, '<');
  }
  if (!have_same_base(own, chosen)) return is_only ? chosen : scope_spell(planner->scope, written);
  return strchr(chosen, '<') && (is_only || !is_launched) ? chosen : scope_spell(planner->scope, written);
}

static void add_setup(Planner *planner, PlanLaunch launch) {
  Plan *plan = &planner->out->plan;
  BufferSet given = launch_buffers(&launch);
  for (size_t i = 0; i < plan->problem.buffers.count; i++)
    plan->problem.buffers.items[i].has_contents |= set_has(given, i);
  FOR_EACH (variable, plan->execution.externs)
    plan->problem.buffers.items[variable->buffer].has_contents = true;
  LIST_PUSH(planner->arena, &plan->problem.steps, {.kind = STEP_LAUNCH, .at = launch.at});
  LIST_PUSH(planner->arena, &plan->execution.setups, launch);
}

bool plan_launch(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  const LaunchStatement *written = &statement->launch;
  Execution *execution = &planner->out->plan.execution;
  if (execution->launches.count + execution->setups.count == MOST_LAUNCHES)
    return SCOPE_FAIL(scope, statement->at, "a script has at most %d launches", MOST_LAUNCHES);
  PlanLaunch launch = {.at = statement->at};
  bool is_pending = false;
  if (!plan_shape(planner, written, &launch.shape, &is_pending)) return false;

  const char *name = launched_kernel(planner, written);
  Callee callee = {0};
  if (name && !callee_choose(scope, name, written->arguments, launch.at, &callee)) return false;
  planner->out->kernels_pending |= !callee.address;
  if (callee.address) strings_intern(planner->arena, &planner->out->kernels, callee.address);
  if (!callee.type) {
    FOR_EACH (argument, written->arguments) evaluate(scope, *argument); // For their questions.
    task_take_failure(scope->task);
    is_pending = true;
  } else {
    launch.kernel = callee.name, launch.address = callee.address;
    if (!plan_arguments(planner, written->arguments, &callee, &launch, &is_pending))
      return FAIL(scope->task, "%s\nThe kernel is %s", scope->task->failure.message,
                  signature_of(planner, &callee));
  }
  if (written->is_setup && is_pending) return planner->has_stopped = true; // What has contents depends on it.
  if (written->is_setup)
    add_setup(planner, launch);
  else
    LIST_PUSH(planner->arena, &execution->launches, launch);
  return true;
}
