#include "engine/compiler/lexer.h"

#include <ctype.h>

typedef struct {
  const char *at, *line_start;
  int line, first_column;
} Cursor;

static bool is_name_character(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

static void advance_to(Cursor *cursor, const char *end) {
  for (; cursor->at < end; cursor->at++) {
    if (*cursor->at != '\n') continue;
    cursor->line++;
    cursor->line_start = cursor->at + 1;
    cursor->first_column = 1;
  }
}

// The length of a backslash and the newline that it hides, or 0.
static size_t splice_length(const char *at) {
  if (*at != '\\') return 0;
  size_t length = 1 + strspn(at + 1, " \t");
  return at[length] == '\n' ? length + 1 : 0;
}

static const char *end_of_line_comment(const char *at) {
  while (*at && *at != '\n') at += splice_length(at) ? splice_length(at) : 1;
  return at;
}

static const char *end_of_block_comment(const char *at) {
  const char *close = strstr(at + 2, "*/");
  return close ? close + 2 : NULL;
}

// An unclosed quote, as in `#error don't`, ends with its line.
static const char *end_of_quoted(const char *at) {
  char quote = *at++;
  while (*at && *at != '\n' && *at != quote)
    at += splice_length(at) ? splice_length(at) : 1u + (*at == '\\' && at[1]);
  return at + (*at == quote);
}

static const char *end_of_raw_string(const char *quote) {
  size_t delimiter = strcspn(quote + 1, "(\n");
  for (const char *at = strchr(quote, ')'); at; at = strchr(at + 1, ')'))
    if (strncmp(at + 1, quote + 1, delimiter) == 0 && at[1 + delimiter] == '"') return at + delimiter + 2;
  return quote + strlen(quote);
}

static const char *end_of_number(const char *at) {
  for (at++;; at++) {
    bool signed_exponent = (*at == '+' || *at == '-') && strchr("eEpP", at[-1]);
    bool separator = *at == '\'' && isalnum((unsigned char)at[1]);
    if (!is_name_character(*at) && *at != '.' && !signed_exponent && !separator) return at;
  }
}

static const char *end_of_punctuation(const char *at) {
  if (!at[1] || !strchr("<>=.:+-&|#", at[1])) return at + 1;
  if (at[2] && word_is_in(at, 3, "<<< >>> <<= >>= ...")) return at + 3;
  return at + 1 + word_is_in(at, 2, ":: -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ##");
}

static const char *end_of_token(const char *at, TokenKind *kind) {
  if (isdigit((unsigned char)*at) || (*at == '.' && isdigit((unsigned char)at[1]))) {
    *kind = TOKEN_NUMBER;
    return end_of_number(at);
  }
  const char *end = at;
  while (is_name_character(*end)) end++;
  size_t length = (size_t)(end - at);
  if (*end == '"' || *end == '\'') {
    *kind = *end == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
    if (*end == '"' && word_is_in(at, length, "R LR uR UR u8R")) return end_of_raw_string(end);
    if (!length || word_is_in(at, length, "L u U u8")) return end_of_quoted(end);
  }
  *kind = length ? TOKEN_NAME : TOKEN_PUNCTUATION;
  return length ? end : end_of_punctuation(at);
}

static Token token_at(const Cursor *cursor, const char *end) {
  return (Token){.start = cursor->at,
                 .length = (int)(end - cursor->at),
                 .line = cursor->line,
                 .column = (int)(cursor->at - cursor->line_start) + cursor->first_column};
}

Lexed lex(Arena *arena, const char *text, int line, int column) {
  Cursor cursor = {text, text, line, column};
  Lexed lexed = {0};
  bool starts_line = true, in_directive = false;
  while (*cursor.at) {
    const char *at = cursor.at, *end = at + splice_length(at);
    if (end > at) {
    } else if (isspace((unsigned char)*at)) {
      if (*at == '\n') starts_line = true, in_directive = false;
      end = at + 1;
    } else if (at[0] == '/' && at[1] == '/') {
      end = end_of_line_comment(at);
    } else if (at[0] == '/' && at[1] == '*' && (end = end_of_block_comment(at))) {
      LIST_PUSH(arena, &lexed.comments, token_at(&cursor, end));
    } else {
      TokenKind kind = TOKEN_PUNCTUATION;
      // An unclosed comment stays, as one token, for the compiler to complain of.
      end = end ? end_of_token(at, &kind) : at + strlen(at);
      in_directive |= starts_line && *at == '#';
      Token token = token_at(&cursor, end);
      token.kind = kind;
      token.starts_line = starts_line;
      token.in_directive = in_directive;
      LIST_PUSH(arena, &lexed.tokens, token);
      starts_line = false;
    }
    advance_to(&cursor, end);
  }
  Token last = token_at(&cursor, cursor.at);
  last.starts_line = true;
  LIST_PUSH(arena, &lexed.tokens, last);
  return lexed;
}

const char *token_text(Arena *arena, const Token *token) {
  return str_copy(arena, token->start, (size_t)token->length);
}

const Token *token_closing(const Token *open) {
  const Token *token = open;
  for (int depth = 0; token->kind != TOKEN_END; token++) {
    if (token->kind != TOKEN_PUNCTUATION) continue;
    if (strchr("([{", *token->start)) depth++;
    if (strchr(")]}", *token->start) && --depth == 0) break;
  }
  return token;
}

const Token *directive_end(const Token *hash) {
  const Token *token = hash + 1;
  while (!token->starts_line) token++;
  return token;
}

const char *span_text(Arena *arena, Span span) {
  Text text = {arena};
  for (const Token *token = span.first; token < span.end; token++) {
    if (token > span.first && !token_touches_previous(token)) text_add(&text, " ");
    text_add_bytes(&text, token->start, (size_t)token->length);
  }
  return text_string(&text);
}

const Token *span_find(Span span, const char *words) {
  for (const Token *token = span.first; token < span.end; token++)
    if (token_is_in(token, words)) return token;
  return NULL;
}
