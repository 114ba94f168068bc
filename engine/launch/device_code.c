#include "engine/launch/device_code.h"

#include <inttypes.h>

static const char TYPE_WORDS[] = "auto bool char short int long signed unsigned float double";

static Arena *arena_of(const DeviceCode *code) { return code->scope->task->arena; }

static bool is_type_word(Arena *arena, const Token *token) {
  return token_is_in(token, TYPE_WORDS) ||
         (token->kind == TOKEN_NAME && type_builtin(arena, token_text(arena, token)));
}

// Whether the code declares a variable of this name, as in `double s = 0, t = 1;`.
static bool declares_local(Arena *arena, Span span, const Token *name) {
  for (const Token *token = span.first + 1; token < span.end; token++) {
    if (!tokens_equal(token, name)) continue;
    if (is_type_word(arena, token - 1) || (token_is(token - 1, ",") && token_is_in(token + 1, "= ;")))
      return true;
  }
  return false;
}

void device_code_bind_buffer(DeviceCode *code, const char *name, Value buffer, BufferCopy copy, int index) {
  static const char *const copies[] = {"initial", "final", "staged", "scratch"};
  const PlanBuffer *planned = &code->problem->buffers.items[buffer.buffer];
  text_printf(&code->declarations, "  decltype(auto) %s = cuda_mcp::View<%s, %s, 0", name,
              reference_element(code->types, buffer_element(buffer)), copy >= COPY_STAGED ? "true" : "false");
  for (size_t i = 0; i < planned->shape.rank; i++)
    text_printf(&code->declarations, ", %" PRIu64, planned->shape.extents[i]);
  text_printf(&code->declarations, ">{{cuda_mcp_in.%s[%d], cuda_mcp_in.fault, %d}}%s;\n", copies[copy], index,
              buffer.buffer, planned->is_scalar ? "[0]" : "");
  strings_intern(arena_of(code), &code->bound, name);
}

static bool is_describable(Arena *arena, const Type *type) {
  Layout layout;
  return type_layout(arena, type, UINT16_MAX, &layout);
}

static bool declare_value(DeviceCode *code, const char *name, Value value, const Token *at) {
  if (!value_is_known(value)) return value.kind == VALUE_PENDING;
  if (value.kind == VALUE_POINTER || !is_describable(arena_of(code), value.type))
    return SCOPE_FAIL(code->scope, at,
                      "`%s` cannot be used here; contents and expects index buffers by their names", name);
  bool is_constant = value.kind == VALUE_NUMBER && is_finite(value_as_double(value));
  bool is_float = value.kind == VALUE_NUMBER && value.type->format == FORMAT_F32;
  text_printf(&code->declarations, "  %s %s %s = %s;\n", is_constant ? "constexpr" : "const",
              is_float ? "float" : reference_wide_type(code->types, value.type), name,
              reference_literal(code->types, value));
  return true;
}

static bool declare_type(DeviceCode *code, const char *name, Value type, const Token *at) {
  if (!value_is_known(type)) return type.kind == VALUE_PENDING;
  if (!is_describable(arena_of(code), type.type))
    return SCOPE_FAIL(code->scope, at, "`%s` cannot be used here: it is not made of plain numbers", name);
  const char *meaning = type.type->kind == TYPE_NUMBER ? type_of_format(type.type->format)->name
                                                       : reference_wide_type(code->types, type.type);
  if (!str_equal(meaning, name)) text_printf(&code->declarations, "  using %s = %s;\n", name, meaning);
  return true;
}

static bool declare_symbol(DeviceCode *code, const char *name, const Symbol *symbol, const Token *at) {
  if (symbol->kind == SYMBOL_SCALAR) return declare_value(code, name, symbol->value, at);
  if (symbol->kind == SYMBOL_TYPE) return declare_type(code, name, symbol->value, at);
  Value buffer = symbol->declared;
  if (!value_is_known(buffer)) return true;
  bool has_contents = code->problem->buffers.items[buffer.buffer].has_contents;
  if (!has_contents && code->is_verify)
    return SCOPE_FAIL(code->scope, at, "this buffer had no contents before the first launch");
  if (!has_contents)
    return SCOPE_FAIL(
        code->scope, at,
        "`%s` has no contents to read: here a buffer means what it held before the first launch. "
        "Compute the value from the inputs, or assign several buffers in one reference, as in "
        "`expect y, z for (i < n) { y[i] = ...; z[i] = 2 * y[i]; }`",
        name);
  device_code_bind_buffer(code, name, buffer, COPY_INITIAL, buffer.buffer);
  return true;
}

static bool declare_names(DeviceCode *code, Span span, const Token *blamed);

