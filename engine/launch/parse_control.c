// A launch script's control flow, and the assignments that drive it.
#include "engine/launch/parser.h"

enum { MOST_OPEN_BLOCKS = 100 };

static const char ASSIGNMENTS[] = "= += -= *= /= %= <<= >>= &= |= ^=";

bool starts_assignment(const Token *token) {
  if (token_is_in(token, "++ --")) return token[1].kind == TOKEN_NAME;
  return token->kind == TOKEN_NAME &&
         (token_is_in(token + 1, ASSIGNMENTS) || token_is_in(token + 1, "++ --"));
}

bool parse_assignment(Parser *parser) {
  const Token *first = parser->token;
  bool is_prefix = first->kind != TOKEN_NAME;
  const Token *sign = first + !is_prefix;
  parser->token += 2;
  AssignmentStatement assignment = {*sign, token_is_in(sign, "++ --")
                                               ? script_parse_expression(parser->task, parser->script, "1")
                                               : parse_expression(parser)};
  assignment.operation.length--;
  if (!assignment.value) return false;
  parser_add(parser, (Statement){STATEMENT_ASSIGNMENT, first + is_prefix, .assignment = assignment});
  return true;
}

bool parse_jump(Parser *parser) {
  const Token *word = parser->token++;
  if (!parser->loops) return PARSE_FAIL(parser, word, "this is in no loop");
  parser_add(parser, (Statement){STATEMENT_JUMP, word});
  return true;
}

static bool parse_into(Parser *parser, Statements *block, bool (*parse)(Parser *)) {
  Statements *outer = parser->block;
  parser->block = block;
  bool ok = parse(parser);
  parser->block = outer;
  return ok;
}

static bool parse_body(Parser *parser) {
  const Token *open = parser->token;
  if (!parser_accept(parser, "{")) return parse_statement(parser);
  while (!parser_accept(parser, "}")) {
    if (parser->token->kind == TOKEN_END) return PARSE_FAIL(parser, open, "this `{` is never closed");
    if (!parse_statement(parser)) return false;
  }
  return true;
}

static bool parse_series(Parser *parser) {
  do {
    if (!parse_simple_statement(parser)) return false;
  } while (parser_accept(parser, ","));
  return true;
}

static bool parse_for_head(Parser *parser, BlockStatement *block) {
  if (parser->token->kind == TOKEN_NAME && token_is(parser->token + 1, "<"))
    return PARSE_FAIL(parser, parser->token,
                      "around launches write `for (int i = 0; i < n; i++)`; this form follows `expect y`, "
                      "`verify` or `setup`");
  if (!token_is(parser->token, ";") && !parse_into(parser, &block->start, parse_series)) return false;
  if (!parser_require(parser, ";", "after the loop's start")) return false;
  if (!token_is(parser->token, ";") && !(block->condition = parse_expression(parser))) return false;
  return parser_require(parser, ";", "after the loop's condition") &&
         (token_is(parser->token, ")") || parse_into(parser, &block->step, parse_series));
}

static bool parse_head(Parser *parser, BlockStatement *block) {
  const Token *keyword = parser->token++;
  parser_accept(parser, "constexpr");
  return parser_require(parser, "(", "here") &&
         (token_is(keyword, "for") ? parse_for_head(parser, block)
                                   : (block->condition = parse_expression(parser)) != NULL) &&
         parser_require(parser, ")", "here");
}

bool parse_block(Parser *parser) {
  const Token *first = parser->token;
  BlockStatement block = {.repeats = token_is_in(first, "for while")};
  if (++parser->blocks > MOST_OPEN_BLOCKS)
    return PARSE_FAIL(parser, first, "blocks nest deeper than the limit of %d", MOST_OPEN_BLOCKS);
  if (!token_is(first, "{") && !parse_head(parser, &block)) return false;
  parser->loops += block.repeats;
  if (!parse_into(parser, &block.body, parse_body)) return false;
  if (token_is(first, "if") && parser_accept(parser, "else") &&
      !parse_into(parser, &block.otherwise, parse_body))
    return false;
  parser->blocks--, parser->loops -= block.repeats;
  parser_add(parser, (Statement){STATEMENT_BLOCK, first, .block = block});
  return true;
}
