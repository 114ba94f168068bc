// The expressions that are evaluated on the host: C's, and enough C++ to name the source's constants.
#include "engine/compiler/types.h"
#include "engine/launch/parser.h"

enum { MOST_NESTING = 200 };

static const char QUALIFIERS[] = "const constexpr static volatile __restrict__ __restrict struct";
static const char INTEGER_WORDS[] = "signed unsigned char short int long";

bool parser_accept(Parser *parser, const char *text) {
  if (!token_is(parser->token, text)) return false;
  parser->token++;
  return true;
}

static const char *describe(Parser *parser, const Token *token) {
  if (token->kind == TOKEN_END) return "the end of the script";
  return str_printf(parser->task->arena, "`%.*s`", token->length, token->start);
}

bool parser_require(Parser *parser, const char *text, const char *purpose) {
  if (parser_accept(parser, text)) return true;
  const Token *found = parser->token;
  Token place = *found;
  if (found->starts_line) { // What is missing belongs at the end of the line before.
    place = found[-1];
    place.start += place.length;
    place.column += place.length;
  }
  return PARSE_FAIL(parser, &place, "expected `%s` %s, but found %s", text, purpose, describe(parser, found));
}

// The token after the > that matches `open`, or NULL.
static const Token *after_template_arguments(const Token *open) {
  int depth = 0;
  for (const Token *token = open; token->kind != TOKEN_END && !token_is_in(token, "; ) ] && ||"); token++) {
    if (token_is(token, "<")) depth++;
    if (token_is_in(token, "> >> >>>") && (depth -= token->length) <= 0) return depth ? NULL : token + 1;
    if (token_is_in(token, "( [") && (token = token_closing(token))->kind == TOKEN_END) break;
  }
  return NULL;
}

// In an expression, a < opens template arguments only if :: or a brace follows them.
static const Token *end_of_name(const Token *token, bool is_type) {
  token += token_is(token, "::");
  while (token->kind == TOKEN_NAME) {
    const Token *after = token_is(++token, "<") ? after_template_arguments(token) : NULL;
    if (after && (is_type || token_is_in(after, ":: {"))) token = after;
    if (!token_is(token, "::")) return token;
    token++;
  }
  return NULL;
}

static const Token *skip_words(const Token *token, const char *words) {
  while (token_is_in(token, words)) token++;
  return token;
}

bool parse_type_name(Parser *parser, TypeName *type) {
  const Token *first = skip_words(parser->token, QUALIFIERS), *end = skip_words(first, INTEGER_WORDS);
  if (end == first && !(end = end_of_name(first, true))) return false;
  *type = (TypeName){.span = {token_is(first, "auto") ? end : first, end}};
  parser->token = skip_words(end, QUALIFIERS);
  for (; parser_accept(parser, "*"); type->pointers++) parser->token = skip_words(parser->token, QUALIFIERS);
  return true;
}

static bool is_builtin(Parser *parser, TypeName type) {
  return type_builtin(parser->task->arena, span_text(parser->task->arena, type.span));
}

static Expression *node(Parser *parser, ExpressionKind kind, const Token *first, const Token *at) {
  Expression expression = {.kind = kind, .at = at, .span = {first, parser->token}};
  return arena_copy(parser->task->arena, &expression, sizeof expression);
}

// Passes on a failure, so that operands can be parsed in the call.
static Expression *with_operand(Parser *parser, Expression *expression, const Expression *operand) {
  if (!expression || !operand) return NULL;
  LIST_PUSH(parser->task->arena, &expression->operands, operand);
  expression->span.end = parser->token;
  return expression;
}

static Expression *closed_by(Parser *parser, Expression *expression, const char *closing) {
  if (!expression || !parser_require(parser, closing, "here")) return NULL;
  expression->span.end = parser->token;
  return expression;
}

bool parse_list(Parser *parser, const char *closing, Expressions *list) {
  while (!parser_accept(parser, closing)) {
    const Expression *item = parse_expression(parser);
    if (!item) return false;
    LIST_PUSH(parser->task->arena, list, item);
    if (!parser_accept(parser, ",")) return parser_require(parser, closing, "or a comma");
  }
  return true;
}

static Expression *with_list(Parser *parser, Expression *expression) {
  if (!parse_list(parser, token_is(parser->token++, "(") ? ")" : "}", &expression->operands)) return NULL;
  expression->span.end = parser->token;
  return expression;
}

const Expression *parse_braces(Parser *parser) {
  return with_list(parser, node(parser, EXPRESSION_BRACES, parser->token, parser->token));
}

static Expression *typed_node(Parser *parser, ExpressionKind kind, const Token *first, TypeName type) {
  Expression *expression = node(parser, kind, first, first);
  expression->type = type;
  return expression;
}

static const Expression *parse_named_cast(Parser *parser) {
  const Token *first = parser->token++;
  TypeName type = {0};
  if (!parser_require(parser, "<", "and a type")) return NULL;
  parse_type_name(parser, &type);
  if (!parser_require(parser, ">", "after the type") || !parser_require(parser, "(", "here")) return NULL;
  Expression *cast = typed_node(parser, EXPRESSION_CAST, first, type);
  return closed_by(parser, with_operand(parser, cast, parse_expression(parser)), ")");
}

