#include "engine/launch/evaluate.h"

#include "engine/launch/parameters.h"
#include "engine/launch/tensor_maps.h"
#include "engine/launch/textures.h"

#include <ctype.h>

#define FAILED(scope, at, ...)                                                                               \
  (script_error((scope)->task, (scope)->script, at, __VA_ARGS__), (Value){VALUE_FAILED})

static const Value PENDING = {VALUE_PENDING};

typedef struct {
  const char *name;
  double (*unary)(double), (*binary)(double, double);
} MathFunction;

static double rsqrt(double x) { return 1 / sqrt(x); }

static const MathFunction math_functions[] = {
#define UNARY(name) {#name, name, NULL},
#define BINARY(name) {#name, NULL, name},
    UNARY(rsqrt)
#include "kernels/engine/math_functions.h"
};

// Also takes the float spelling: sqrtf.
static const MathFunction *math_function(const char *name) {
  for (const MathFunction *function = math_functions; function < math_functions + COUNT_OF(math_functions);
       function++) {
    size_t length = strlen(function->name);
    if (str_starts(name, function->name) && (!name[length] || str_equal(name + length, "f"))) return function;
  }
  return NULL;
}

bool is_math_function(const char *name) {
  return math_function(name) || str_is_in(name, "min max abs ceil_div");
}

static Arena *arena_of(const Scope *scope) { return scope->task->arena; }

static Value reported(Scope *scope, const Token *at, Value value) {
  return value.problem ? FAILED(scope, at, "%s", value.problem) : value;
}

Symbol *scope_find(const Scope *scope, const Token *name) {
  for (size_t i = scope->symbols.count; i-- > 0;)
    if (tokens_equal(scope->symbols.items[i].name, name)) return &scope->symbols.items[i];
  return NULL;
}

static const Symbol *symbol_of_span(const Scope *scope, Span span) {
  return span.end == span.first + 1 ? scope_find(scope, span.first) : NULL;
}

const Type *buffer_element(Value buffer) { return type_innermost(buffer.type->element, &(size_t){0}); }

static const char *spell_symbol(Arena *arena, const Symbol *symbol) {
  if (symbol->kind == SYMBOL_TYPE) return symbol->spelling;
  return symbol->value.kind == VALUE_NUMBER ? value_literal(arena, symbol->value)
                                            : token_text(arena, symbol->name);
}

const char *scope_spell(Scope *scope, Span span) {
  Text text = {arena_of(scope)};
  for (const Token *token = span.first; token < span.end; token++) {
    // The first name is a kernel's or a function's, which a buffer may share.
    bool is_free = token > span.first && !token_is_in(token - 1, ". ::") && !token_is(token + 1, "::");
    const Symbol *symbol = is_free ? scope_find(scope, token) : NULL;
    if (symbol && !value_is_known(symbol->value)) return NULL;
    if (token > span.first && !token_touches_previous(token)) text_add(&text, " ");
    text_add(&text, symbol ? spell_symbol(text.arena, symbol) : token_text(text.arena, token));
  }
  return text_string(&text);
}

static Value refuse_lookup(Scope *scope, const Lookup *lookup, const Token *at) {
  Arena *arena = arena_of(scope);
  const char *name = token_text(arena, at);
  if (!str_equal(lookup->error, str_printf(arena, "identifier \"%s\" is undefined", name)))
    return FAILED(scope, at, "the source cannot give `%s`: %s", lookup->text, lookup->error);
  Strings known = {0};
  FOR_EACH (symbol, scope->symbols) LIST_PUSH(arena, &known, token_text(arena, symbol->name));
  FOR_EACH (declaration, scope->source->outline.declarations) LIST_PUSH(arena, &known, declaration->name);
  const char *nearest = str_nearest(name, known);
  const char *advice =
      lookup->kind != LOOKUP_VALUE ? ""
      : token_is(at + 1, "(")
          ? "; a script has ceil_div, min, max and the functions of <cmath>"
          : str_printf(arena, "; declare it first, as in `int %s = 1024;` or `float %s[n];`", name, name);
  if (nearest && !str_equal(nearest, name)) advice = str_printf(arena, "; did you mean `%s`?", nearest);
  return FAILED(scope, at, "`%s` is declared neither in the script nor in the source%s", name, advice);
}

