// What the two halves of the script parser share.
#pragma once

#include "engine/launch/script.h"

typedef struct {
  Task *task;
  const Script *script;
  const Token *token; // The next one.
  int depth;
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
