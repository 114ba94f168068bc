// The statements that declare, exchange and clear buffers.
#include "engine/base/files.h"
#include "engine/launch/npy.h"
#include "engine/launch/statements.h"

#include <inttypes.h>

enum { MOST_LANES = 1024, MOST_FILLS = 10000 };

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
                MOST_NPY_BYTES, &file) &&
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

static const PlanExtern *variable_of(const Planner *planner, int buffer) {
  FOR_EACH (variable, planner->out->plan.execution.externs)
    if (variable->buffer == buffer) return variable;
  return NULL;
}

// The script may give the variable's start alone, or all its elements as one row.
static bool fits_in(const Type *given, const Type *variable) {
  size_t count;
  if (!types_match(type_innermost(given, &count), type_innermost(variable, &count)) ||
      given->bytes > variable->bytes)
    return false;
  return given->element->kind != TYPE_ARRAY || variable->element->kind != TYPE_ARRAY ||
         types_match(given->element, variable->element);
}

static bool mentions(Tokens tokens, const char *name) {
  return span_find((Span){tokens.items, LIST_LAST(tokens)}, name);
}

bool planner_bind_variable(Planner *planner, const Statement *statement, Value buffer, bool is_required) {
  Scope *scope = planner->scope;
  const char *name = span_text(planner->arena, statement->buffer.variable);
  PlanExtern variable = {buffer.buffer, .address = str_printf(planner->arena, "&%s", name)};
  if (source_is_ptx(scope->source)) {
    if (!mentions(scope->source->ptx, name))
      return !is_required || SCOPE_FAIL(scope, statement->at, "the PTX has no variable `%s`", name);
    variable = (PlanExtern){buffer.buffer, name};
  } else {
    const Declaration *constant =
        outline_find(&scope->source->outline, token_text(planner->arena, statement->at));
    if (constant && constant->kind == DECLARED_CONSTANT &&
        !span_find((Span){constant->whole.first, constant->at}, "*"))
      return !is_required ||
             SCOPE_FAIL(
                 scope, statement->at,
                 "`%s` is const, so the compiler builds its value into the kernel; `set` gives it another",
                 name);
    const Lookup *lookup = lookups_ask(planner->arena, scope->lookups, LOOKUP_TYPE,
                                       str_printf(planner->arena, "decltype(::%s)", name));
    planner->out->kernels_pending |= !lookup->answered || !value_is_known(buffer);
    if (!lookup->answered || !value_is_known(buffer)) return true;
    if (lookup->error)
      return !is_required || SCOPE_FAIL(scope, statement->at,
                                        "the source has no __device__ or __constant__ variable `%s` (%s); "
                                        "for a buffer of the script's own, leave out `extern`",
                                        name, lookup->error);
    const Type *whole =
        lookup->type->kind == TYPE_ARRAY ? lookup->type : type_array_of(planner->arena, lookup->type, 1);
    if (type_innermost(whole, &(size_t){0})->kind == TYPE_POINTER)
      return !is_required ||
             SCOPE_FAIL(scope, statement->at,
                        "`%s` is a pointer; have a setup launch store a buffer's address in it", name);
    if (!fits_in(buffer.type->element, whole))
      return !is_required || SCOPE_FAIL(scope, statement->at, "the source's `%s` is %s, which cannot hold %s",
                                        name, lookup->type->name, buffer.type->element->name);
    strings_intern(planner->arena, &planner->out->kernels, variable.address);
  }
  if (value_is_known(buffer) && !variable_of(planner, buffer.buffer))
    LIST_PUSH(planner->arena, &planner->out->plan.execution.externs, variable);
  return true;
}