static bool declare_macro(DeviceCode *code, const Declaration *macro, const Token *at) {
  Arena *arena = arena_of(code);
  Text call = {arena};
  for (const Token *token = macro->parameters.first; token < macro->parameters.end; token++)
    if (token->kind == TOKEN_NAME) text_item(&call, ", ", "cuda_mcp_%.*s", token->length, token->start);
  const char *head = str_printf(arena, "%s(%s)", macro->name, text_string(&call));
  Value expansion = evaluate_lookup(code->scope, LOOKUP_MACRO, head, at);
  if (!value_is_known(expansion)) return expansion.kind == VALUE_PENDING;
  const char *text = (const char *)expansion.bytes;
  Tokens tokens = lex(arena, str_printf(arena, ";%s", text), 1, 1).tokens;
  if (!declare_names(code, (Span){tokens.items + 1, LIST_LAST(tokens)}, at)) return false;
  text_printf(&code->declarations, "#define %s %s\n", head, text);
  text_printf(&code->cleanup, "#undef %s\n", macro->name);
  return true;
}

static bool names_type(Arena *arena, const Outline *outline, const Declaration *declaration) {
  enum { MOST_ALIASES = 16 };
  for (int i = 0; declaration && declaration->kind == DECLARED_MACRO && i < MOST_ALIASES; i++) {
    Span value = declaration->value;
    if (value.first == value.end || span_find(value, "( ::")) return false;
    if (is_type_word(arena, value.first)) return true;
    declaration = outline_find(outline, token_text(arena, value.first));
  }
  return declaration && declaration->kind == DECLARED_TYPE;
}

static bool declare_from_source(DeviceCode *code, const Declaration *declaration, const Token *at) {
  const char *name = declaration->name;
  if (declaration->kind == DECLARED_TYPE && token_is(at + 1, "<"))
    return SCOPE_FAIL(
        code->scope, at,
        "name this in the script first, as in `auto v = %s<...>::value;` or `using T = %s<...>;`", name,
        name);
  if (declaration->kind == DECLARED_FUNCTION_MACRO) return declare_macro(code, declaration, at);
  if (names_type(arena_of(code), &code->scope->source->outline, declaration))
    return declare_type(code, name, evaluate_lookup(code->scope, LOOKUP_TYPE, name, at), at);
  if (declaration->kind == DECLARED_NAMESPACE || declares_kernel(declaration)) return true;
  return declare_value(code, name, evaluate_lookup(code->scope, LOOKUP_VALUE, name, at), at);
}

// The end of a name such as Config::ROWS in one of the source's scopes, or NULL.
static const Token *end_of_scoped_name(const DeviceCode *code, const Token *token) {
  if (token->kind != TOKEN_NAME || !token_is(token + 1, "::") || token_is(token, "std")) return NULL;
  if (!outline_find(&code->scope->source->outline, token_text(arena_of(code), token))) return NULL;
  while (token_is(token + 1, "::") && token[2].kind == TOKEN_NAME) token += 2;
  return token + 1;
}

static const char *without_colons(Arena *arena, Span span) {
  Text name = {arena};
  for (const Token *token = span.first; token < span.end; token++)
    text_add(&name, token_is(token, "::") ? "__" : token_text(arena, token));
  return text_string(&name);
}

static bool declare_name(DeviceCode *code, Span span, const Token *token, const Token *at) {
  Arena *arena = arena_of(code);
  const Outline *outline = &code->scope->source->outline;
  const Token *end = end_of_scoped_name(code, token);
  Span whole = {token, end ? end : token + 1};
  const char *name = without_colons(arena, whole);
  if (strings_find(code->bound, name) >= 0) return true;
  LIST_PUSH(arena, &code->bound, name);
  if (end && names_type(arena, outline, outline_find(outline, token_text(arena, end - 1))))
    return declare_type(code, name, evaluate_lookup(code->scope, LOOKUP_TYPE, span_text(arena, whole), at),
                        at);
  if (end)
    return declare_value(code, name, evaluate_lookup(code->scope, LOOKUP_VALUE, span_text(arena, whole), at),
                         at);

  const Symbol *symbol = scope_find(code->scope, token);
  if (code->is_verify && symbol && symbol->kind == SYMBOL_BUFFER && value_is_known(symbol->declared))
    return device_code_bind_buffer(code, name, symbol->declared, COPY_FINAL, symbol->declared.buffer), true;
  bool is_local = declares_local(arena, span, token);
  bool is_empty_buffer = symbol && symbol->kind == SYMBOL_BUFFER && value_is_known(symbol->declared) &&
                         !code->problem->buffers.items[symbol->declared.buffer].has_contents;
  if (symbol) return (is_local && is_empty_buffer) || declare_symbol(code, name, symbol, at);
  if (!is_local && token_is_in(token, "threadIdx blockIdx blockDim gridDim"))
    return SCOPE_FAIL(code->scope, at, "`%s` is the kernel's own; here, compute from the element's indices",
                      name);
  if (is_local || token_is_in(token, TYPE_WORDS) || is_math_function(name) || str_equal(name, "void"))
    return true;
  const Type *builtin = type_builtin(arena, name);
  if (builtin) return declare_type(code, name, (Value){VALUE_RECORD, builtin}, at);
  const Declaration *declaration = outline_find(outline, name);
  return !declaration || declare_from_source(code, declaration, at);
}