// A macro such as sqrtf(2 / M_PI) is no constant to the compiler, but its expansion is one here.
static Value evaluate_macro(Scope *scope, const char *name, const Token *at) {
  const Declaration *macro = outline_find(&scope->source->outline, name);
  if (scope->is_expansion || !macro || macro->kind != DECLARED_MACRO) return (Value){VALUE_FAILED};
  Value expansion = evaluate_lookup(scope, LOOKUP_MACRO, name, at);
  if (!value_is_known(expansion)) return expansion;
  const Expression *expression =
      script_parse_expression(scope->task, scope->script, (const char *)expansion.bytes);
  Scope inner = {scope->task, scope->script, scope->source, scope->lookups, .is_expansion = true};
  return expression ? evaluate(&inner, expression) : (Value){VALUE_FAILED};
}

Value evaluate_lookup(Scope *scope, LookupKind kind, const char *text, const Token *at) {
  if (!text) return PENDING;
  const Lookup *lookup = lookups_ask(arena_of(scope), scope->lookups, kind, text);
  if (!lookup->answered) return PENDING;
  if (lookup->error) {
    Value value = kind == LOOKUP_VALUE ? evaluate_macro(scope, text, at) : (Value){VALUE_FAILED};
    return value.kind == VALUE_FAILED ? refuse_lookup(scope, lookup, at) : value;
  }
  Value answer = {VALUE_RECORD, lookup->type, .bytes = lookup->value.data};
  if (kind != LOOKUP_VALUE) return answer;
  if (lookup->type->kind == TYPE_POINTER)
    return FAILED(scope, at,
                  "`%s` is an array, a function or a pointer; a script can use the source's constants "
                  "and types, but must declare its own buffers",
                  text);
  return value_load(arena_of(scope), lookup->type, answer, 0);
}

Value evaluate_type(Scope *scope, TypeName name) {
  const Symbol *symbol = symbol_of_span(scope, name.span);
  const Type *builtin = type_builtin(arena_of(scope), span_text(arena_of(scope), name.span));
  if (token_is(name.span.first, TENSOR_MAP_TYPE.name)) builtin = &TENSOR_MAP_TYPE;
  if (symbol && symbol->kind != SYMBOL_TYPE)
    return FAILED(scope, name.span.first, "`%.*s` is not a type", symbol->name->length, symbol->name->start);
  Value value = symbol ? symbol->value
                : builtin
                    ? (Value){VALUE_RECORD, builtin}
                    : evaluate_lookup(scope, LOOKUP_TYPE, scope_spell(scope, name.span), name.span.first);
  for (int i = 0; value_is_known(value) && i < name.pointers; i++)
    value.type = type_pointer_to(arena_of(scope), value.type);
  return value;
}

static Value evaluate_number(Scope *scope, const Expression *expression) {
  Value value = evaluate(scope, expression);
  if (!value_is_known(value) || value.kind == VALUE_NUMBER) return value;
  return FAILED(scope, expression->span.first, "`%s` is not a number",
                span_text(arena_of(scope), expression->span));
}

Value evaluate_count(Scope *scope, const Expression *expression, int64_t least, const char *what) {
  Value value = evaluate_number(scope, expression);
  if (!value_is_known(value)) return value;
  Value whole = value_convert(arena_of(scope), value, type_of_format(FORMAT_I64), CONVERT_ARGUMENT);
  if (value_is_known(whole) && (int64_t)whole.number >= least) return whole;
  return FAILED(scope, expression->span.first, "%s must be a whole number, %ld or more, but this is %s", what,
                least, number_text(arena_of(scope), value.type->format, value.number));
}

