// A launch script, parsed.
#pragma once

#include "engine/base/task.h"
#include "engine/compiler/lexer.h"

typedef struct {
  Span span; // Without qualifiers and stars. Empty for `auto`.
  int pointers;
} TypeName;

typedef enum {
  EXPRESSION_LITERAL,
  EXPRESSION_NAME,  // May have a scope and template arguments.
  EXPRESSION_UNARY, // `at` is the operator, here and in the next.
  EXPRESSION_BINARY,
  EXPRESSION_CONDITIONAL,
  EXPRESSION_CALL,   // The first operand is the name.
  EXPRESSION_CAST,   // (type)x, type(x, y) or type{x, y}: the operand is x, or braces.
  EXPRESSION_SIZEOF, // Of the operand if there is one, else of the type.
  EXPRESSION_INDEX,
  EXPRESSION_MEMBER, // `at` is the member.
  EXPRESSION_BRACES,
} ExpressionKind;

typedef struct Expression Expression;
typedef LIST(const Expression *) Expressions;

struct Expression {
  ExpressionKind kind;
  const Token *at;
  Span span;
  TypeName type;
  Expressions operands;
};

typedef struct {
  TypeName type;
  const Expression *value;
} ScalarStatement;

typedef struct {
  TypeName type;
  Expressions extents; // A NULL first one is counted from a list of contents.
  Span contents;       // Device code; empty if there is none.
  Span variable; // With `extern`, the source's variable, which may have a scope. It may have no extents.
} BufferStatement;

typedef struct {
  Span kernel;
  Expressions configuration, arguments;
  bool is_setup;
} LaunchStatement;

typedef struct {
  const Token *name;
  const Expression *bound;
} LoopIndex;

typedef enum { EXPECT_EXPRESSION, EXPECT_FUNCTION, EXPECT_ASSIGNMENTS } ExpectForm;

// `setup` and `verify` with a body are held as the third form, with no buffers.
typedef struct {
  ExpectForm form;
  Expressions tolerance;
  LIST(const Token *) buffers;
  Expressions indices; // These two follow the buffer in the first two forms.
  Span member;
  LIST(LoopIndex) loops; // In the third.
  Span code;             // Device code: an expression, or what is between the braces.
} ExpectStatement;

typedef struct {
  Token operation; // Without its last character: + for += and ++, and empty for =.
  const Expression *value;
} AssignmentStatement;

typedef struct Statement Statement;
typedef LIST(Statement) Statements;

// An `if`, a loop, or plain braces.
typedef struct {
  Statements start;            // Of a `for`.
  const Expression *condition; // NULL is true.
  Statements body, step, otherwise;
  bool repeats;
} BlockStatement;

typedef enum {
  STATEMENT_SCALAR, // The first three declare a name.
  STATEMENT_BUFFER,
  STATEMENT_ALIAS,
  STATEMENT_LAUNCH,
  STATEMENT_EXPECT,
  STATEMENT_SETUP,
  STATEMENT_VERIFY,
  STATEMENT_ASSIGNMENT,
  STATEMENT_BLOCK,
  STATEMENT_JUMP, // break or continue
  STATEMENT_SWAP,
  STATEMENT_MEMSET,
  STATEMENT_ASSERT,
} StatementKind;

struct Statement {
  StatementKind kind;
  const Token *at; // The name that it declares or assigns, or its first token.
  union {
    ScalarStatement scalar;
    BufferStatement buffer;
    TypeName alias;
    LaunchStatement launch;
    ExpectStatement expect;
    AssignmentStatement assignment;
    BlockStatement block;
    Expressions arguments; // Of the last three kinds.
  };
  Span whole;
};

static inline bool statement_is_setup(const Statement *statement) {
  return statement->kind == STATEMENT_SETUP ||
         (statement->kind == STATEMENT_LAUNCH && statement->launch.is_setup);
}

typedef struct {
  const char *label; // Its file, or "launch".
  const char *text;
  int first_line, first_column;
  Statements statements;
} Script;

// Finds the comment that opens with "/* launch". False if there is none.
bool script_find(Arena *arena, const char *label, Tokens comments, Script *script);
Script script_from_text(const char *text);
bool script_parse(Task *task, Script *script);
// Parses text that stands in for one of the script's expressions. NULL on failure.
const Expression *script_parse_expression(Task *task, const Script *script, const char *text);
bool script_declares_scalar(const Script *script, const char *name);
bool script_holds(const Script *script, const Token *token);

typedef LIST(const Statement *) StatementList;
// In the order in which they are written, and with those inside blocks.
StatementList script_all_statements(Arena *arena, const Script *script);

// Fails the task with the place, the message, and the line quoted with a caret.
void script_error(Task *task, const Script *script, const Token *at, const char *format, ...) PRINTF_LIKE(4);
#define SCRIPT_FAIL(...) (script_error(__VA_ARGS__), false)
