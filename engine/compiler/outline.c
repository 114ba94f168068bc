#include "engine/compiler/outline.h"

typedef struct {
  Arena *arena;
  Outline *outline;
  int file;
  const char *scope;
} Outliner;

static Declaration *declare(Outliner *outliner, DeclaredKind kind, const Token *name, Span whole) {
  LIST_PUSH(outliner->arena, &outliner->outline->declarations,
            {.kind = kind,
             .name = token_text(outliner->arena, name),
             .scope = outliner->scope,
             .file = outliner->file,
             .at = name,
             .whole = whole});
  return LIST_LAST(outliner->outline->declarations);
}

static void add_macro(Outliner *outliner, Span directive) {
  const Token *name = directive.first + 2, *value = name + 1;
  if (name >= directive.end || name->kind != TOKEN_NAME) return;
  bool is_function = value < directive.end && token_is(value, "(") && token_touches_previous(value);
  const Token *close = is_function ? span_find((Span){value, directive.end}, ")") : name;
  if (!close) return;
  Declaration *macro =
      declare(outliner, is_function ? DECLARED_FUNCTION_MACRO : DECLARED_MACRO, name, directive);
  if (is_function) macro->parameters = (Span){value + 1, close};
  macro->value = (Span){close + 1, directive.end};
}

static void add_kernel(Outliner *outliner, const Item *item) {
  if (!item->name || item->name + 1 != item->parameters) return; // A specialisation: k<4>(...).
  const Token *close = token_closing(item->parameters);
  if (close->kind == TOKEN_END) return;
  Declaration *kernel =
      declare(outliner, item->template_parameters.first ? DECLARED_TEMPLATE_KERNEL : DECLARED_KERNEL,
              item->name, (Span){item->whole.first, close + 1});
  kernel->parameters = (Span){item->parameters + 1, close};
  kernel->template_parameters = item->template_parameters;
}

static bool starts_declarator(const Token *token) {
  return token->kind == TOKEN_NAME && token_is_in(token + 1, "= {");
}

static void add_constants(Outliner *outliner, Span statement) {
  FOR_OUTER_TOKENS (token, statement) {
    bool is_constructed = token > statement.first && token_is(token - 1, "dim3") && token_is(token + 1, "(");
    if (!starts_declarator(token) && !is_constructed) continue;
    const Token *name = token, *first = name + 2;
    if (token_is(name + 1, "=")) {
      token = first;
      while (token < statement.end && !(token_is(token, ",") && starts_declarator(token + 1)))
        token = token_step(token, statement.end);
    } else {
      token = token_closing(name + 1);
    }
    if (token > statement.end) return;
    declare(outliner, DECLARED_CONSTANT, name, statement)->value = (Span){first, token};
    if (token == statement.end) return;
  }
}

static void add_typedef(Outliner *outliner, const Item *item) {
  Span whole = {item->whole.first, item->whole.end - 1};
  const Token *bracket = span_find_outside_brackets((Span){item->head.first, whole.end}, "["),
              *name = (bracket ? bracket : whole.end) - 1;
  if (name->kind == TOKEN_NAME) declare(outliner, DECLARED_TYPE, name, whole);
}

static void add_statement(Outliner *outliner, const Item *item) {
  Span statement = item->head;
  if (statement.end - statement.first < 2) return;
  if (token_is(statement.first, "using") && starts_declarator(statement.first + 1))
    declare(outliner, DECLARED_TYPE, statement.first + 1, (Span){item->whole.first, statement.end})->value =
        (Span){statement.first + 3, statement.end};
  else if (!token_is(statement.first, "typedef") && span_find_outside_brackets(statement, "const constexpr"))
    add_constants(outliner, statement);
}

static void add_enumerators(Outliner *outliner, Span body) {
  Spans parts = span_split(outliner->arena, body, false);
  FOR_EACH (part, parts) {
    const Token *name = part->first;
    while (name < part->end && name->in_directive) name++;
    if (name == part->end || name->kind != TOKEN_NAME) continue;
    Declaration *enumerator = declare(outliner, DECLARED_ENUMERATOR, name, (Span){name, name + 1});
    if (token_is(name + 1, "=")) enumerator->value = (Span){name + 2, part->end};
  }
}

// Whether no type or constant can depend on what the function does. A constructor sets members.
static bool is_only_code(const Item *function) {
  return span_find(function->head, "__global__ __device__") &&
         !span_find((Span){function->head.first, function->parameters}, "constexpr consteval auto") &&
         !span_find_outside_brackets(function->head, ":");
}

static void add_item(Outliner *outliner, const Item *item) {
  outliner->scope = item->scope;
  const Token *keyword = item->kind == ITEM_NAMESPACE ? span_find(item->head, "namespace") : NULL;
  for (const Token *name = keyword; name && ++name < item->head.end;)
    if (name->kind == TOKEN_NAME && !name->in_directive)
      declare(outliner, DECLARED_NAMESPACE, name, item->head);
  if (item->kind == ITEM_FUNCTION && span_find(item->head, "__global__")) add_kernel(outliner, item);
  if ((item->kind == ITEM_RECORD || item->kind == ITEM_ENUM) && item->name)
    declare(outliner, DECLARED_TYPE, item->name, item->head);
  if (item->kind == ITEM_ENUM) add_enumerators(outliner, item->body);
  if (item->kind == ITEM_STATEMENT) add_statement(outliner, item);
  if (item->head.first < item->head.end && token_is(item->head.first, "typedef")) add_typedef(outliner, item);
}

void outline_add_file(Arena *arena, Outline *outline, int file, Tokens tokens, Items items, bool *in_body) {
  Outliner outliner = {arena, outline, file, ""};
  const Item *item = items.items, *end = item ? item + items.count : NULL;
  for (const Token *token = tokens.items; token->kind != TOKEN_END; token++) {
    if (token->in_directive && token->starts_line && token_is(token + 1, "define"))
      add_macro(&outliner, (Span){token, directive_end(token)});
    if (item == end || item->whole.first != token) continue;
    add_item(&outliner, item);
    outliner.scope = "";
    if (item->kind == ITEM_FUNCTION && is_only_code(item))
      FOR_TOKENS (inside, item->body)
        in_body[inside - tokens.items] = !inside->in_directive && !inside->is_aside;
    item++;
  }
}

const Declaration *outline_find(const Outline *outline, const char *name) {
  for (size_t i = outline->declarations.count; i-- > 0;)
    if (str_equal(outline->declarations.items[i].name, name)) return &outline->declarations.items[i];
  return NULL;
}
