// cuda-mcp: an MCP server, a command, or one of their workers.
#include "engine/base/files.h"
#include "engine/workers/worker.h"
#include "server/command_line.h"
#include "server/serve.h"
#include "server/version.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static Arena arena;

// Removes `--name VALUE` or `--name=VALUE` from the words, if it is there.
static void take_option(Strings *words, const char *name, const char **value) {
  size_t kept = 0, length = strlen(name);
  for (size_t i = 0; i < words->count; i++) {
    const char *word = words->items[i];
    if (str_starts(word, name) && word[length] == '=')
      *value = word + length + 1;
    else if (str_equal(word, name) && i + 1 < words->count)
      *value = words->items[++i];
    else
      words->items[kept++] = word;
  }
  words->count = kept;
}

static int refuse(const char *message) {
  fprintf(stderr, "cuda-mcp: %s\n", message);
  return EXIT_OTHER;
}

static int run_server(Strings words, ToolDefaults *defaults) {
  const char *address = NULL;
  take_option(&words, "--listen", &address);
  take_option(&words, "--target", &defaults->default_target);
  if (strings_find(words, "--help") >= 0 || strings_find(words, "-h") >= 0)
    return command_print_usage(stdout), EXIT_PASS;
  if (strings_find(words, "--version") >= 0) return puts("cuda-mcp " CUDA_MCP_VERSION), EXIT_PASS;
  if (words.count && command_named(*words.items))
    return refuse(str_printf(&arena, "`%s` is a command, and must come before its options", *words.items));
  if (words.count)
    return refuse(
        str_printf(&arena, "`%s` is not a command, or an option with its value; see --help", *words.items));
  Task task = task_begin(&arena, INFINITY);
  if (!target_parse(&task, defaults->default_target, &(Target){0}, &(bool){false}))
    return refuse(task.failure.message);
  if (address) return serve_address(defaults, address) ? EXIT_PASS : EXIT_OTHER;
  serve_stdio(defaults);
  return EXIT_PASS;
}

// Otherwise a worker's socket, or the loop's own descriptor, would take a closed one's number.
static void open_standard_descriptors(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd) exit(EXIT_OTHER);
}

int main(int count, char **arguments) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGCHLD, SIG_DFL); // A parent that ignores it would hide how workers ended.
  if (count == 3 && str_equal(arguments[1], "worker")) worker_main(arguments[2]);
  open_standard_descriptors();
  json_object_seed(0); // Before there are threads.

  Strings words = {(const char **)arguments + 1, (size_t)count - 1};
  const char *workspace = getenv("CLAUDE_PROJECT_DIR");
  take_option(&words, "--workspace", &workspace);
  if (!workspace || !*workspace) workspace = ".";
  ToolDefaults defaults = {path_real(&arena, path_join(&arena, workspace, ".")), "sm_100"};
  if (!defaults.workspace) return refuse(str_printf(&arena, "the workspace %s is not a folder", workspace));

  const Tool *tool = words.count ? command_named(*words.items) : NULL;
  return tool ? command_run(tool, (Strings){words.items + 1, words.count - 1}, &defaults)
              : run_server(words, &defaults);
}
