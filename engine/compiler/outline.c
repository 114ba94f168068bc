#include "engine/compiler/outline.h"

typedef enum { BRACES_DEVICE_BODY, BRACES_OTHER_BODY, BRACES_ENUM, BRACES_OTHER } Braces;

typedef struct Scope {
  const struct Scope *outer;
  const char *prefix;
} Scope;

// Copied at #if and put back at #else, since each arm may open the same brace.
typedef struct {
  const Scope *scope;
  const Token *statement; // The first token of the file-level statement in progress, or NULL.
  int depth, parentheses; // Depth counts braces other than namespaces'.
  Braces outermost;
} State;

typedef struct {
  Arena *arena;
  Outline *outline;
  int file;
  State state;
  LIST(State) conditionals;
} Scanner;

static const char ATTRIBUTES[] = "__align__ alignas __attribute__ __declspec decltype __launch_bounds__ "
                                 "__cluster_dims__ __maxnreg__ noexcept";

static Declaration *declare(Scanner *scanner, DeclaredKind kind, const Token *name, Span whole) {
  LIST_PUSH(scanner->arena, &scanner->outline->declarations,
            {.kind = kind,
             .name = token_text(scanner->arena, name),
             .scope = scanner->state.scope->prefix,
             .file = scanner->file,
             .at = name,
             .whole = whole});
  return LIST_LAST(scanner->outline->declarations);
}

static void scan_define(Scanner *scanner, Span directive) {
  const Token *name = directive.first + 2, *value = name + 1;
  if (name >= directive.end || name->kind != TOKEN_NAME) return;
  bool is_function = value < directive.end && token_is(value, "(") && token_touches_previous(value);
  const Token *close = is_function ? span_find((Span){value, directive.end}, ")") : name;
  if (!close) return;
  Declaration *macro =
      declare(scanner, is_function ? DECLARED_FUNCTION_MACRO : DECLARED_MACRO, name, directive);
  if (is_function) macro->parameters = (Span){value + 1, close};
  macro->value = (Span){close + 1, directive.end};
}

static void scan_directive(Scanner *scanner, Span directive) {
  const Token *word = directive.first + 1;
  if (word == directive.end) return;
  if (token_is(word, "define")) scan_define(scanner, directive);
  if (token_is_in(word, "if ifdef ifndef")) LIST_PUSH(scanner->arena, &scanner->conditionals, scanner->state);
  if (!scanner->conditionals.count) return;
  if (token_is_in(word, "else elif")) scanner->state = *LIST_LAST(scanner->conditionals);
  if (token_is(word, "endif")) scanner->conditionals.count--;
}

// The next token at this level of brackets, passing over directives.
static const Token *step(const Token *token) {
  if (token_is_in(token, "( [ {")) token = token_closing(token);
  if (token->kind != TOKEN_END) token++;
  while (token->in_directive) token++;
  return token;
}

static Span without_template_header(Span statement) {
  const Token *token = statement.first;
  if (!token_is(token, "template")) return statement;
  int depth = 0;
  do {
    token = step(token);
    if (token_is(token, "<")) depth++;
    if (token_is_in(token, "> >> >>>")) depth -= token->length;
  } while (token < statement.end && depth > 0);
  return (Span){token < statement.end ? step(token) : statement.end, statement.end};
}

static const Token *find_outside_brackets(Span span, const char *words) {
  for (const Token *token = span.first; token < span.end; token = step(token))
    if (token_is_in(token, words)) return token;
  return NULL;
}

// The parenthesis that opens a function's parameters, or NULL.
static const Token *parameter_list(Span statement) {
  const Token *found = NULL;
  for (const Token *token = statement.first; token < statement.end; token = step(token))
    if (token > statement.first && token_is(token, "(") && !token_is_in(token - 1, ATTRIBUTES)) found = token;
  return found;
}

static void scan_kernel(Scanner *scanner, Span head, const Token *open) {
  const Token *name = open - 1, *close = token_closing(open);
  if (name->kind != TOKEN_NAME || close->kind == TOKEN_END) return; // A specialisation: k<4>(...).
  bool is_template = token_is(head.first, "template");
  declare(scanner, is_template ? DECLARED_TEMPLATE_KERNEL : DECLARED_KERNEL, name,
          (Span){head.first, close + 1})
      ->parameters = (Span){open + 1, close};
}

static void scan_record_name(Scanner *scanner, Span head, const Token *keyword) {
  for (const Token *token = keyword; token < head.end && !token_is_in(token, ": <"); token = step(token)) {
    if (token->kind != TOKEN_NAME || token_is_in(token, "struct class union enum")) continue;
    if (token_is_in(token, ATTRIBUTES)) continue;
    declare(scanner, DECLARED_TYPE, token, head);
    return;
  }
}

static bool opens_namespace(Scanner *scanner, Span head) {
  const Token *keyword = span_find(head, "namespace");
  bool is_linkage = head.end > head.first && head.end[-1].kind == TOKEN_STRING;
  if (!keyword && !is_linkage) return false;
  const char *prefix = scanner->state.scope->prefix;
  for (const Token *token = keyword ? keyword + 1 : head.end; token < head.end; token++) {
    if (token->kind != TOKEN_NAME) continue;
    prefix =
        str_printf(scanner->arena, "%s%s::", prefix, declare(scanner, DECLARED_NAMESPACE, token, head)->name);
  }
  scanner->state.scope = arena_copy(scanner->arena, &(Scope){scanner->state.scope, prefix}, sizeof(Scope));
  return true;
}