static const Expression *operand(const Expression *expression, size_t index) {
  return expression->operands.items[index];
}

static Value evaluate_name(Scope *scope, const Expression *name) {
  const Symbol *symbol = symbol_of_span(scope, name->span);
  if (symbol && symbol->kind == SYMBOL_TYPE)
    return FAILED(scope, name->at, "expected a value, but this is a type");
  if (symbol) return symbol->value;
  const Token *word = name->at;
  if (token_is_in(word, "true false")) return value_integer(FORMAT_BOOL, token_is(word, "true"));
  if (token_is(word, "warpSize")) return value_integer(FORMAT_I32, WARP_THREADS);
  if (token_is_in(word, "INFINITY NAN"))
    return value_real(FORMAT_F32, token_is(word, "NAN") ? NAN : INFINITY);
  if (token_is_in(word, "nullptr NULL"))
    return (Value){VALUE_POINTER, type_builtin(arena_of(scope), "void"), .buffer = NULL_BUFFER};
  return evaluate_lookup(scope, LOOKUP_VALUE, scope_spell(scope, name->span), word);
}

// Moves a pointer by whole elements, whatever the rank of its buffer.
static Value offset_pointer(Scope *scope, const Expression *sum, Value pointer, Value count) {
  if (!value_is_integer(count) || !token_is_in(sum->at, "+ -") || pointer.buffer == NULL_BUFFER)
    return FAILED(scope, sum->at, "only a whole number of elements can be added to a buffer");
  const Type *element = buffer_element(pointer);
  int64_t step = token_is(sum->at, "+") ? (int64_t)element->bytes : -(int64_t)element->bytes, bytes;
  if (__builtin_mul_overflow((int64_t)count.number, step, &bytes) ||
      __builtin_add_overflow(pointer.offset, bytes, &pointer.offset))
    return FAILED(scope, sum->at, "this offset overflows");
  pointer.type = type_pointer_to(arena_of(scope), element);
  return pointer;
}

// For an operand that C would not evaluate: its questions and its type count, its errors do not.
static Value evaluate_quietly(Scope *scope, const Expression *expression) {
  Value value = evaluate(scope, expression);
  task_take_failure(scope->task);
  return value;
}

static Value evaluate_logical(Scope *scope, const Expression *expression) {
  Value result = evaluate_number(scope, operand(expression, 0));
  if (result.kind == VALUE_PENDING) evaluate_quietly(scope, operand(expression, 1));
  if (value_is_known(result) && (value_as_double(result) != 0) == token_is(expression->at, "&&"))
    result = evaluate_number(scope, operand(expression, 1));
  return value_is_known(result) ? value_integer(FORMAT_BOOL, value_as_double(result) != 0) : result;
}

static Value evaluate_binary(Scope *scope, const Expression *expression) {
  if (token_is_in(expression->at, "&& ||")) return evaluate_logical(scope, expression);
  Value left = evaluate(scope, operand(expression, 0));
  if (left.kind == VALUE_FAILED) return left;
  Value right = evaluate_number(scope, operand(expression, 1));
  if (!value_is_known(right)) return right;
  if (left.kind == VALUE_POINTER) return offset_pointer(scope, expression, left, right);
  if (left.kind != VALUE_NUMBER) return evaluate_number(scope, operand(expression, 0));
  Arena *arena = arena_of(scope);
  return reported(scope, expression->at, value_binary(arena, token_text(arena, expression->at), left, right));
}

