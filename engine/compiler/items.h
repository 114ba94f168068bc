// Splits a file's tokens into its declarations, without preprocessing them. Both arms of an #if are read,
// unless they open or close a bracket, in which case only one is.
#pragma once

#include "engine/compiler/lexer.h"

typedef enum {
  ITEM_STATEMENT, // Whatever ends with a semicolon and is none of the others.
  ITEM_FUNCTION,  // With its body.
  ITEM_RECORD,
  ITEM_ENUM,
  ITEM_NAMESPACE,  // Only its opening; what it holds follows it in the list.
  ITEM_MACRO_CALL, // NAME(...) with no type before it, and any body after it.
} ItemKind;

typedef struct Item Item;
typedef LIST(Item) Items;

struct Item {
  ItemKind kind;
  Span whole;
  Span template_parameters; // Between the angle brackets; NULL for no template.
  Span head;                // After the template header, up to the body or the semicolon.
  Span body;                // Between the braces; NULL for none.
  const Token *name;        // Of a function, a function's declaration, a record or a macro; or NULL.
  const Token *parameters;  // The parenthesis after a function's or macro's name; or NULL.
  const char *scope;        // "a::b::", or ""
  Items members;            // Of a record.
};

// Marks the tokens of `#if 0`, and of the arms that are not read, as aside.
void items_set_aside(Arena *arena, Tokens tokens);
// Of a file's tokens, or of a macro's replacement.
Items items_read(Arena *arena, Span span);

// These pass over tokens that are aside, and over directives unless they start in one.
// The next token at this level of brackets, or `end`.
const Token *token_step(const Token *token, const Token *end);
const Token *span_find_outside_brackets(Span span, const char *words);
// The token that ends the template arguments that `open` starts, or NULL.
const Token *angle_closing(const Token *open, const Token *end);

typedef LIST(Span) Spans;

// At the commas outside brackets of any kind, angle brackets included if `has_angles`.
Spans span_split(Arena *arena, Span span, bool has_angles);

#define FOR_TOKENS(token, span) for (const Token *token = (span).first; token < (span).end; token++)
#define FOR_OUTER_TOKENS(token, span)                                                                        \
  for (const Token *token = (span).first; token < (span).end; token = token_step(token, (span).end))