// The size of the type or buffer in sizeof(name), which its wide form would get wrong; else 0.
static size_t size_named_at(DeviceCode *code, const Token *token) {
  Arena *arena = arena_of(code);
  if (!token_is(token, "sizeof") || !token_is(token + 1, "(") || token[2].kind != TOKEN_NAME ||
      !token_is(token + 3, ")"))
    return 0;
  const char *name = token_text(arena, token + 2);
  const Outline *outline = &code->scope->source->outline;
  if (!scope_find(code->scope, token + 2) && !type_builtin(arena, name) && !outline_find(outline, name))
    return 0;
  const Expression *size =
      script_parse_expression(code->scope->task, code->scope->script, str_printf(arena, "sizeof(%s)", name));
  Value value = size ? evaluate(code->scope, size) : (Value){VALUE_FAILED};
  task_take_failure(code->scope->task);
  return value.kind == VALUE_PENDING ? 1 : value.number;
}

static bool is_standard_type(Arena *arena, const Token *token) {
  return token_is(token, "std") && token_is(token + 1, "::") && is_type_word(arena, token + 2);
}

static const char *initial_name(Arena *arena, const Token *buffer) {
  return str_printf(arena, "cuda_mcp_initial_%.*s", buffer->length, buffer->start);
}

static bool declare_initial(DeviceCode *code, const Token *buffer) {
  const Symbol *symbol = scope_find(code->scope, buffer);
  const char *name = initial_name(arena_of(code), buffer);
  if (!symbol || symbol->kind != SYMBOL_BUFFER)
    return SCOPE_FAIL(code->scope, buffer, "initial() takes the name of a buffer");
  return strings_find(code->bound, name) >= 0 || declare_symbol(code, name, symbol, buffer);
}

static bool declare_names(DeviceCode *code, Span span, const Token *blamed) {
  for (const Token *token = span.first; token < span.end; token++) {
    if (size_named_at(code, token)) {
      token += 3;
      continue;
    }
    if (code->is_verify && !blamed && asks_for_initial(token)) {
      if (!declare_initial(code, token += 2)) return false;
      continue;
    }
    if (code->is_verify && token_is(token, "assert")) continue;
    bool is_member = token_is_in(token - 1, ". -> ::") && !is_standard_type(arena_of(code), token - 2);
    if (token->kind == TOKEN_NAME && !is_member && !declare_name(code, span, token, blamed ? blamed : token))
      return false;
  }
  return true;
}

const char *device_code_translate(DeviceCode *code, Span span) {
  Arena *arena = arena_of(code);
  if (!declare_names(code, span, NULL)) return NULL;
  Text text = {arena};
  text_printf(&text, "\n#line 1 \"" SLICE_PREFIX "%zu\"\n", code->slices->count);
  LIST_PUSH(arena, code->slices, span);
  // Each token gets a line, so that a line number in an error is a token's index.
  for (const Token *token = span.first, *end; token < span.end; token = end) {
    FOR_EACH (element, code->atomic) {
      if (token == element->end) text_add(&text, ")");
      if (token == element->first) text_add(&text, "cuda_mcp::atomically(");
    }
    size_t size = size_named_at(code, token);
    if (size) {
      end = token + 4;
      text_printf(&text, "%zuul", size);
    } else if (code->is_verify && asks_for_initial(token)) {
      end = token + 4;
      text_add(&text, initial_name(arena, token + 2));
    } else if (code->is_verify && token_is(token, "assert") && token_is(token + 1, "(")) {
      end = token + 2;
      text_printf(&text, "CUDA_MCP_ASSERT(%td,", token - span.first);
    } else if (is_standard_type(arena, token)) {
      end = token + 2;
    } else {
      if (!(end = end_of_scoped_name(code, token))) end = token + 1;
      text_add(&text,
               end == token + 1 ? token_text(arena, token) : without_colons(arena, (Span){token, end}));
    }
    text_repeat(&text, '\n', (size_t)(end - token));
  }
  return text.data;
}