static Braces classify_braces(Scanner *scanner, Span whole_head) {
  Span head = without_template_header(whole_head);
  const Token *open = parameter_list(head), *equals = find_outside_brackets(head, "=");
  if (equals && !span_find(head, "operator")) return BRACES_OTHER;
  if (!open) {
    const Token *keyword = find_outside_brackets(head, "struct class union enum");
    if (keyword) scan_record_name(scanner, head, keyword);
    return keyword && token_is(keyword, "enum") ? BRACES_ENUM : BRACES_OTHER;
  }
  if (span_find(head, "__global__")) scan_kernel(scanner, whole_head, open);
  bool is_needed = span_find((Span){head.first, open}, "constexpr consteval auto") ||
                   find_outside_brackets(head, ":"); // A constructor, whose members may use braces.
  return span_find(head, "__global__ __device__") && !is_needed ? BRACES_DEVICE_BODY : BRACES_OTHER_BODY;
}

static bool starts_declarator(const Token *token) {
  return token->kind == TOKEN_NAME && token_is_in(token + 1, "= {");
}

static void scan_constants(Scanner *scanner, Span statement) {
  for (const Token *token = statement.first; token < statement.end; token = step(token)) {
    bool is_constructed = token > statement.first && token_is(token - 1, "dim3") && token_is(token + 1, "(");
    if (!starts_declarator(token) && !is_constructed) continue;
    const Token *name = token, *first = name + 2;
    if (token_is(name + 1, "=")) {
      token = first;
      while (token < statement.end && !(token_is(token, ",") && starts_declarator(token + 1)))
        token = step(token);
    } else {
      token = token_closing(name + 1);
    }
    if (token > statement.end) return;
    declare(scanner, DECLARED_CONSTANT, name, statement)->value = (Span){first, token};
  }
}

static void scan_statement(Scanner *scanner, Span whole) {
  Span statement = without_template_header(whole);
  if (statement.end - statement.first < 2) return;
  if (token_is(statement.first, "using") && starts_declarator(statement.first + 1)) {
    declare(scanner, DECLARED_TYPE, statement.first + 1, whole)->value =
        (Span){statement.first + 3, statement.end};
  } else if (token_is(statement.first, "typedef")) {
    const Token *bracket = find_outside_brackets(statement, "["),
                *name = (bracket ? bracket : statement.end) - 1;
    if (name->kind == TOKEN_NAME) declare(scanner, DECLARED_TYPE, name, whole);
  } else if (find_outside_brackets(statement, "const constexpr")) {
    scan_constants(scanner, statement);
  }
}

static void scan_enumerator(Scanner *scanner, const Token *name) {
  Declaration *enumerator = declare(scanner, DECLARED_ENUMERATOR, name, (Span){name, name + 1});
  if (!token_is(name + 1, "=")) return;
  const Token *end = name + 2;
  while (end->kind != TOKEN_END && !token_is_in(end, ", }")) end = step(end);
  enumerator->value = (Span){name + 2, end};
}

static void scan_inside_braces(Scanner *scanner, const Token *token) {
  State *state = &scanner->state;
  if (state->outermost == BRACES_ENUM) state->parentheses += token_is(token, "(") - token_is(token, ")");
  if (state->outermost == BRACES_ENUM && !state->parentheses && token->kind == TOKEN_NAME &&
      token_is_in(token - 1, "{ ,"))
    scan_enumerator(scanner, token);
  state->depth += token_is(token, "{") - token_is(token, "}");
  if (!state->depth && state->outermost <= BRACES_OTHER_BODY) state->statement = NULL;
}

static void scan_at_file_level(Scanner *scanner, const Token *token) {
  State *state = &scanner->state;
  if (!state->statement) state->statement = token;
  state->parentheses += token_is(token, "(") - token_is(token, ")");
  if (state->parentheses > 0 || token->kind != TOKEN_PUNCTUATION) return;
  Span before = {state->statement, token};
  if (token_is(token, "{") && !opens_namespace(scanner, before)) {
    state->outermost = classify_braces(scanner, before);
    state->depth = 1;
    return;
  }
  if (token_is(token, ";")) scan_statement(scanner, before);
  if (token_is(token, "}") && state->scope->outer) state->scope = state->scope->outer;
  if (token_is_in(token, "; { }")) *state = (State){.scope = state->scope};
}

void outline_add_file(Arena *arena, Outline *outline, int file, Tokens tokens, bool *in_body) {
  static const Scope global = {NULL, ""};
  Scanner scanner = {.arena = arena, .outline = outline, .file = file, .state.scope = &global};
  for (const Token *token = tokens.items; token->kind != TOKEN_END; token++) {
    if (token->in_directive) {
      Span directive = {token, directive_end(token)};
      scan_directive(&scanner, directive);
      token = directive.end - 1;
    } else if (scanner.state.depth) {
      scan_inside_braces(&scanner, token);
      in_body[token - tokens.items] = scanner.state.depth && scanner.state.outermost == BRACES_DEVICE_BODY;
    } else {
      scan_at_file_level(&scanner, token);
    }
  }
}

const Declaration *outline_find(const Outline *outline, const char *name) {
  for (size_t i = outline->declarations.count; i-- > 0;)
    if (str_equal(outline->declarations.items[i].name, name)) return &outline->declarations.items[i];
  return NULL;
}
