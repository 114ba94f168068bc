#include "engine/compiler/whole_file.h"

static const char *with_replacements(Arena *arena, const SourceFile *file) {
  Text text = {arena};
  const char *copied = file->text;
  FOR_EACH (token, file->lexed.tokens) {
    const char *replacement = file->replacements[token - file->lexed.tokens.items];
    if (!replacement) continue;
    text_printf(&text, "%.*s%s", (int)(token->start - copied), copied, replacement);
    copied = token->start + token->length;
  }
  text_add(&text, copied);
  return text_string(&text);
}

Unit whole_file_unit(Arena *arena, const Source *source) {
  // The system's headers and libraries may change, so it is not cached.
  Unit unit = {.needs_nvcc = true, .reads_disk = true};
  FOR_EACH (file, source->files) {
    LIST_PUSH(arena, &unit.files, {file->path, with_replacements(arena, file)});
    if (str_starts(file->path, DEFINES_PATH))
      LIST_PUSH(arena, &unit.options, str_printf(arena, "-include=%s", file->path));
  }
  FOR_EACH (option, source->flags.options) LIST_PUSH(arena, &unit.options, *option);
  FOR_EACH (directory, source->flags.include_directories)
    LIST_PUSH(arena, &unit.options, str_printf(arena, "-I%s", *directory));
  return unit;
}