static Value evaluate_conditional(Scope *scope, const Expression *expression) {
  Value condition = evaluate_number(scope, operand(expression, 0));
  if (condition.kind == VALUE_FAILED) return condition;
  size_t taken = condition.kind == VALUE_NUMBER && value_as_double(condition) != 0 ? 1 : 2;
  Value other = evaluate_quietly(scope, operand(expression, 3 - taken));
  if (condition.kind == VALUE_PENDING) return evaluate_quietly(scope, operand(expression, taken)), condition;
  Value value = evaluate(scope, operand(expression, taken));
  if (value.kind != VALUE_NUMBER || other.kind == VALUE_FAILED) return value;
  if (other.kind != VALUE_NUMBER) return other.kind == VALUE_PENDING ? other : value;
  return value_convert(arena_of(scope), value, type_of_format(value_common_format(value, other)),
                       CONVERT_CAST);
}

// The address of x[i][j].
static Value evaluate_place(Scope *scope, const Expression *expression) {
  if (expression->kind != EXPRESSION_INDEX) return evaluate(scope, expression);
  const Expression *base = operand(expression, 0);
  Value place = evaluate_place(scope, base);
  if (place.kind == VALUE_FAILED) return place;
  Value index = evaluate_count(scope, operand(expression, 1), 0, "an index");
  if (!value_is_known(index) || !value_is_known(place)) return value_is_known(index) ? place : index;
  bool is_pointer = place.kind == VALUE_POINTER && place.buffer != NULL_BUFFER;
  const Type *whole = is_pointer ? place.type->element : NULL;
  if (!whole || (whole->kind != TYPE_ARRAY && base->kind == EXPRESSION_INDEX))
    return FAILED(scope, expression->at, "`%s` cannot be indexed", span_text(arena_of(scope), base->span));
  if (whole->kind != TYPE_ARRAY) whole = type_array_of(arena_of(scope), whole, INT32_MAX);
  if (index.number > whole->count)
    return FAILED(scope, expression->at, "index %llu is outside %zu elements", index.number, whole->count);
  place.offset += (int64_t)(index.number * whole->element->bytes);
  place.type = type_pointer_to(arena_of(scope), whole->element);
  return place;
}

static Value evaluate_index(Scope *scope, const Expression *expression) {
  Value place = evaluate_place(scope, expression);
  if (!value_is_known(place) || place.type->element->kind == TYPE_ARRAY) return place;
  return FAILED(
      scope, expression->span.first,
      "a buffer's elements are on the device, where only contents and expects can read them; for the "
      "address, write `&%s`",
      span_text(arena_of(scope), expression->span));
}

static Value evaluate_unary(Scope *scope, const Expression *expression) {
  const Expression *inner = operand(expression, 0);
  if (token_is(expression->at, "&")) {
    Value place = evaluate_place(scope, inner);
    if (value_is_tensor_map(place)) return tensor_map_address(arena_of(scope), place);
    if (!value_is_known(place) || place.kind == VALUE_POINTER) return place;
    return FAILED(scope, expression->at,
                  "a scalar has no address on the device; declare a buffer of one element, "
                  "as in `float total[1] = 0;`");
  }
  Value value = evaluate_number(scope, inner);
  if (!value_is_known(value)) return value;
  return reported(scope, expression->at, value_unary(arena_of(scope), *expression->at->start, value));
}

static Value evaluate_member(Scope *scope, const Expression *expression) {
  Value record = evaluate(scope, operand(expression, 0));
  if (!value_is_known(record)) return record;
  FOR_EACH (field, record.type->fields)
    if (token_is(expression->at, field->name))
      return value_load(arena_of(scope), field->type, record, field->offset);
  return FAILED(scope, expression->at, "%s has no member `%.*s`", record.type->name, expression->at->length,
                expression->at->start);
}

static Value evaluate_sizeof(Scope *scope, const Expression *expression) {
  const Expression *inner = expression->operands.count ? operand(expression, 0) : NULL;
  const Symbol *symbol = inner ? symbol_of_span(scope, inner->span) : NULL;
  if (inner && inner->kind == EXPRESSION_NAME &&
      !symbol) // A type or a value, which only the source can tell.
    return evaluate_lookup(scope, LOOKUP_VALUE, scope_spell(scope, expression->span), inner->at);
  Value value = symbol  ? symbol->value
                : inner ? evaluate_place(scope, inner)
                        : evaluate_type(scope, expression->type);
  if (!value_is_known(value)) return value;
  bool is_place = inner && (inner->kind == EXPRESSION_INDEX || (symbol && symbol->kind == SYMBOL_BUFFER));
  return value_integer(FORMAT_U64, is_place ? value.type->element->bytes : value.type->bytes);
}

