#include "tests/support/client.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 60, POLL_US = 2000 };

static Client spawn_shell(const char *command) {
  int input[2], output[2];
  require(pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0, "no pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  setenv("CUDA_MCP", program_path(), 1);
  Client client = {.to = input[1], .from = output[0], .received = {test_arena}};
  assert_int_equal(posix_spawn(&client.pid, "/bin/sh", &actions, NULL,
                               (char *[]){"sh", "-c", (char *)command, NULL}, environ),
                   0);
  posix_spawn_file_actions_destroy(&actions);
  close(input[0]);
  close(output[1]);
  return client;
}

Client client_start(const char *setup, const char *options) {
  return spawn_shell(FORMAT("%s exec \"$CUDA_MCP\" %s", setup, options));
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
  client->received = (Text){test_arena};
  text_add(&client->received, newline + 1);
  return line;
}

json_t *client_receive(Client *client) {
  const char *line = client_read_line(client);
  require(line, "the server closed its output");
  json_t *message = json_loads(line, 0, NULL);
  require(message, "not JSON: %s", line);
  return keep(message);
}

json_t *client_call(Client *client, const char *tool, json_t *arguments) {
  client_send_call(client, 1000, tool, arguments);
  json_t *reply = client_receive(client);
  require(at(reply, "result.structuredContent"), "no report in %s", dump(reply));
  return at(reply, "result.structuredContent");
}

static int wait_for_exit(Client *client) {
  int status;
  close(client->to);
  while (read_more(client)) continue;
  close(client->from);
  waitpid(client->pid, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void client_finish(Client *client) {
  assert_int_equal(wait_for_exit(client), 0);
  assert_string_equal(text_string(&client->received), "");
}

const char *shell(const char *command, int *status) {
  Client client = spawn_shell(FORMAT("exec 2>&1; %s", command));
  *status = wait_for_exit(&client);
  return text_string(&client.received);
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

// Field 0 is the state, 1 the parent and 11 the time in user mode.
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

void require_ended(pid_t pid) {
  enum { ENDING_S = 10 };
  for (double end = clock_now_s() + ENDING_S; !strchr("ZX", *status_field(FORMAT("%d", pid), 0));
       usleep(POLL_US))
    require(clock_now_s() < end, "process %d is still running", pid);
}
