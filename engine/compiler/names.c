#include "engine/compiler/names.h"

#include <xxhash.h>

static Name **slot_for(const Names *names, const char *start, size_t length) {
  size_t at = XXH3_64bits(start, length) & (names->capacity - 1);
  for (const Name *name; (name = names->slots[at]); at = (at + 1) & (names->capacity - 1))
    if (name->length == length && memcmp(name->start, start, length) == 0) break;
  return &names->slots[at];
}

Name *names_get(Names *names, const char *start, size_t length) {
  if (2 * names->count >= names->capacity) {
    Names old = *names;
    names->capacity = old.capacity ? 4 * old.capacity : 1024;
    names->slots = NEW_ARRAY(names->arena, Name *, names->capacity);
    FOR_NAMES (name, &old) *slot_for(names, name->start, name->length) = name;
  }
  Name **slot = slot_for(names, start, length);
  if (!*slot) *slot = arena_copy(names->arena, &(Name){start, length}, sizeof(Name)), names->count++;
  return *slot;
}

const Name *names_find(const Names *names, const char *name) {
  return names->count ? *slot_for(names, name, strlen(name)) : NULL;
}

static bool search(Names *names, Span span, const char *words, int depth) {
  FOR_TOKENS (token, span) {
    if (token->kind != TOKEN_NAME) continue;
    if (token_is_in(token, words)) return true;
    Name *name = name_of(names, token);
    if (name->last_search == names->searches || depth == MOST_MACRO_DEPTH) continue;
    name->last_search = names->searches;
    FOR_EACH (macro, name->macros)
      if (search(names, (*macro)->value, words, depth + 1)) return true;
  }
  return false;
}

bool names_mention(Names *names, Span span, const char *words) {
  names->searches++;
  return search(names, span, words, 0);
}
