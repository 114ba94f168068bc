#include "engine/launch/planner.h"

#include "engine/base/files.h"
#include "engine/compiler/kernels.h"
#include "engine/launch/npy.h"
#include "engine/launch/ptx_arguments.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MOST_LANES = 1024, MOST_LAUNCHES = 10000, ARGUMENT_ALIGNMENT = 16 };
static const uint64_t MOST_BUFFER_BYTES = 1ULL << 40, MOST_LOADED_BYTES = 2ULL << 30;

typedef struct {
  Planning *out;
  Scope *scope;
  Arena *arena;
  const PlanOptions *options;
} Planner;

// Gathers the states of several values: pending if any is, so that one pass asks all their questions.
static bool track(Value value, bool *is_pending) {
  *is_pending |= value.kind == VALUE_PENDING;
  return value.kind != VALUE_FAILED;
}

static bool declare(Planner *planner, SymbolKind kind, const Token *name, Value value) {
  if (value.kind == VALUE_FAILED) return false;
  const Symbol *earlier = scope_find(planner->scope, name);
  if (earlier)
    return SCOPE_FAIL(planner->scope, name, "`%.*s` is already declared on line %d", name->length,
                      name->start, earlier->name->line);
  LIST_PUSH(planner->arena, &planner->scope->symbols, {kind, name, value});
  return true;
}

static bool is_auto(TypeName type) { return type.span.first == type.span.end; }

static bool plan_scalar(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  const Expression *expression = statement->scalar.value;
  Conversion conversion = CONVERT_ASSIGN;
  FOR_EACH (setting, planner->options->settings) {
    if (!token_is(statement->at, setting->name)) continue;
    if (!(expression = script_parse_expression(scope->task, scope->script, setting->value))) return false;
    conversion = CONVERT_ARGUMENT;
  }
  if (is_auto(statement->scalar.type))
    return declare(planner, SYMBOL_SCALAR, statement->at, evaluate(scope, expression));
  Value value = evaluate_type(scope, statement->scalar.type);
  if (value_is_known(value)) value = evaluate_as(scope, expression, value.type, conversion);
  return declare(planner, SYMBOL_SCALAR, statement->at, value);
}