static Value ceil_div(Arena *arena, Value a, Value b) {
  Value remainder = value_binary(arena, "%", a, b);
  if (!value_is_known(remainder)) return value_problem("ceil_div needs two integers, the second not zero");
  Value quotient = value_binary(arena, "/", a, b);
  bool rounds_up = remainder.number && (value_as_double(a) < 0) == (value_as_double(b) < 0);
  return rounds_up ? value_binary(arena, "+", quotient, value_integer(FORMAT_I32, 1)) : quotient;
}

static Value call_builtin(Arena *arena, const char *name, const Value *arguments, size_t count) {
  const MathFunction *function = math_function(name);
  size_t wanted = (function ? function->binary != NULL : !str_equal(name, "abs")) ? 2 : 1;
  if (count != wanted)
    return value_problem(str_printf(arena, "%s takes %s", name, str_count(arena, wanted, "argument")));
  Value a = arguments[0], b = arguments[count - 1];
  double x = value_as_double(a), y = value_as_double(b);
  if (function)
    return value_real(str_equal(name, function->name) ? FORMAT_F64 : FORMAT_F32,
                      function->binary ? function->binary(x, y) : function->unary(x));
  if (str_equal(name, "ceil_div")) return ceil_div(arena, a, b);
  if (str_equal(name, "abs")) return value_unary(arena, x < 0 ? '-' : '+', a);
  bool is_first = value_binary(arena, str_equal(name, "min") ? "<" : ">", a, b).number;
  return value_convert(arena, is_first ? a : b, type_of_format(value_common_format(a, b)), CONVERT_CAST);
}

static Value evaluate_record(Scope *scope, const Expression *list, size_t first, const Type *type,
                             Conversion conversion);

// make_float4(...), __float2half(x) and T(x) for the script's own T all construct a type.
static const Type *constructed_by(Scope *scope, const Expression *callee, const char *name) {
  const Symbol *symbol = symbol_of_span(scope, callee->span);
  if (symbol && symbol->kind == SYMBOL_TYPE) return symbol->value.type;
  if (str_is_in(name, "__float2half __float2half_rn")) return type_of_format(FORMAT_F16);
  if (str_is_in(name, "__float2bfloat16 __float2bfloat16_rn")) return type_of_format(FORMAT_BF16);
  return str_starts(name, "make_") ? type_builtin(arena_of(scope), name + strlen("make_")) : NULL;
}

static Value evaluate_call(Scope *scope, const Expression *call) {
  Arena *arena = arena_of(scope);
  const char *name = span_text(arena, operand(call, 0)->span);
  if (str_starts(name, "std::")) name += strlen("std::");
  const Symbol *symbol = symbol_of_span(scope, operand(call, 0)->span);
  if (symbol && !value_is_known(symbol->value)) return PENDING;
  const Type *constructed = constructed_by(scope, operand(call, 0), name);
  if (constructed) return evaluate_record(scope, call, 1, constructed, CONVERT_CAST);
  if (str_equal(name, "texture")) return texture_evaluate(scope, call);
  if (str_equal(name, "tensor_map") && scope->tensor_maps) return tensor_map_evaluate(scope, call);
  if (str_is_in(name, "random normal load"))
    return FAILED(scope, call->at, "%s() gives a buffer's contents; a scalar needs a fixed value", name);
  if (!is_math_function(name))
    return evaluate_lookup(scope, LOOKUP_VALUE, scope_spell(scope, call->span), call->at);
  size_t count = call->operands.count - 1;
  Value *arguments = NEW_ARRAY(arena, Value, count);
  bool is_pending = false;
  for (size_t i = 0; i < count; i++) {
    arguments[i] = evaluate_number(scope, operand(call, i + 1));
    if (arguments[i].kind == VALUE_FAILED) return arguments[i];
    is_pending |= arguments[i].kind == VALUE_PENDING;
  }
  return is_pending ? PENDING : reported(scope, call->at, call_builtin(arena, name, arguments, count));
}

