#include "engine/base/library.h"

#include "engine/base/files.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>

bool library_load(Task *task, const char *path, const LibrarySymbol *symbols, size_t count) {
  void *library = dlopen(path, RTLD_LAZY);
  if (!library) return FAIL_AS(task, FAILURE_ENVIRONMENT, "%s", dlerror());
  for (const LibrarySymbol *symbol = symbols; symbol < symbols + count; symbol++) {
    *symbol->address = dlsym(library, symbol->name);
    if (!*symbol->address && symbol->required)
      return FAIL_AS(task, FAILURE_ENVIRONMENT, "%s is too old: it lacks %s", path, symbol->name);
  }
  return true;
}

bool library_load_from_driver(Task *task, const char *name, const LibrarySymbol *symbols, size_t count) {
  static const char *const directories[] = {"/usr/local/nvidia/lib64", "/usr/local/nvidia/lib",
                                            "/usr/lib/wsl/lib", "/run/opengl-driver/lib"};
  if (library_load(task, name, symbols, count)) return true;
  for (size_t i = 0; i < COUNT_OF(directories); i++) {
    const char *path = path_join(task->arena, directories[i], name);
    if (!file_is_regular(path)) continue;
    task_take_failure(task);
    return library_load(task, path, symbols, count);
  }
  return false;
}

void library_preload_beside(Arena *arena, const char *path, const char *pattern) {
  const char *directory = path_directory(arena, path);
  DIR *listing = opendir(directory);
  if (!listing) return;
  for (struct dirent *entry; (entry = readdir(listing));)
    if (fnmatch(pattern, entry->d_name, 0) == 0)
      dlopen(path_join(arena, directory, entry->d_name), RTLD_LAZY);
  closedir(listing);
}
