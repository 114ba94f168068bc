#include "tests/support/client.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 60, POLL_US = 2000 };

pid_t shell_start(const char *command, int input, int output) {
  setenv("CUDA_MCP", program_path(), 1);
  pid_t pid = fork();
  require(pid >= 0, "cannot fork");
  if (pid) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Whatever the tests' own parent ignored, a command starts as it would from a terminal.
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  execl("/bin/sh", "sh", "-c", command, NULL);
  _exit(127);
}

Client client_of_command(const char *command) {
  int input[2], output[2];
  require(pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0, "no pipe");
  Client client = {shell_start(command, input[0], output[1]), input[1], output[0], {test_arena}};
  close(input[0]);
  close(output[1]);
  return client;
}

Client client_start(const char *setup, const char *options) {
  return client_of_command(FORMAT("%s exec \"$CUDA_MCP\" %s", setup, options));
}

void client_write(Client *client, const char *bytes) {
  assert_int_equal(write(client->to, bytes, strlen(bytes)), strlen(bytes));
}

void client_send(Client *client, const char *members) {
  client_write(client, FORMAT("%s\n", dump(json(FORMAT("{'jsonrpc':'2.0',%s}", members)))));
}

void client_send_call(Client *client, int id, const char *tool, json_t *arguments) {
  json_object_set_new(arguments, "format", json_string("json"));
  json_t *request = json_pack("{ss si ss s{ss sO}}", "jsonrpc", "2.0", "id", id, "method", "tools/call",
                              "params", "name", tool, "arguments", arguments);
  client_write(client, FORMAT("%s\n", dump(keep(request))));
}

static bool read_more(Client *client) {
  char chunk[1 << 16];
  require(poll(&(struct pollfd){.fd = client->from, .events = POLLIN}, 1, PATIENCE_S * 1000) == 1,
          "the server is silent");
  ssize_t size = read(client->from, chunk, sizeof chunk);
  if (size > 0) text_add_bytes(&client->received, chunk, (size_t)size);
  return size > 0;
}

const char *client_read_line(Client *client) {
  const char *newline;
  while (!(newline = strchr(text_string(&client->received), '\n')))
    if (!read_more(client)) return NULL;
  const char *line = str_copy(test_arena, client->received.data, (size_t)(newline - client->received.data));
  size_t taken = strlen(line) + 1;
  client->received.data += taken;
  client->received.size -= taken;
  client->received.capacity -= taken;
  return line;
}

json_t *client_receive(Client *client) {
  const char *line = client_read_line(client);
  require(line, "the server closed its output");
  json_t *message = json_loads(line, 0, NULL);
  require(message, "not JSON: %s", line);
  return keep(message);
}

json_t *client_ask(Client *client, const char *members) {
  client_send(client, members);
  return client_receive(client);
}

json_t *client_call(Client *client, const char *tool, json_t *arguments) {
  client_send_call(client, 1000, tool, arguments);
  json_t *reply = client_receive(client);
  require(at(reply, "result.structuredContent"), "no report in %s", dump(reply));
  return at(reply, "result.structuredContent");
}

int client_wait(Client *client) {
  int status;
  close(client->to);
  while (read_more(client)) continue;
  close(client->from);
  waitpid(client->pid, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void client_finish(Client *client) {
  assert_int_equal(client_wait(client), 0);
  assert_string_equal(text_string(&client->received), "");
}

const char *shell(const char *command, int *status) {
  Client client = client_of_command(FORMAT("exec 2>&1; %s", command));
  *status = client_wait(&client);
  return text_string(&client.received);
}

// On a busy machine any compile may be slow enough to earn a specialist. Options of its own keep the next
// from going there.
json_t *fresh_source(void) {
  static int count = 32;
  count++;
  return json(
      FORMAT("{'source': '__global__ void fresh(int *y) { *y = %d; }', 'flags': ['-maxrregcount=%d']}", count,
             count));
}

json_t *endless_source(void) {
  enum { DOUBLINGS = 60 };
  Text source = {test_arena};
  text_add(&source, "#define TWICE_0\n");
  for (int i = 0; i < DOUBLINGS; i++)
    text_printf(&source, "#define TWICE_%d TWICE_%d TWICE_%d\n", i + 1, i, i);
  text_printf(&source, "__global__ void endless() { TWICE_%d }\n", DOUBLINGS);
  return keep(json_pack("{ss}", "source", source.data));
}

// With spaces for its NULs; "" once the process has gone.
static const char *process_file(const char *pid, const char *name) {
  char text[512];
  int fd = open(FORMAT("/proc/%s/%s", pid, name), O_RDONLY | O_CLOEXEC);
  ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text);
  if (fd >= 0) close(fd);
  for (ssize_t i = 0; i < size; i++)
    if (!text[i]) text[i] = ' ';
  return str_copy(test_arena, text, size > 0 ? (size_t)size : 0);
}

// Field 0 is the state, 1 the parent, 11 the time in user mode and 17 the number of threads.
static const char *status_field(const char *pid, size_t field) {
  const char *after_name = strrchr(process_file(pid, "stat"), ')');
  Strings fields = str_split(test_arena, after_name ? after_name + 2 : "", ' ');
  return field < fields.count ? fields.items[field] : "";
}

Processes client_workers(const Client *client, const char *kind) {
  Processes workers = {0};
  glob_t all;
  glob("/proc/[0-9]*", 0, NULL, &all);
  for (size_t i = 0; i < all.gl_pathc; i++) {
    const char *pid = basename(all.gl_pathv[i]);
    if (strtol(status_field(pid, 1), NULL, 10) == client->pid && strstr(process_file(pid, "cmdline"), kind))
      LIST_PUSH(test_arena, &workers, (pid_t)strtol(pid, NULL, 10));
  }
  globfree(&all);
  return workers;
}

pid_t client_busy_worker(const Client *client, const char *kind) {
  enum { BUSY_TICKS = 20 };
  for (double end = clock_now_s() + PATIENCE_S; clock_now_s() < end; usleep(10 * POLL_US)) {
    Processes workers = client_workers(client, kind);
    FOR_EACH (pid, workers) {
      const char *name = FORMAT("%d", *pid);
      if (str_equal(status_field(name, 0), "R") && strtol(status_field(name, 11), NULL, 10) >= BUSY_TICKS)
        return *pid;
    }
  }
  fail_at(__FILE__, __LINE__, "no worker became busy");
}

// A zombie's other threads may still hold its descriptors open.
static bool has_ended(const char *pid) {
  return strchr("ZX", *status_field(pid, 0)) && strtol(status_field(pid, 17), NULL, 10) <= 1;
}

void require_ended(pid_t pid) {
  enum { ENDING_S = 10 };
  for (double end = clock_now_s() + ENDING_S; !has_ended(FORMAT("%d", pid)); usleep(POLL_US))
    require(clock_now_s() < end, "process %d is still running", pid);
}
