#include "engine/compiler/compile_commands.h"

#include "engine/base/files.h"

#include <jansson.h>
#include <libiberty/libiberty.h>
#include <pthread.h>
#include <sys/stat.h>

enum { MOST_DATABASE_BYTES = 256 << 20, MOST_OPTIONS_FILE_BYTES = 1 << 20 };

// Parsing a large project's takes longer than a compile, so the last is kept.
static struct {
  pthread_mutex_t lock;
  struct stat status;
  json_t *entries;
} last = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool read_database(Task *task, const char *path, const struct stat *status) {
  if (last.entries && status->st_ino == last.status.st_ino && status->st_size == last.status.st_size &&
      memcmp(&status->st_mtim, &last.status.st_mtim, sizeof status->st_mtim) == 0)
    return true;
  const char *text;
  json_error_t error;
  if (!file_read_text(task, path, "compile_commands.json", MOST_DATABASE_BYTES, &text)) return false;
  json_decref(last.entries);
  last.entries = json_loads(text, 0, &error), last.status = *status;
  return last.entries || FAIL(task, "%s is not JSON: %s, on line %d", path, error.text, error.line);
}

static const char *text_of(const json_t *entry, const char *key) {
  const char *text = json_string_value(json_object_get(entry, key));
  return text ? text : "";
}

static const json_t *entry_for(Arena *arena, const char *folder, const char *path) {
  const json_t *nearest = NULL, *entry;
  size_t index, longest = 0;
  json_array_foreach(last.entries, index, entry) {
    const char *name = text_of(entry, "file");
    if (!str_ends(name, ".cu") && !str_equal(basename(name), basename(path))) continue;
    const char *full = path_join(arena, path_join(arena, folder, text_of(entry, "directory")), name),
               *real = path_real(arena, full);
    if (real && str_equal(real, path)) return entry;
    size_t shared = 0;
    for (const char *other = real ? real : full; other[shared] && other[shared] == path[shared];) shared++;
    if (str_ends(name, ".cu") && (!nearest || shared > longest)) nearest = entry, longest = shared;
  }
  return nearest;
}

static void add_words(Arena *arena, const char *command, Strings *words) {
  char **split = buildargv(command);
  for (char **word = split; *word; word++) LIST_PUSH(arena, words, str_copy(arena, *word, strlen(*word)));
  freeargv(split);
}

// The value of a flag that is spelled -Ipath, -I path or -isystem=path; NULL if the word at `*at` is another.
static const char *value_of(Strings words, size_t *at, const char *flag) {
  const char *word = words.items[*at];
  if (!word || !str_starts(word, flag)) return NULL;
  word += strlen(flag);
  return *word ? word + (*word == '=') : *at + 1 < words.count ? words.items[++*at] : NULL;
}

// CMake keeps nvcc's include folders in a file of options.
static bool collect(Task *task, const char *folder, Strings words, bool follows_files, Strings *chosen) {
  Arena *arena = task->arena;
  for (size_t at = 1; at < words.count; at++) {
    const char *value, *text;
    if ((value = value_of(words, &at, "-I")) || (value = value_of(words, &at, "-isystem")) ||
        (value = value_of(words, &at, "--include-path")))
      LIST_PUSH(arena, chosen, str_printf(arena, "-I%s", path_join(arena, folder, value)));
    else if ((value = value_of(words, &at, "-D")) || (value = value_of(words, &at, "-U")))
      LIST_PUSH(arena, chosen,
                str_printf(arena, "%.2s%s", words.items[at - (value == words.items[at])], value));
    else if (((value = value_of(words, &at, "-std")) || (value = value_of(words, &at, "--std"))) &&
             str_is_in(value, "c++20 gnu++20"))
      LIST_PUSH(arena, chosen, "-std=c++20");
    else if (follows_files &&
             ((value = value_of(words, &at, "--options-file")) || (value = value_of(words, &at, "@"))) &&
             file_is_regular(path_join(arena, folder, value))) {
      Strings more = {0};
      if (!file_read_text(task, path_join(arena, folder, value), value, MOST_OPTIONS_FILE_BYTES, &text))
        return false;
      add_words(arena, str_printf(arena, "nvcc %s", text), &more);
      collect(task, folder, more, false, chosen);
    }
  }
  return true;
}

static bool words_for(Task *task, const char *database, const char *path, Strings *chosen) {
  Arena *arena = task->arena;
  struct stat status;
  if (stat(database, &status)) return true;
  Strings words = {0};
  const char *folder = path_directory(arena, database);
  pthread_mutex_lock(&last.lock);
  bool ok = read_database(task, database, &status);
  const json_t *entry = ok ? entry_for(arena, folder, path) : NULL, *word;
  size_t index;
  json_array_foreach(json_object_get(entry, "arguments"), index, word)
      LIST_PUSH(arena, &words, str_printf(arena, "%s", json_is_string(word) ? json_string_value(word) : ""));
  if (!words.count) add_words(arena, text_of(entry, "command"), &words);
  folder = str_printf(arena, "%s", path_join(arena, folder, text_of(entry, "directory")));
  pthread_mutex_unlock(&last.lock);
  return ok && collect(task, folder, words, true, chosen);
}

bool compile_commands_apply(Task *task, const char *workspace, const char *path, Flags *flags) {
  Arena *arena = task->arena;
  const char *database = path_join(arena, workspace, "compile_commands.json");
  if (!file_is_regular(database)) database = path_join(arena, workspace, "build/compile_commands.json");
  Strings words = {0};
  Flags project;
  if (!words_for(task, database, path, &words)) return false;
  if (!flags_parse(task, words, workspace, &project))
    return FAIL(task, "in %s, %s", database, task->failure.message);
  flags_add_defaults(arena, flags, &project);
  return true;
}
