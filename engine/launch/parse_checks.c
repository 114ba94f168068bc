// The statements whose code runs on the device: expect, verify and setup.
#include "engine/launch/parser.h"

static bool parse_loops(Parser *parser, ExpectStatement *expect) {
  while (parser_accept(parser, "for")) {
    if (!parser_require(parser, "(", "after `for`")) return false;
    do {
      parser_accept(parser, "int");
      LoopIndex loop = {parser->token};
      if (loop.name->kind != TOKEN_NAME || !token_is(loop.name + 1, "<"))
        return PARSE_FAIL(
            parser, loop.name,
            "write `for (r < rows)` or `for (r < rows, c < cols)`, which runs in parallel; a loop "
            "that must run in order goes inside the braces");
      parser->token += 2;
      if (!(loop.bound = parse_expression(parser))) return false;
      LIST_PUSH(parser->task->arena, &expect->loops, loop);
    } while (parser_accept(parser, ","));
    if (!parser_require(parser, ")", "after the loop's bounds")) return false;
  }
  return true;
}

static bool parse_expected_element(Parser *parser, ExpectStatement *expect) {
  if (!parse_subscripts(parser, false, &expect->indices)) return false;
  expect->member.first = parser->token;
  while (token_is(parser->token, ".") && parser->token[1].kind == TOKEN_NAME) parser->token += 2;
  expect->member.end = parser->token;
  if (token_is(parser->token, "for"))
    return PARSE_FAIL(parser, parser->token,
                      "name the buffer without indices: `expect y for (i < n) { y[i] = ...; }`");
  const Token *brace = parser->token + 1; // A body may follow an =, as a list does.
  if (token_is(parser->token, "=") && token_is(brace, "{") &&
      span_find((Span){brace, token_closing(brace)}, "return"))
    parser->token++;
  expect->form = token_is(parser->token, "{") ? EXPECT_FUNCTION : EXPECT_EXPRESSION;
  if (expect->form == EXPECT_FUNCTION) return parse_device_body(parser, &expect->code);
  return (parser_accept(parser, "==") || parser_require(parser, "=", "and the wanted value")) &&
         parse_device_expression(parser, &expect->code) && parser_require(parser, ";", "after the expect");
}

// As in `expect total { ...; return s; }`, where the other form would assign total[0].
static bool returns_value(const Token *brace, const Token *buffer) {
  bool has_value = false;
  for (const Token *token = brace, *end = token_closing(brace); token < end; token++) {
    has_value |= token_is(token, "return") && !token_is(token + 1, ";");
    if (!tokens_equal(token, buffer)) continue;
    const Token *after = token_is(token + 1, "[") ? token_closing(token + 1) : token;
    if (after < end && token_is_in(after + 1, "= +=") && token_is_in(token - 1, "; { } ) else"))
      return false; // The return is a lambda's.
  }
  return has_value;
}

bool parse_expect(Parser *parser) {
  const Token *keyword = parser->token++, *buffer;
  ExpectStatement expect = {.form = EXPECT_ASSIGNMENTS};
  if (starts_tolerance(parser->token)) {
    parser->token += 2;
    if (!parse_list(parser, ")", &expect.tolerance)) return false;
    if (expect.tolerance.count != 2)
      return PARSE_FAIL(parser, keyword + 1,
                        "write `within(relative, absolute)`, as in `within(1e-2, 1e-3)`");
  }
  do {
    if (!parse_identifier(parser, "a buffer's name, as in `expect y[i] = 2 * x[i];`,", &buffer)) return false;
    LIST_PUSH(parser->task->arena, &expect.buffers, buffer);
  } while (parser_accept(parser, ","));
  bool assigns = expect.buffers.count > 1 || token_is(parser->token, "for") ||
                 (token_is(parser->token, "{") && !returns_value(parser->token, buffer));
  if (assigns ? !parse_loops(parser, &expect) || !parse_device_body(parser, &expect.code)
              : !parse_expected_element(parser, &expect))
    return false;
  parser_add(parser, (Statement){STATEMENT_EXPECT, keyword, .expect = expect});
  return true;
}

bool parse_setup_or_verify(Parser *parser) {
  const Token *keyword = parser->token++;
  bool is_setup = token_is(keyword, "setup");
  ExpectStatement code = {.form = EXPECT_ASSIGNMENTS};
  if (!token_is_in(parser->token, "for {"))
    return PARSE_FAIL(parser, keyword, "write %s",
                      is_setup
                          ? "`setup init<<<blocks, threads>>>(x);` or `setup for (i < n) { x[i] = ...; }`"
                          : "`verify for (i < n) { assert(...); }` or `verify { assert(...); }`");
  if (!parse_loops(parser, &code) || !parse_device_body(parser, &code.code)) return false;
  const Token *chevrons = span_find(code.code, "<<<");
  if (chevrons)
    return PARSE_FAIL(parser, chevrons, "this body is device code, which launches nothing%s",
                      is_setup ? "; put `setup` before each launch" : "");
  if (!is_setup && !span_find(code.code, "assert"))
    return PARSE_FAIL(parser, keyword, "this verify has no `assert`, so it would check nothing");
  parser_add(parser, (Statement){is_setup ? STATEMENT_SETUP : STATEMENT_VERIFY, keyword, .expect = code});
  return true;
}
