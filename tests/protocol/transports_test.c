// Standard input and output of every kind, and --listen as netcat uses it.
#include "tests/support/client.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PING "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}"
#define PONG "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}"
#define LIST_TOOLS "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}"

// A file of a ping and then a compile, whose reply comes after the input has ended.
static const char *requests(void) {
  return scratch_file("requests",
                      FORMAT(PING "\n{\"jsonrpc\":\"2.0\",\"id\":2,\"method\":\"tools/call\",\"params\":"
                                  "{\"name\":\"cuda_compile\",\"arguments\":%s}}\n",
                             dump(fresh_source())));
}

static void require_replies(const char *output) {
  Strings lines = str_split(test_arena, str_trim(test_arena, output), '\n');
  require(lines.count == 2, "expected two replies in:\n%s", output);
  assert_string_equal(lines.items[0], PONG);
  assert_contains(lines.items[1], "\"id\":2,\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"pass: ");
}

static const char *output_of(const char *command) {
  int status;
  const char *output = shell(command, &status);
  require(status == 0, "`%s` exited with %d:\n%s", command, status, output);
  return output;
}

static const struct {
  const char *name, *command;
} plumbing[] = {
    {"pipe to pipe", "cat $IN | \"$CUDA_MCP\""},
    {"file to pipe", "\"$CUDA_MCP\" < $IN"},
    {"pipe to file", "cat $IN | \"$CUDA_MCP\" > $IN.out && cat $IN.out"},
    {"file to file, with no standard error", "\"$CUDA_MCP\" < $IN > $IN.out 2>&- && cat $IN.out"},
};

TEST_TABLE(replies_are_flushed_from, plumbing) {
  require_replies(output_of(FORMAT("IN=%s; %s", requests(), row->command)));
}

TEST(no_input_ends_the_server_quietly) {
  assert_string_equal(output_of("\"$CUDA_MCP\" < /dev/null && \"$CUDA_MCP\" <&- && \"$CUDA_MCP\" < /"), "");
}

TEST(output_that_takes_nothing_ends_the_server) {
  assert_string_equal(output_of("yes '" PING "' | \"$CUDA_MCP\" > /dev/full"), "");
  assert_string_equal(output_of("yes '" PING "' | \"$CUDA_MCP\" | head -n 1"), PONG "\n");
}

// These replies are more than the server queues, so it has to stop reading and start again.
TEST(a_late_reader_loses_nothing) {
  assert_string_equal(output_of("yes '" LIST_TOOLS "' | head -n 3000 | \"$CUDA_MCP\" | (sleep 1; wc -l)"),
                      "3000\n");
}

TEST(pipes_are_left_blocking) {
  int input[2], output[2];
  require(pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0, "no pipe");
  Client client = {shell_start("exec \"$CUDA_MCP\"", input[0], output[1]), input[1], output[0], {test_arena}};
  assert_at(client_ask(&client, "'id': 1, 'method': 'ping'"), "result", "{}");
  close(client.to);
  waitpid(client.pid, NULL, 0);
  assert_false(fcntl(input[0], F_GETFL) & O_NONBLOCK);
  assert_false(fcntl(output[1], F_GETFL) & O_NONBLOCK);
  close(input[0]), close(output[0]), close(output[1]);
}

// Talks through `ours` to a server that has `theirs` as its input and output.
static Client start_on(const char *command, int ours, int theirs) {
  Client client = {shell_start(command, theirs, theirs), fcntl(ours, F_DUPFD_CLOEXEC, 0), ours, {test_arena}};
  close(theirs);
  return client;
}

TEST(standard_input_may_be_a_socket) {
  int ends[2];
  assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
  Client client = start_on("exec \"$CUDA_MCP\"", ends[0], ends[1]);
  client_write(&client, read_file(requests()));
  shutdown(client.to, SHUT_WR);
  assert_int_equal(client_wait(&client), 0);
  require_replies(text_string(&client.received));
}

static Client start_on_terminal(const char *arguments) {
  int ours, theirs;
  struct termios mode;
  assert_int_equal(openpty(&ours, &theirs, NULL, NULL, NULL), 0);
  fcntl(ours, F_SETFD, FD_CLOEXEC);
  fcntl(theirs, F_SETFD, FD_CLOEXEC);
  tcgetattr(theirs, &mode);
  mode.c_lflag &= ~ECHO;
  mode.c_oflag &= ~OPOST;
  tcsetattr(theirs, TCSANOW, &mode);
  return start_on(FORMAT("exec \"$CUDA_MCP\" %s 2>&1", arguments), ours, theirs);
}

TEST(standard_input_may_be_a_terminal) {
  Client client = start_on_terminal("");
  const char *greeting = client_read_line(&client);
  assert_contains(greeting, "until Ctrl-D");
  client_write(&client, FORMAT("%s\004", read_file(requests())));
  assert_int_equal(client_wait(&client), 0);
  require_replies(text_string(&client.received));
}

TEST(a_command_on_a_terminal_shows_a_bar_and_clears_it) {
  Client client = start_on_terminal("compile --source '__global__ void k() {}'");
  assert_int_equal(client_wait(&client), 0);
  assert_contains(text_string(&client.received),
                  "\r[##########          ] compiling source.cu\033[K\r\033[Kpass: ");
}

// Returns once it listens.
static Client start_listening(const char *setup, const char *address, const char **announcement) {
  Client server = client_start(setup, FORMAT("--listen %s 2>&1", address));
  *announcement = client_read_line(&server);
  assert_non_null(*announcement);
  assert_contains(*announcement, "listening on");
  return server;
}

static Client listen_on_path(const char *path) { return start_listening("", path, &(const char *){NULL}); }

static void stop(Client *server) {
  kill(server->pid, SIGTERM);
  client_finish(server);
}

static void require_refusal(const char *address, const char *message) {
  int status;
  const char *output = shell(FORMAT("exec \"$CUDA_MCP\" --listen '%s'", address), &status);
  assert_contains(output, message);
  assert_int_equal(status, 2);
}

TEST(netcat_drives_a_socket_that_is_its_owners_alone) {
  const char *path = scratch_file("owned.sock", NULL);
  Client server = start_listening("umask 0;", path, &(const char *){NULL});
  struct stat status;
  assert_int_equal(stat(path, &status), 0);
  assert_int_equal(status.st_mode, S_IFSOCK | 0600);
  require_replies(output_of(FORMAT("nc -N -U %s < %s", path, requests())));
  require_replies(output_of(FORMAT("nc -N -U %s < %s", path, requests())));
  stop(&server);
  assert_int_not_equal(stat(path, &status), 0);
}

TEST(connections_keep_their_own_revision_and_ids) {
  const char *path = scratch_file("shared.sock", NULL), *connect = FORMAT("exec nc -N -U %s", path);
  Client server = listen_on_path(path), first = client_of_command(connect),
         second = client_of_command(connect);
  client_ask(&first, "'id': 0, 'method': 'initialize', 'params': {'protocolVersion': '2024-11-05'}");
  assert_non_null(at(client_ask(&second, "'id': 0, 'method': 'tools/list'"), "result.tools.0.title"));
  assert_null(at(client_ask(&first, "'id': 0, 'method': 'tools/list'"), "result.tools.0.title"));

  client_send_call(&first, 1, "cuda_compile", endless_source());
  pid_t worker = client_busy_worker(&server, "compiler");
  client_send(&second, "'method': 'notifications/cancelled', 'params': {'requestId': 1}");
  assert_at(client_call(&second, "cuda_compile", fresh_source()), "verdict", "pass");
  assert_int_equal(client_busy_worker(&server, "compiler"), worker);

  kill(first.pid, SIGKILL); // Its call goes with it.
  client_wait(&first);
  require_ended(worker);
  client_finish(&second);
  stop(&server);
}

TEST(only_a_dead_socket_is_replaced) {
  const char *path = scratch_file("taken.sock", NULL), *file = scratch_file("precious", "kept");
  Client server = listen_on_path(path);
  require_refusal(path, "address already in use");
  assert_string_equal(output_of(FORMAT("echo '" PING "' | nc -N -U %s", path)), PONG "\n");
  kill(server.pid, SIGKILL);
  client_wait(&server);
  server = listen_on_path(path);
  stop(&server);
  require_refusal(file, "address already in use");
  assert_string_equal(read_file(file), "kept");
}

TEST(a_server_under_nohup_survives_a_hang_up) {
  const char *path = scratch_file("nohup.sock", NULL);
  Client server = start_listening("trap '' HUP;", path, &(const char *){NULL});
  kill(server.pid, SIGHUP);
  require_replies(output_of(FORMAT("nc -N -U %s < %s", path, requests())));
  stop(&server);
}

TEST(an_address_that_cannot_be_meant_is_refused) {
  require_refusal("", "--listen takes a socket's path, or a bare port");
  require_refusal("localhost:0", "--listen takes a socket's path, or a bare port");
  require_refusal("65536", "cannot listen on 65536: invalid argument");
  require_refusal(scratch_file(FORMAT("%0200d", 0), NULL), "name too long");
}

TEST(netcat_drives_a_port_once_it_has_sent_the_token) {
  const char *announcement;
  Client server = start_listening("", "0", &announcement);
  char port[8];
  assert_int_equal(sscanf(announcement, "cuda-mcp: listening on 127.0.0.1:%7[0-9];", port), 1);
  const char *token = strrchr(announcement, ' ') + 1;
  assert_int_equal(strspn(token, "0123456789abcdef"), 32);
  const char *netcat = FORMAT("nc -N 127.0.0.1 %s", port);
  const char *wrong[] = {
      PING, "", FORMAT("%.31s", token), FORMAT("%s0", token), FORMAT("%.31sx", token), FORMAT("%0999d", 0)};
  for (size_t i = 0; i < COUNT_OF(wrong); i++)
    assert_string_equal(
        output_of(FORMAT("%s < %s", netcat, scratch_file("wrong", FORMAT("%s\n" PING "\n", wrong[i])))),
        "{\"jsonrpc\":\"2.0\",\"error\":{\"code\":-32600,\"message\":\"the first line must be the "
        "token that the server printed\"}}\n");
  require_replies(output_of(FORMAT("(printf '%s\\r\\n'; cat %s) | %s", token, requests(), netcat)));
  require_refusal(port, "address already in use");
  stop(&server);
}
