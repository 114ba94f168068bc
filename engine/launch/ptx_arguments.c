#include "engine/launch/ptx_arguments.h"

#include <sys/param.h>

static const char BRACED[] = "a struct"; // Any other is a vector type.

static size_t alignment_of(const Type *type) {
  if (type->kind == TYPE_ARRAY) return alignment_of(type->element);
  if (type->kind != TYPE_STRUCT) return type->bytes;
  size_t alignment = 1;
  FOR_EACH (field, type->fields) alignment = MAX(alignment, alignment_of(field->type));
  bool is_aligned_vector = !str_equal(type->name, BRACED) && type->fields.count % 2 == 0;
  return is_aligned_vector ? MIN(type->bytes, 16) : alignment;
}

// Braces make the struct that C would, with each member of its value's own type.
static Value evaluate_untyped(Scope *scope, const Expression *expression) {
  if (expression->kind != EXPRESSION_BRACES) return evaluate(scope, expression);
  Arena *arena = scope->task->arena;
  Type *type = NEW(arena, Type);
  *type = (Type){TYPE_STRUCT, BRACED};
  Value *members = NEW_ARRAY(arena, Value, expression->operands.count);
  for (size_t i = 0; i < expression->operands.count; i++) {
    members[i] = evaluate_untyped(scope, expression->operands.items[i]);
    if (!value_is_known(members[i])) return members[i];
    if (members[i].kind == VALUE_POINTER) members[i].type = type_of_format(FORMAT_U64);
    LIST_PUSH(arena, &type->fields,
              {"", members[i].type, roundup(type->bytes, alignment_of(members[i].type))});
    type->bytes = LIST_LAST(type->fields)->offset + members[i].type->bytes;
  }
  type->bytes = roundup(type->bytes, alignment_of(type));
  uint8_t *bytes = arena_alloc(arena, type->bytes);
  Value record = {VALUE_RECORD, type, .bytes = bytes};
  for (size_t i = 0; i < type->fields.count; i++)
    value_store(arena, members[i], bytes, type->fields.items[i].offset, &record.addresses);
  return record;
}

// Compilers declare signed integers as .u32, and newer ones declare floats as .b32.
static const Type *meant_type(Value number, const Type *parameter) {
  static const Format signed_formats[] = {
      [1] = FORMAT_I8, [2] = FORMAT_I16, [4] = FORMAT_I32, [8] = FORMAT_I64};
  static const Format float_formats[] = {
      [1] = FORMAT_U8, [2] = FORMAT_F16, [4] = FORMAT_F32, [8] = FORMAT_F64};
  if (format_is_float(parameter->format)) return parameter;
  if (!value_is_integer(number) && str_starts(parameter->name, ".b"))
    return number.type->bytes == parameter->bytes ? number.type
                                                  : type_of_format(float_formats[parameter->bytes]);
  return value_as_double(number) < 0 ? type_of_format(signed_formats[parameter->bytes]) : parameter;
}

Value ptx_argument(Scope *scope, const Expression *argument, const Type *parameter) {
  Arena *arena = scope->task->arena;
  Value value = evaluate_untyped(scope, argument);
  if (!value_is_known(value)) return value;
  if (value.kind == VALUE_NUMBER && parameter->kind == TYPE_NUMBER)
    return evaluate_as(scope, argument, meant_type(value, parameter), CONVERT_ARGUMENT);
  size_t bytes = value.kind == VALUE_POINTER ? sizeof(Bits) : value.type->bytes;
  if (bytes == parameter->bytes && (parameter->kind == TYPE_ARRAY || !format_is_float(parameter->format)))
    return value;
  script_error(scope->task, scope->script, argument->span.first,
               "`%s` is %s of %s, but the parameter is %s, of %s%s", span_text(arena, argument->span),
               value.kind == VALUE_POINTER ? "an address" : "a value", str_count(arena, bytes, "byte"),
               parameter->name, str_count(arena, parameter->bytes, "byte"),
               parameter->kind == TYPE_ARRAY
                   ? "; give a struct's members in braces, each of its own type, as in `{x, 2.5f, n}`"
                   : "");
  return (Value){VALUE_FAILED};
}
