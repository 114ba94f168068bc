#include "engine/launch/parameters.h"

static const char TYPE_WORDS[] = "bool char short int long signed unsigned float double void";

// The last name outside brackets, unless that is the type's.
static const Token *name_in(Span declarator) {
  const Token *name = NULL;
  int words = 0, angles = 0;
  for (const Token *token = declarator.first; token < declarator.end; token++) {
    if (token_is(token, "[") || (token_is(token, "(") && !token_is(token + 1, "*")))
      token = token_closing(token);
    angles += token_is(token, "<") - (token_is_in(token, "> >> >>>") ? token->length : 0);
    if (angles || token->kind != TOKEN_NAME || token_is_qualifier(token) || token_is(token - 1, "::"))
      continue;
    if (words++ && !token_is_in(token, TYPE_WORDS) && !token_is_in(token + 1, ":: <")) name = token;
  }
  return name;
}

Parameters parameters_split(Arena *arena, Span list) {
  Parameters parameters = {0};
  if (list.first >= list.end || (list.end - list.first == 1 && token_is(list.first, "void")))
    return parameters;
  Spans parts = span_split(arena, list, true);
  FOR_EACH (part, parts) {
    const Token *equals = span_find_outside_brackets(*part, "=");
    Span declarator = {part->first, equals ? equals : part->end};
    LIST_PUSH(arena, &parameters,
              {declarator, name_in(declarator), {equals ? equals + 1 : part->end, part->end}});
  }
  return parameters;
}

const char *type_spelling(Arena *arena, const Outline *outline, const Type *type) {
  if (type->kind == TYPE_POINTER)
    return str_printf(arena, "%s *",
                      type_spelling(arena, outline, type_innermost(type->element, &(size_t){0})));
  const char *base = str_copy(arena, type->name, strcspn(type->name, "<"));
  const Declaration *declaration = outline_find(outline, base);
  bool is_scoped = declaration && declaration->kind == DECLARED_TYPE && !type_builtin(arena, base);
  return str_printf(arena, "%s%s", is_scoped ? declaration->scope : "", type->name);
}

Strings kernel_names(Arena *arena, const Source *source) {
  Strings names = {0};
  FOR_EACH (each, source->outline.declarations)
    if (declares_kernel(each))
      strings_intern(arena, &names, str_printf(arena, "%s%s", each->scope, each->name));
  return names;
}
