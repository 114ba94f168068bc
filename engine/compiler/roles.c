#include "engine/compiler/roles.h"

#include <ctype.h>

static const char DEVICE_WORDS[] = "__device__ __global__ __constant__ __shared__ __managed__";

// Libraries mark their device functions with macros such as C10_HOST_DEVICE.
static bool looks_like_device_macro(const Token *token) {
  for (int i = 0; i < token->length; i++)
    if (islower((unsigned char)token->start[i])) return false;
  return token->length > 6 && memcmp(token->start + token->length - 7, "_DEVICE", 7) == 0;
}

static bool is_marked_device(Names *names, Span span) {
  FOR_TOKENS (token, span)
    if (token->kind == TOKEN_NAME && looks_like_device_macro(token) && !name_of(names, token)->macros.count)
      return true;
  return names_mention(names, span, DEVICE_WORDS);
}

// Up to the parameters or the value, where a host function may have a device lambda, and `const` means
// nothing.
static Span specifiers_of(const Item *item) {
  const Token *end = item->parameters ? item->parameters : span_find_outside_brackets(item->head, "=");
  return (Span){item->head.first, end ? end : item->head.end};
}

bool is_function_declaration(const Item *item) {
  return item->parameters && !span_find_outside_brackets(specifiers_of(item), "= typedef using") &&
         !(item->parameters[1].kind == TOKEN_NUMBER);
}

static Role role_at_depth(Names *names, const Item *item, int depth);

static bool declares_host_code(Names *names, Name *name, int depth) {
  if (name->is_studied || depth == MOST_MACRO_DEPTH) return name->declares_host_code;
  name->is_studied = true;
  FOR_EACH (macro, name->macros) {
    Items items = items_read(names->arena, (*macro)->value);
    // What is left unfinished is an attribute or a type, unless it has a value or parameters of its own.
    FOR_EACH (item, items)
      name->declares_host_code |= role_at_depth(names, item, depth + 1) == ROLE_HOST &&
                                  (item->body.first || item->parameters || span_find(item->whole, "; ="));
  }
  return name->declares_host_code;
}

// What a macro declares decides for its calls. One that the source does not define is some host library's.
static Role role_of_call(Names *names, const Item *call, int depth) {
  Name *name = name_of(names, call->name);
  if (is_marked_device(names, call->head)) return ROLE_ALWAYS;
  return !name->macros.count || call->body.first || declares_host_code(names, name, depth) ? ROLE_HOST
                                                                                           : ROLE_ALWAYS;
}

static Role role_of_statement(Names *names, const Item *item) {
  Span head = item->head, specifiers = specifiers_of(item);
  if (head.first == head.end) return ROLE_SUPPORT;
  if (token_is_in(head.first, "using typedef namespace static_assert")) return ROLE_SUPPORT;
  bool is_instantiation = token_is(head.first, "template") ||
                          (token_is(head.first, "extern") && token_is(head.first + 1, "template"));
  if (is_marked_device(names, specifiers))
    return is_instantiation || names_mention(names, specifiers, "__global__") ? ROLE_ALWAYS : ROLE_DEVICE;
  if (is_instantiation) return ROLE_HOST;
  if (names_mention(names, specifiers, "constexpr concept")) return ROLE_SUPPORT;
  if (token_is_in(head.first, "struct class union enum") && !item->parameters && head.end - head.first <= 3 &&
      (head.end - head.first == 2 || token_is(head.first, "enum")))
    return ROLE_SUPPORT;
  // Device code can use a constant's value, but cannot index a constant array or follow a pointer.
  bool is_constant =
      names_mention(names, specifiers, "const") && !span_find_outside_brackets(specifiers, "[ * & extern");
  return is_constant && !(is_function_declaration(item) && !span_find(specifiers, "dim3")) ? ROLE_SUPPORT
                                                                                           : ROLE_HOST;
}

static Role role_at_depth(Names *names, const Item *item, int depth) {
  // A missing semicolon or brace must not hide the kernel that follows.
  if (span_find(item->whole, "__global__")) return ROLE_ALWAYS;
  switch (item->kind) {
  case ITEM_NAMESPACE: return ROLE_ALWAYS;
  case ITEM_MACRO_CALL: return role_of_call(names, item, depth);
  case ITEM_STATEMENT: return role_of_statement(names, item);
  case ITEM_FUNCTION: break;
  default:
    return names_mention(names, item->whole, "__global__") ? ROLE_ALWAYS
           : is_marked_device(names, item->whole)          ? ROLE_DEVICE
                                                           : ROLE_SUPPORT;
  }
  Span specifiers = specifiers_of(item);
  if (names_mention(names, specifiers, "__global__")) return ROLE_ALWAYS;
  if (is_marked_device(names, specifiers)) return ROLE_DEVICE;
  return names_mention(names, specifiers, "constexpr consteval") ? ROLE_SUPPORT : ROLE_HOST;
}

Role role_of(Names *names, const Item *item) { return role_at_depth(names, item, 0); }

bool is_host_method(Names *names, const Item *member) {
  bool is_function =
      member->kind == ITEM_FUNCTION || (member->kind == ITEM_STATEMENT && is_function_declaration(member) &&
                                        !span_find(member->head, "default delete"));
  Span specifiers = specifiers_of(member);
  return is_function && !is_marked_device(names, specifiers) &&
         !names_mention(names, specifiers, "constexpr consteval __global__");
}

bool is_garbled(Names *names, const Item *item) {
  return item->kind == ITEM_MACRO_CALL || item->head.end - item->head.first < 2 ||
         item->head.first->kind != TOKEN_NAME || !token_is(item->whole.end - 1, ";") ||
         is_marked_device(names, item->whole);
}