static bool pointer_fits(const Type *given, const Type *wanted) {
  if (wanted->kind == TYPE_VOID || types_match(given, wanted)) return true;
  return given->kind == TYPE_ARRAY && pointer_fits(given->element, wanted);
}

static Value convert(Scope *scope, const Expression *expression, Value value, const Type *type,
                     Conversion conversion) {
  Arena *arena = arena_of(scope);
  const Token *at = expression->span.first;
  const char *text = span_text(arena, expression->span);
  if (value.kind == VALUE_NUMBER && type->kind == TYPE_NUMBER)
    return reported(scope, at, value_convert(arena, value, type, conversion));
  if (value.kind == VALUE_RECORD && types_match(value.type, type)) return value;
  // Sources spell the type in several ways.
  if (value_is_tensor_map(value) && type->bytes == TENSOR_MAP_BYTES) return value;
  bool may_be_texture = type->kind == TYPE_NUMBER && type->format == FORMAT_U64;
  if (may_be_texture && value_is_texture(value)) return value;
  bool is_null = value.kind == VALUE_POINTER ? value.buffer == NULL_BUFFER : str_equal(text, "0");
  if (type->kind == TYPE_POINTER && is_null) return (Value){VALUE_POINTER, type, .buffer = NULL_BUFFER};
  if (value.kind != VALUE_POINTER || is_null)
    return FAILED(scope, at, "`%s` is %s, but %s is needed", text, is_null ? "null" : value.type->name,
                  type->name);
  const char *element = buffer_element(value)->name;
  if (type->kind != TYPE_POINTER)
    return FAILED(scope, at, "`%s` is a buffer, but %s is needed%s", text, type->name,
                  may_be_texture ? str_printf(arena, "; for a texture object, write `texture(%s)`", text)
                                 : "");
  if (conversion != CONVERT_CAST && !pointer_fits(value.type->element, type->element))
    return FAILED(scope, at,
                  "`%s` holds %s, but %s is needed; change its type, or write `(%s)%s` if that is meant",
                  text, element, type->name, type->name, text);
  value.type = type;
  return value;
}

// What a record's missing members are: zero as in C, one for dim3, or what the source's struct declares.
static Value default_record(Scope *scope, const Type *type, const Token *at) {
  static const uint32_t ones[] = {1, 1, 1};
  Arena *arena = arena_of(scope);
  if (str_equal(type->name, "dim3")) return (Value){VALUE_RECORD, type, .bytes = (const uint8_t *)ones};
  if (type->kind != TYPE_STRUCT || type_builtin(arena, type->name))
    return (Value){VALUE_RECORD, type, .bytes = arena_alloc(arena, type->bytes)};
  Value value =
      evaluate_lookup(scope, LOOKUP_VALUE,
                      str_printf(arena, "%s{}", type_spelling(arena, &scope->source->outline, type)), at);
  if (value.kind == VALUE_PENDING || (value_is_known(value) && types_match(value.type, type))) return value;
  return FAILED(scope, at, "give all %zu members of %s", type->fields.count, type->name);
}

