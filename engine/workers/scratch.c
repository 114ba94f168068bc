#include "engine/workers/scratch.h"

#include "engine/base/files.h"
#include "engine/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FILE_BYTES = 1 << 30 };
static const char NAME_PREFIX[] = "scratch-";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

// Links are removed, not followed. A program that was just killed may still add a file, hence the tries.
static void remove_folder(const char *folder) {
  enum { MOST_TRIES = 20, OPEN_FOLDERS = 8, PAUSE_US = 10000 };
  for (int tries = 0; tries < MOST_TRIES && access(folder, F_OK) == 0; tries++) {
    if (tries) usleep(PAUSE_US);
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
  }
}

_Noreturn void janitor_main(void) {
  char folder[PATH_MAX];
  Arena arena = {0};
  const char *parent = directory_private(&arena);
  pid_t group = getpid();
  if (!parent || !(parent = path_real(&arena, parent)) || !getcwd(folder, sizeof folder) ||
      !str_starts(folder, path_join(&arena, parent, NAME_PREFIX)) || getpgrp() != group)
    _exit(1);
  while (read(STDIN_FILENO, &(char){0}, 1) < 0 && errno == EINTR) continue;
  // A leader cannot leave its group, so a child does the rest.
  pid_t child = fork();
  if (child > 0) _exit(0);
  if (child == 0) setsid(), kill(-group, SIGKILL);
  remove_folder(folder);
  _exit(0);
}

static int start_janitor(Scratch *scratch, int input) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, scratch->folder);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  char *arguments[] = {"cuda-mcp", "worker", "janitor", NULL};
  int error = posix_spawn(&scratch->janitor, "/proc/self/exe", &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

bool scratch_open(Task *task, Scratch *scratch) {
  const char *parent = directory_private(task->arena);
  scratch->folder =
      parent ? mkdtemp((char *)str_printf(task->arena, "%s/%sXXXXXX", parent, NAME_PREFIX)) : NULL;
  if (!scratch->folder) return FAIL_AS(task, FAILURE_ENVIRONMENT, "cannot make a private folder in /tmp: %m");
  int ends[2] = {-1, -1}, error = pipe2(ends, O_CLOEXEC) ? errno : start_janitor(scratch, ends[0]);
  close(ends[0]);
  scratch->lifeline = ends[1];
  if (!error) return true;
  close(ends[1]);
  rmdir(scratch->folder);
  return FAIL_AS(task, FAILURE_ENVIRONMENT, "cannot start a process: %s", strerror(error));
}

void scratch_close(Scratch *scratch) {
  remove_folder(scratch->folder); // While the janitor can still take over.
  kill(-scratch->janitor, SIGKILL);
  waitpid(scratch->janitor, NULL, 0);
  close(scratch->lifeline);
  remove_folder(scratch->folder);
}

const char *scratch_path(Arena *arena, const Scratch *scratch, const char *name) {
  return path_join(arena, scratch->folder, name);
}

bool scratch_write(Task *task, const Scratch *scratch, const char *name, Bytes contents) {
  const char *path = scratch_path(task->arena, scratch, name);
  return file_replace(path, contents) || FAIL_AS(task, FAILURE_ENVIRONMENT, "cannot write %s: %m", path);
}

bool scratch_write_text(Task *task, const Scratch *scratch, const char *name, const char *text) {
  return scratch_write(task, scratch, name, (Bytes){(const uint8_t *)text, strlen(text)});
}

bool scratch_has(Arena *arena, const Scratch *scratch, const char *name) {
  return file_is_regular(scratch_path(arena, scratch, name));
}

bool scratch_read(Task *task, const Scratch *scratch, const char *name, Bytes *contents) {
  return file_read(task, scratch_path(task->arena, scratch, name), "the compiled code", MOST_FILE_BYTES,
                   contents);
}

bool scratch_run(Task *task, const Scratch *scratch, Strings arguments, const char **output) {
  const char **words = NEW_ARRAY(task->arena, const char *, arguments.count + 1);
  memcpy(words, arguments.items, arguments.count * sizeof *words);
  return process_run_in(task, scratch->folder, scratch->janitor, words, output);
}
