// What the parts of the script parser share.
#pragma once

#include "engine/launch/script.h"

typedef struct {
  Task *task;
  const Script *script;
  const Token *token; // The next one.
  int depth;
  Statements *block; // Where statements go.
  int blocks, loops; // How many are open.
} Parser;

#define PARSE_FAIL(parser, at, ...) SCRIPT_FAIL((parser)->task, (parser)->script, at, __VA_ARGS__)

bool parser_accept(Parser *parser, const char *text);
// `purpose` completes the message: "expected ] after the extent".
bool parser_require(Parser *parser, const char *text, const char *purpose);

// False, with the parser unmoved, if no type name is next.
bool parse_type_name(Parser *parser, TypeName *type);
// NULL on failure.
const Expression *parse_expression(Parser *parser);
// Comma-separated expressions, up to and including `closing`.
bool parse_list(Parser *parser, const char *closing, Expressions *list);
// A list that makes a struct, as in dim3(1, 2) and {1, 2}. The parser is at its opening bracket.
const Expression *parse_braces(Parser *parser);

void parser_add(Parser *parser, Statement statement);
// `what` completes the message: "expected a name here".
bool parse_identifier(Parser *parser, const char *what, const Token **name);
bool parse_subscripts(Parser *parser, bool first_may_be_empty, Expressions *list);
// Device code is left to the compiler, so these only find where it ends.
bool parse_device_expression(Parser *parser, Span *code);
bool parse_device_body(Parser *parser, Span *code);

bool parse_statement(Parser *parser);
// One that a semicolon ends, up to that.
bool parse_simple_statement(Parser *parser);

// For each of these the parser is at the statement's first token.
bool parse_expect(Parser *parser);
bool parse_setup_or_verify(Parser *parser);
bool parse_block(Parser *parser);
bool parse_jump(Parser *parser);
bool parse_assignment(Parser *parser);

bool starts_assignment(const Token *token);

static inline bool starts_tolerance(const Token *token) {
  return token_is(token, "within") && token_is(token + 1, "(");
}
