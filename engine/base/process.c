#include "engine/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_OUTPUT_BYTES = 64 << 20 };

static bool read_all(Task *task, int fd, Text *text) {
  char chunk[4096];
  while (task_wait(task, fd, POLLIN)) {
    ssize_t got = read(fd, chunk, sizeof chunk);
    if (got <= 0) return true;
    if (text->size < MOST_OUTPUT_BYTES) text_add_bytes(text, chunk, (size_t)got);
  }
  return false;
}

// With messages in English, since they are parsed.
static char **environment_for(Arena *arena, const char *folder) {
  Strings variables = {0};
  LIST_PUSH(arena, &variables, str_printf(arena, "TMPDIR=%s", folder));
  LIST_PUSH(arena, &variables, "LC_ALL=C");
  for (char **variable = environ; *variable; variable++)
    if (!str_starts(*variable, "TMPDIR=") && !str_starts(*variable, "LC_ALL="))
      LIST_PUSH(arena, &variables, *variable);
  LIST_PUSH(arena, &variables, NULL);
  return (char **)variables.items;
}

bool process_run(Task *task, const char *const *arguments, const char **output) {
  return process_run_in(task, NULL, 0, arguments, output);
}

bool process_start(Task *task, const char *folder, pid_t group, const char *const *arguments, int input,
                   int output, pid_t *pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input < 0)
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  else
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder ? folder : "/");
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, group ? POSIX_SPAWN_SETPGROUP : 0);
  posix_spawnattr_setpgroup(&attributes, group);
  int error = posix_spawn(pid, *arguments, &actions, &attributes, (char *const *)arguments,
                          folder ? environment_for(task->arena, folder) : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return !error || FAIL_AS(task, FAILURE_ENVIRONMENT, "cannot run %s: %s", *arguments, strerror(error));
}

bool process_run_in(Task *task, const char *folder, pid_t group, const char *const *arguments,
                    const char **output) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return FAIL_AS(task, FAILURE_ENVIRONMENT, "cannot run %s: %m", *arguments);
  pid_t pid;
  bool started = process_start(task, folder, group, arguments, -1, ends[1], &pid);
  close(ends[1]);
  Text text = {task->arena};
  bool ok = started && read_all(task, ends[0], &text);
  close(ends[0]);
  if (started) kill(pid, SIGKILL), waitpid(pid, NULL, 0);
  *output = text_string(&text);
  return ok;
}