static bool plan_alias(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  TypeName name = statement->alias;
  if (is_auto(name)) return SCOPE_FAIL(scope, statement->at, "an alias needs a type, not auto");
  Value type = evaluate_type(scope, name);
  if (!declare(planner, SYMBOL_TYPE, statement->at, type)) return false;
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

static Value evaluate_extent(Planner *planner, const Statement *statement, const Expression *extent) {
  if (extent) return evaluate_count(planner->scope, extent, 1, "an extent");
  Span contents = statement->buffer.contents;
  size_t count =
      contents.first && token_is(contents.first, "{") ? list_items(planner->arena, contents).count : 0;
  if (!count)
    script_error(planner->scope->task, planner->scope->script, statement->at, "this buffer needs a size");
  return count ? value_integer(FORMAT_I64, count) : (Value){VALUE_FAILED};
}

static bool load_contents(Planner *planner, Span contents, PlanBuffer *buffer) {
  Scope *scope = planner->scope;
  const Token *name = contents.first + 2;
  if (contents.end != name + 2 || *name->start != '"' || name->length < 2)
    return SCOPE_FAIL(scope, contents.first, "write `load(\"x.npy\")`, as the whole of the contents");
  const char *label = str_copy(planner->arena, name->start + 1, (size_t)name->length - 2);
  const char *workspace = scope->source->workspace, *path = path_join(planner->arena, workspace, label);
  const char *main_file = path_join(planner->arena, workspace, scope->source->files.items->label);
  const char *beside = path_join(planner->arena, path_directory(planner->arena, main_file), label);
  Bytes file;
  if (file_read(scope->task, !file_is_regular(path) && file_is_regular(beside) ? beside : path, label,
                MOST_LOADED_BYTES, &file) &&
      npy_read(scope->task, file, label, buffer, &buffer->loaded))
    return true;
  return SCOPE_FAIL(scope, name, "%s", scope->task->failure.message);
}

static bool shape_buffer(Planner *planner, const Type **type, PlanBuffer *buffer) {
  Scope *scope = planner->scope;
  BufferShape *shape = &buffer->shape;
  if ((*type)->kind == TYPE_POINTER || (*type)->kind == TYPE_ARRAY ||
      !type_layout(planner->arena, *type, MOST_LANES, &buffer->layout))
    return SCOPE_FAIL(
        scope, buffer->at,
        "a buffer cannot hold %s: an element is a number, or a struct of up to %d with no union or "
        "bit-field. Declare plain numbers, and cast the argument",
        (*type)->name, MOST_LANES);
  shape->element_bytes = (*type)->bytes;
  shape->count = 1;
  for (size_t i = shape->rank; i-- > 0;) {
    if (shape->extents[i] > MOST_BUFFER_BYTES / (*type)->bytes)
      return SCOPE_FAIL(scope, buffer->at, "this buffer is over the limit of %s",
                        str_bytes(planner->arena, MOST_BUFFER_BYTES));
    shape->count *= shape->extents[i];
    *type = type_array_of(planner->arena, *type, shape->extents[i]);
  }
  return true;
}

static bool plan_buffer(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  const BufferStatement *declared = &statement->buffer;
  Problem *problem = &planner->out->plan.problem;
  if (is_auto(declared->type))
    return SCOPE_FAIL(scope, statement->at, "a buffer needs an element type, not auto");
  if (declared->extents.count > MOST_RANK)
    return SCOPE_FAIL(scope, statement->at, "a buffer has at most %d dimensions", MOST_RANK);
  if (problem->buffers.count == MOST_BUFFERS)
    return SCOPE_FAIL(scope, statement->at, "a script has at most %d buffers", MOST_BUFFERS);

  PlanBuffer buffer = {.name = token_text(planner->arena, statement->at),
                       .has_contents = declared->contents.first,
                       .at = statement->at};
  bool is_pending = false;
  Value type = evaluate_type(scope, declared->type);
  if (!track(type, &is_pending)) return false;
  FOR_EACH (extent, declared->extents) {
    Value value = evaluate_extent(planner, statement, *extent);
    if (!track(value, &is_pending)) return false;
    buffer.shape.extents[buffer.shape.rank++] = value.number;
  }
  if (is_pending)
    return reference_ask_ahead(&planner->out->reference, declared->contents) &&
           declare(planner, SYMBOL_BUFFER, statement->at, (Value){VALUE_PENDING});

  if (!shape_buffer(planner, &type.type, &buffer)) return false;
  bool is_loaded = buffer.has_contents && token_is(declared->contents.first, "load") &&
                   token_is(declared->contents.first + 1, "(");
  if (is_loaded && !lookups_pending(scope->lookups) && !load_contents(planner, declared->contents, &buffer))
    return false;
  Value pointer = {VALUE_POINTER, type_pointer_to(planner->arena, type.type),
                   .buffer = (int)problem->buffers.count};
  LIST_PUSH(planner->arena, &problem->buffers, buffer);
  if (buffer.has_contents && !is_loaded &&
      !reference_add_contents(&planner->out->reference, statement, pointer))
    return false;
  return declare(planner, SYMBOL_BUFFER, statement->at, pointer);
}

// Where the size of shared memory could stand too.
static bool is_attribute(const Scope *scope, const Expression *part) {
  return token_is_in(part->span.first, "cooperative carveout cluster") &&
         !scope_find(scope, part->span.first);
}

static bool plan_attribute(Planner *planner, const Expression *attribute, LaunchShape *shape,
                           bool *is_pending) {
  Scope *scope = planner->scope;
  const Token *at = attribute->span.first;
  const char *text = span_text(planner->arena, attribute->span);
  if (str_is_in(text, "0 nullptr NULL")) return true;
  if (str_equal(text, "cooperative")) return shape->is_cooperative = true;
  if (token_is(at, "cluster"))
    return SCOPE_FAIL(
        scope, at,
        "a launch cannot choose its cluster; mark the kernel `__cluster_dims__(x, y, z)` instead, "
        "and run it on a GPU");
  if (!token_is(at, "carveout") || attribute->kind != EXPRESSION_CALL || attribute->operands.count != 2)
    return SCOPE_FAIL(scope, at,
                      "launches run in order on one stream, so write 0 for it; `cooperative` and "
                      "`carveout(percent)` may stand here too");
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

static const char *signature_of(Planner *planner, const char *kernel, const Type *function) {
  const Declaration *declaration = kernel_declaration(planner->arena, planner->scope->source, kernel);
  if (declaration && declaration->kind == DECLARED_KERNEL)
    return kernel_signature(planner->arena, planner->scope->source, declaration, kernel);
  Text parameters = {planner->arena};
  FOR_EACH (parameter, function->fields) text_item(&parameters, ", ", "%s", parameter->type->name);
  return str_printf(planner->arena, "%s(%s)", kernel, text_string(&parameters));
}

static bool plan_arguments(Planner *planner, Expressions arguments, const Type *function, PlanLaunch *launch,
                           bool *is_pending) {
  Scope *scope = planner->scope;
  if (arguments.count != function->fields.count)
    return SCOPE_FAIL(scope, launch->at, "%s takes %s, but this gives %zu", launch->kernel,
                      str_count(planner->arena, function->fields.count, "argument"), arguments.count);
  size_t size = 0;
  for (size_t i = 0; i < arguments.count; i++) {
    LIST_PUSH(planner->arena, &launch->offsets, size);
    size += roundup(function->fields.items[i].type->bytes, ARGUMENT_ALIGNMENT);
  }
  uint8_t *bytes = arena_alloc(planner->arena, size);
  launch->arguments = (Bytes){bytes, size};
  for (size_t i = 0; i < arguments.count; i++) {
    const Type *type = function->fields.items[i].type;
    Value value = source_is_ptx(scope->source)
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
static const char *launched_kernel(Planner *planner, Span written) {
  const char *chosen = planner->options->kernel, *own = span_text(planner->arena, written);
  if (!chosen) return scope_spell(planner->scope, written);
  bool is_only = true, is_launched = false;
  FOR_EACH (statement, planner->scope->script->statements) {
    if (statement->kind != STATEMENT_LAUNCH) continue;
    const char *other = span_text(planner->arena, statement->launch.kernel);
    is_only &= str_equal(other, own);
    is_launched |= have_same_base(other, chosen) && strchr(other, '<');
  }
  if (!have_same_base(own, chosen)) return is_only ? chosen : scope_spell(planner->scope, written);
  return strchr(chosen, '<') && (is_only || !is_launched) ? chosen : scope_spell(planner->scope, written);
}

static bool plan_launch(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  Execution *execution = &planner->out->plan.execution;
  if (execution->launches.count == MOST_LAUNCHES)
    return SCOPE_FAIL(scope, statement->at, "a script has at most %d launches", MOST_LAUNCHES);
  PlanLaunch launch = {.kernel = launched_kernel(planner, statement->launch.kernel), .at = statement->at};
  planner->out->kernels_pending |= !launch.kernel;
  if (launch.kernel) strings_intern(planner->arena, &planner->out->kernels, launch.kernel);
  bool is_pending = false;
  if (!plan_shape(planner, &statement->launch, &launch.shape, &is_pending)) return false;

  const Lookup *kernel =
      launch.kernel ? lookups_ask(planner->arena, scope->lookups, LOOKUP_KERNEL, launch.kernel) : NULL;
  if (!kernel || !kernel->answered) {
    FOR_EACH (argument, statement->launch.arguments) evaluate(scope, *argument); // For their questions.
    task_take_failure(scope->task);
    return true;
  }
  if (kernel->error || kernel->type->kind != TYPE_FUNCTION)
    return SCOPE_FAIL(scope, launch.at, "%s",
                      kernel_refusal(planner->arena, scope->source, launch.kernel,
                                     kernel->error ? kernel->error : "it is not a function"));
  if (!plan_arguments(planner, statement->launch.arguments, kernel->type, &launch, &is_pending))
    return FAIL(scope->task, "%s\nThe kernel is %s", scope->task->failure.message,
                signature_of(planner, launch.kernel, kernel->type));
  LIST_PUSH(planner->arena, &execution->launches, launch);
  return true;
}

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

static bool plan_expect(Planner *planner, const Statement *statement) {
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
    track(symbol->value, &is_pending);
    LIST_PUSH(planner->arena, &expectation.buffers, symbol->value);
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

static bool plan_statement(Planner *planner, const Statement *statement) {
  switch (statement->kind) {
  case STATEMENT_SCALAR: return plan_scalar(planner, statement);
  case STATEMENT_BUFFER: return plan_buffer(planner, statement);
  case STATEMENT_LAUNCH: return plan_launch(planner, statement);
  case STATEMENT_EXPECT: return plan_expect(planner, statement);
  case STATEMENT_ALIAS: break;
  }
  return plan_alias(planner, statement);
}

bool planner_pass(Task *task, const Script *script, const Source *source, Lookups *lookups,
                  const PlanOptions *options, Planning *planning) {
  *planning = (Planning){.scope = {task, script, source, lookups}, .plan.problem.seed = options->seed};
  planning->reference = reference_begin(&planning->scope, &planning->plan.problem);
  Planner planner = {planning, &planning->scope, task->arena, options};
  FOR_EACH (statement, script->statements)
    if (!plan_statement(&planner, statement)) return false;
  const Symbol *flops = scope_find(&planning->scope, &(Token){"flops", (int)strlen("flops")});
  if (flops && flops->value.kind == VALUE_NUMBER) planning->plan.flops = value_as_double(flops->value);
  return true;
}
