// Splits CUDA C++, and launch scripts, into tokens that remember where they came from.
#pragma once

#include "engine/base/text.h"

typedef enum {
  TOKEN_END,
  TOKEN_NAME,
  TOKEN_NUMBER,
  TOKEN_STRING,
  TOKEN_CHARACTER,
  TOKEN_PUNCTUATION,
} TokenKind;

typedef struct {
  const char *start; // In the text that was lexed.
  int length, line, column;
  TokenKind kind;
  bool starts_line;  // Lines joined by a backslash count as one.
  bool in_directive; // From the # to the end of its line.
  bool is_aside;     // See items_set_aside.
} Token;

typedef LIST(Token) Tokens;

// Tokens [first, end).
typedef struct {
  const Token *first, *end;
} Span;

typedef struct {
  Tokens tokens;   // The last is TOKEN_END.
  Tokens comments; // Block comments only, each with its delimiters.
} Lexed;

// `text` has plain lines, and must outlive the result. Its first byte is at `line` and `column`.
Lexed lex(Arena *arena, const char *text, int line, int column);

static inline bool token_is(const Token *token, const char *text) {
  return token->start[0] == text[0] && strncmp(token->start, text, (size_t)token->length) == 0 &&
         !text[token->length];
}

// `words` are separated by spaces.
static inline bool token_is_in(const Token *token, const char *words) {
  return word_is_in(token->start, (size_t)token->length, words);
}

static inline bool tokens_equal(const Token *a, const Token *b) {
  return a->length == b->length && memcmp(a->start, b->start, (size_t)a->length) == 0;
}

static inline bool token_touches_previous(const Token *token) {
  return token[-1].start + token[-1].length == token->start;
}

const char *token_text(Arena *arena, const Token *token);
// The bracket that closes `open`, which is one of ( [ {; or TOKEN_END.
const Token *token_closing(const Token *open);
// The token after a directive's last.
const Token *directive_end(const Token *hash);
// On one line, with a space wherever the source had a gap.
const char *span_text(Arena *arena, Span span);
// The first of the space-separated `words` in the span, or NULL.
const Token *span_find(Span span, const char *words);