// From the operands of `list`, starting at `first`.
static Value evaluate_record(Scope *scope, const Expression *list, size_t first, const Type *type,
                             Conversion conversion) {
  Arena *arena = arena_of(scope);
  size_t given = list->operands.count - first;
  size_t members = type->kind == TYPE_ARRAY    ? type->count
                   : type->kind == TYPE_STRUCT ? type->fields.count
                                               : 1;
  if (type->kind == TYPE_OPAQUE || type->kind == TYPE_VOID)
    return FAILED(scope, list->at, "a script cannot make a %s: it has a union or a bit-field", type->name);
  if (given > members)
    return FAILED(scope, list->at, "%s takes %s", type->name, str_count(arena, members, "value"));
  if (given && type->kind != TYPE_ARRAY && type->kind != TYPE_STRUCT)
    return evaluate_as(scope, operand(list, first), type, conversion);
  if (given && token_is(list->at, "(") && list->kind == EXPRESSION_BRACES && !type_builtin(arena, type->name))
    return FAILED(scope, list->at, "a script runs no constructor; give the members of %s in order, in braces",
                  type->name);
  uint8_t *bytes = arena_alloc(arena, type->bytes);
  Value record = {VALUE_RECORD, type, .bytes = bytes};
  if (given < members) {
    Value defaults = default_record(scope, type, list->at);
    if (defaults.kind == VALUE_FAILED) return defaults;
    if (value_is_known(defaults)) memcpy(bytes, defaults.bytes, type->bytes);
    record.kind = defaults.kind;
  }
  for (size_t i = 0; i < given; i++) {
    Field field = type->kind == TYPE_ARRAY ? (Field){"", type->element, i * type->element->bytes}
                                           : type->fields.items[i];
    Value member = evaluate_as(scope, operand(list, first + i), field.type, CONVERT_ARGUMENT);
    if (member.kind == VALUE_FAILED) return member;
    if (member.kind == VALUE_PENDING) record.kind = VALUE_PENDING;
    if (value_is_known(member)) value_store(arena, member, bytes, field.offset, &record.addresses);
  }
  return value_is_known(record) ? value_load(arena, type, record, 0) : PENDING;
}

Value evaluate_as(Scope *scope, const Expression *expression, const Type *type, Conversion conversion) {
  if (expression->kind == EXPRESSION_BRACES) return evaluate_record(scope, expression, 0, type, conversion);
  Value value = evaluate(scope, expression);
  if (!value_is_known(value)) return value;
  if (value.kind != VALUE_NUMBER || !str_equal(type->name, "dim3"))
    return convert(scope, expression, value, type, conversion);
  Expression list = {.at = expression->at, .operands = {&expression, 1}};
  return evaluate_record(scope, &list, 0, type, conversion);
}

static Value evaluate_cast(Scope *scope, const Expression *cast) {
  if (cast->type.span.first == cast->type.span.end) return FAILED(scope, cast->at, "a cast needs a type");
  Value type = evaluate_type(scope, cast->type);
  if (type.kind == VALUE_PENDING) evaluate_quietly(scope, operand(cast, 0));
  return value_is_known(type) ? evaluate_as(scope, operand(cast, 0), type.type, CONVERT_CAST) : type;
}

Value evaluate(Scope *scope, const Expression *expression) {
  switch (expression->kind) {
  case EXPRESSION_LITERAL:
    return reported(scope, expression->at, value_of_literal(arena_of(scope), expression->at));
  case EXPRESSION_NAME: return evaluate_name(scope, expression);
  case EXPRESSION_UNARY: return evaluate_unary(scope, expression);
  case EXPRESSION_BINARY: return evaluate_binary(scope, expression);
  case EXPRESSION_CONDITIONAL: return evaluate_conditional(scope, expression);
  case EXPRESSION_CALL: return evaluate_call(scope, expression);
  case EXPRESSION_CAST: return evaluate_cast(scope, expression);
  case EXPRESSION_SIZEOF: return evaluate_sizeof(scope, expression);
  case EXPRESSION_INDEX: return evaluate_index(scope, expression);
  case EXPRESSION_MEMBER: return evaluate_member(scope, expression);
  case EXPRESSION_BRACES: break;
  }
  FOR_EACH (item, expression->operands) evaluate_quietly(scope, *item);
  return FAILED(scope, expression->at, "braces need a type to make, as in `dim3{32, 8}`");
}
