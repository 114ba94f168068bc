#include "agents/notes.h"

#include "engine/base/embedded.h"

static const char FOLDER[] = "references/", EXTENSION[] = ".md";

const char *note_uri(Arena *arena, const char *name) {
  return str_printf(arena, "cuda://%s%s", FOLDER, name);
}

// Moves past the line, and the empty ones that follow it.
static const char *take_line(Arena *arena, const char **at) {
  size_t length = strcspn(*at, "\n");
  const char *line = str_copy(arena, *at, length);
  *at += length + strspn(*at + length, "\n");
  return line;
}

Notes notes_list(Arena *arena) {
  Notes notes = {0};
  for (const EmbeddedFile *file = embedded_files; file->path; file++) {
    if (!str_starts(file->path, FOLDER) || !str_ends(file->path, EXTENSION)) continue;
    const char *base = file->path + strlen(FOLDER),
               *name = str_copy(arena, base, strlen(base) - strlen(EXTENSION));
    const char *at = file->text + strspn(file->text, "# "), *title = take_line(arena, &at);
    LIST_PUSH(arena, &notes, {name, note_uri(arena, name), title, take_line(arena, &at), file->text});
  }
  return notes;
}

const Note *note_at(Arena *arena, const char *uri) {
  Notes notes = notes_list(arena);
  FOR_EACH (note, notes)
    if (str_equal(note->uri, uri)) return note;
  return NULL;
}
