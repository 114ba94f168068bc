// The notes in references/. Each starts with a title and a line that sums it up.
#pragma once

#include "engine/base/text.h"

typedef struct {
  const char *name, *uri; // "synchronization", "cuda://references/synchronization"
  const char *title, *summary, *text;
} Note;

typedef LIST(Note) Notes;

// By name.
Notes notes_list(Arena *arena);
// NULL if there is none.
const Note *note_at(Arena *arena, const char *uri);
const char *note_uri(Arena *arena, const char *name);
