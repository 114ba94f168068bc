#include "engine/compiler/prelude.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/toolkit.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_VERSION_THAT_PRECOMPILES = 12080 };

static bool toolkit_has(Arena *arena, const char *name) {
  const char *include = toolkit_find()->include;
  return access(path_join(arena, include, name), F_OK) == 0 ||
         access(str_printf(arena, "%s/cccl/%s", include, name), F_OK) == 0;
}

// The user's folders are searched first, so one with a header of the toolkit's name puts a file that may be
// edited into the prelude. NVRTC would not notice the edit.
static bool shadows_toolkit(Arena *arena, const char *folder) {
  const char *real = path_real(arena, folder);
  DIR *listing = real && !str_starts(real, toolkit_find()->include) ? opendir(real) : NULL;
  bool shadows = false;
  for (struct dirent *entry; listing && !shadows && (entry = readdir(listing));)
    shadows = entry->d_name[0] != '.' && toolkit_has(arena, entry->d_name);
  if (listing) closedir(listing);
  return shadows;
}

Prelude prelude_of(Arena *arena, const Unit *unit) {
  struct stat toolkit;
  if (!unit->prelude || unit->needs_nvcc || toolkit_find()->version < FIRST_VERSION_THAT_PRECOMPILES ||
      stat(toolkit_find()->include, &toolkit))
    return (Prelude){0};
  Unit bare = {.prelude = unit->prelude};
  LIST_PUSH(arena, &bare.files, {"/cuda-mcp/empty.cu", "\n"});
  FOR_EACH (file, unit->files) // The user's have absolute names.
    if (file > unit->files.items && file->name[0] != '/') LIST_PUSH(arena, &bare.files, *file);
  FOR_EACH (option, unit->options) {
    if (str_starts(*option, "-I") && shadows_toolkit(arena, *option + 2)) return (Prelude){0};
    if (!option_included_file(*option) || option_includes_implicit_header(*option))
      LIST_PUSH(arena, &bare.options, *option);
  }
  Bytes encoded = wire_encode(arena, unit_codec, &bare);
  // An upgrade of the toolkit replaces files in its folder.
  return (Prelude){bare, XXH3_64bits_withSeed(encoded.data, encoded.size, (uint64_t)toolkit.st_mtime) | 1};
}