static const Expression *parse_name(Parser *parser, const Token *end) {
  const Token *first = parser->token;
  TypeName type = {.span = {first, end}};
  parser->token = end;
  if (token_is(end, "{") || (token_is(end, "(") && is_builtin(parser, type))) {
    Expression *cast = typed_node(parser, EXPRESSION_CAST, first, type);
    return with_operand(parser, cast, parse_braces(parser));
  }
  const Expression *name = node(parser, EXPRESSION_NAME, first, first);
  if (!token_is(end, "(")) return name;
  return with_list(parser, with_operand(parser, node(parser, EXPRESSION_CALL, first, first), name));
}

static const Expression *parse_primary(Parser *parser) {
  const Token *first = parser->token, *end;
  if (token_is(first, "{")) return parse_braces(parser);
  if (token_is_in(first, "static_cast reinterpret_cast const_cast")) return parse_named_cast(parser);
  if ((end = end_of_name(first, false))) return parse_name(parser, end);
  if (parser_accept(parser, "(")) {
    const Expression *inner = parse_expression(parser);
    return inner && parser_require(parser, ")", "here") ? inner : NULL;
  }
  if (first->kind == TOKEN_END || first->kind == TOKEN_PUNCTUATION) {
    script_error(parser->task, parser->script, first, "expected a value, but found %s%s",
                 describe(parser, first),
                 token_is(first, ".") ? "; give a struct's members in order, without their names" : "");
    return NULL;
  }
  parser->token++;
  return node(parser, EXPRESSION_LITERAL, first, first);
}

// Each link of a chain such as a + b + c nests the tree one level deeper.
static bool deepen(Parser *parser) {
  return ++parser->depth <= MOST_NESTING ||
         PARSE_FAIL(parser, parser->token, "this expression nests deeper than the limit of %d", MOST_NESTING);
}

static const Expression *parse_postfix(Parser *parser) {
  const Token *first = parser->token;
  const Expression *left = parse_primary(parser);
  for (const Token *at; left && token_is_in(at = parser->token, "[ .");) {
    bool is_index = token_is(at, "[");
    if (!is_index && at[1].kind != TOKEN_NAME) break;
    if (!deepen(parser)) return NULL;
    parser->token += 2 - is_index;
    Expression *outer = node(parser, is_index ? EXPRESSION_INDEX : EXPRESSION_MEMBER, first, at + !is_index);
    with_operand(parser, outer, left);
    left = is_index ? closed_by(parser, with_operand(parser, outer, parse_expression(parser)), "]") : outer;
  }
  return left;
}

// Without knowing the source's names, (x) is a cast when only a cast could be followed by what follows it.
static bool parse_parenthesised_type(Parser *parser, TypeName *type) {
  const Token *open = parser->token;
  if (parser_accept(parser, "(") && parse_type_name(parser, type) && parser_accept(parser, ")")) {
    const Token *next = parser->token;
    bool value_follows =
        token_is_in(next, "( { ! ~") || (next->kind != TOKEN_PUNCTUATION && !next->starts_line);
    if (type->pointers || value_follows || is_builtin(parser, *type)) return true;
  }
  parser->token = open;
  return false;
}

static const Expression *parse_unary(Parser *parser) {
  const Token *first = parser->token;
  TypeName type;
  if (!deepen(parser)) return NULL;
  Expression *expression;
  if (token_is_in(first, "- + ! ~ &")) {
    expression = node(parser, EXPRESSION_UNARY, first, parser->token++);
  } else if (parser_accept(parser, "sizeof")) {
    if (parse_parenthesised_type(parser, &type)) return typed_node(parser, EXPRESSION_SIZEOF, first, type);
    expression = node(parser, EXPRESSION_SIZEOF, first, first);
  } else if (parse_parenthesised_type(parser, &type)) {
    expression = typed_node(parser, EXPRESSION_CAST, first, type);
  } else {
    return parse_postfix(parser);
  }
  return with_operand(parser, expression, parse_unary(parser));
}

static int precedence(const Token *token) {
  static const char *const levels[] = {"||",    "&&",        "|",     "^",   "&",
                                       "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
  for (int level = 0; level < (int)COUNT_OF(levels); level++)
    if (token_is_in(token, levels[level])) return level + 1;
  return 0;
}

static const Expression *parse_binary(Parser *parser, int weakest) {
  const Token *first = parser->token;
  const Expression *left = parse_unary(parser);
  for (int level; left && (level = precedence(parser->token)) >= weakest;) {
    Expression *binary = with_operand(parser, node(parser, EXPRESSION_BINARY, first, parser->token), left);
    parser->token++;
    left = with_operand(parser, binary, parse_binary(parser, level + 1));
  }
  return left;
}

const Expression *parse_expression(Parser *parser) {
  int depth = parser->depth;
  const Token *first = parser->token;
  const Expression *result = parse_binary(parser, 1);
  if (result && parser_accept(parser, "?")) {
    Expression *choice = with_operand(parser, node(parser, EXPRESSION_CONDITIONAL, first, first), result);
    choice = closed_by(parser, with_operand(parser, choice, parse_expression(parser)), ":");
    result = choice ? with_operand(parser, choice, parse_expression(parser)) : NULL;
  }
  parser->depth = depth;
  return result;
}

const Expression *script_parse_expression(Task *task, const Script *script, const char *text) {
  // The parenthesis gives every token one before it.
  Parser parser = {task, script,
                   lex(task->arena, str_printf(task->arena, "(%s", text), 1, 1).tokens.items + 1};
  const Expression *expression = parse_expression(&parser);
  if (!expression || parser.token->kind == TOKEN_END) return expression;
  script_error(task, script, parser.token, "\"%s\" is not one expression", text);
  return NULL;
}