bool plan_buffer(Planner *planner, const Statement *statement) {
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
                       .is_poisoned = !declared->contents.first,
                       .is_scalar = !declared->extents.count,
                       .at = statement->at};
  bool is_pending = false;
  Value type = evaluate_type(scope, declared->type);
  if (!track(type, &is_pending)) return false;
  FOR_EACH (extent, declared->extents) {
    Value value = evaluate_extent(planner, statement, *extent);
    if (!track(value, &is_pending)) return false;
    buffer.shape.extents[buffer.shape.rank++] = value.number;
  }
  if (buffer.is_scalar) buffer.shape.extents[buffer.shape.rank++] = 1;
  if (is_pending)
    return (!declared->variable.first ||
            planner_bind_variable(planner, statement, (Value){VALUE_PENDING}, true)) &&
           reference_ask_ahead(&planner->out->reference, declared->contents) &&
           planner_declare(planner, SYMBOL_BUFFER, statement->at, (Value){VALUE_PENDING});

  if (!shape_buffer(planner, &type.type, &buffer)) return false;
  bool is_loaded = declared->contents.first && token_is(declared->contents.first, "load") &&
                   token_is(declared->contents.first + 1, "(");
  if (is_loaded && !lookups_pending(scope->lookups) && !load_contents(planner, declared->contents, &buffer))
    return false;
  Value pointer = {VALUE_POINTER, type_pointer_to(planner->arena, type.type),
                   .buffer = (int)problem->buffers.count};
  LIST_PUSH(planner->arena, &problem->buffers, buffer);
  if (declared->variable.first && !planner_bind_variable(planner, statement, pointer, true)) return false;
  if (declared->contents.first && !is_loaded &&
      !reference_add_contents(&planner->out->reference, statement, pointer))
    return false;
  return planner_declare(planner, SYMBOL_BUFFER, statement->at, pointer);
}

bool plan_swap(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  Symbol *pair[2];
  for (size_t i = 0; i < COUNT_OF(pair); i++) {
    Span name = statement->arguments.items[i]->span;
    pair[i] = name.end == name.first + 1 ? scope_find(scope, name.first) : NULL;
    if (!pair[i] || pair[i]->kind == SYMBOL_TYPE || pair[i]->kind != pair[0]->kind)
      return SCOPE_FAIL(scope, name.first,
                        "swap takes the names of two of the script's buffers, or of two scalars");
    if (pair[i]->kind == SYMBOL_BUFFER && value_is_known(pair[i]->value) &&
        variable_of(planner, pair[i]->value.buffer))
      return SCOPE_FAIL(scope, name.first,
                        "this is a variable of the source, whose name cannot come to mean another");
  }
  Value first = pair[0]->value, second = pair[1]->value;
  if (!value_is_known(first) || !value_is_known(second)) return planner->has_stopped = true;
  if (pair[0]->kind == SYMBOL_BUFFER) first.type = first.type->element, second.type = second.type->element;
  if (!types_match(first.type, second.type))
    return SCOPE_FAIL(scope, statement->at, "swap needs two of one type, but these are %s and %s",
                      first.type->name, second.type->name);
  Value held = pair[0]->value;
  pair[0]->value = pair[1]->value, pair[1]->value = held;
  return true;
}

bool plan_memset(Planner *planner, const Statement *statement) {
  Scope *scope = planner->scope;
  Plan *plan = &planner->out->plan;
  const Expression **arguments = statement->arguments.items;
  bool is_pending = false;
  Value start, value, bytes;
  if (!track(start = evaluate(scope, arguments[0]), &is_pending) ||
      !track(value = evaluate_as(scope, arguments[1], type_of_format(FORMAT_I64), CONVERT_ARGUMENT),
             &is_pending) ||
      !track(bytes = evaluate_count(scope, arguments[2], 0, "the number of bytes"), &is_pending))
    return false;
  if (is_pending) return true;
  if (start.kind != VALUE_POINTER || start.buffer == NULL_BUFFER)
    return SCOPE_FAIL(scope, arguments[0]->span.first, "cudaMemset needs a buffer here");
  const PlanBuffer *buffer = &plan->problem.buffers.items[start.buffer];
  if (start.offset < 0 || (uint64_t)start.offset + bytes.number > buffer_bytes(buffer))
    return SCOPE_FAIL(scope, statement->at, "this sets %s from byte %" PRId64 " of `%s`, which has %" PRIu64,
                      str_count(planner->arena, bytes.number, "byte"), start.offset, buffer->name,
                      buffer_bytes(buffer));
  if (plan->execution.fills.count == MOST_FILLS)
    return SCOPE_FAIL(scope, statement->at, "a script calls cudaMemset at most %d times", MOST_FILLS);
  LIST_PUSH(planner->arena, &plan->execution.fills,
            {plan->execution.launches.count, (uint64_t)start.buffer, (uint64_t)start.offset, bytes.number,
             (uint8_t)value.number});
  return true;
}
