// Changes to a source and its launch script, as edits of their text.
#pragma once

#include "engine/launch/program.h"

// `at` points into the main file's text, or into the script's.
typedef struct {
  const char *at;
  size_t length;
  const char *text;
} Edit;

typedef struct {
  const char *what;
  const char *assumption; // Or NULL.
  LIST(Edit) edits;
  const char *flag;     // To compile with; or NULL.
  bool is_larger_block; // Then sizes that had to be multiples of the block have to be of the new one.
} Change;

typedef LIST(Change) Changes;

typedef struct {
  const char *text;
  const char *launch; // NULL if the script is in the text.
  Strings flags;      // Beyond the request's.
} Version;

void change_replace(Arena *arena, Change *change, Span span, const char *text);
void change_insert(Arena *arena, Change *change, const char *at, const char *text);
// `program` was made from `version`. Of edits that overlap, the first is made.
Version version_with(Arena *arena, const Program *program, Version version, const Change *change);

static inline Span span_of(const Token *token) { return (Span){token, token + 1}; }
static inline const char *token_end(const Token *token) { return token->start + token->length; }
