#include "server/serve.h"

#include "engine/workers/pool.h"
#include "server/connection.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { IDLE_CHECK_MS = 30000, WORKER_IDLE_S = 300, BACKLOG = 64, TOKEN_BYTES = 16 };

typedef struct {
  Endpoint end;
  const ToolDefaults *defaults;
  const char *path; // Of a Unix socket.
  char token[2 * TOKEN_BYTES + 1];
  uv_signal_t signals[3];
} Listener;

static void on_connection(uv_stream_t *stream, int status) {
  Listener *listener = stream->data;
  if (status == 0) connection_accept(stream, listener->defaults, listener->path ? NULL : listener->token);
}

// Calls in flight are dropped; their workers see the server go, and follow.
static void on_signal(uv_signal_t *handle, int number) {
  (void)number;
  Listener *listener = handle->data;
  if (listener->path) unlink(listener->path);
  _exit(0);
}

// One that a killed server left behind refuses connections. Any other file is left alone.
static void remove_dead_socket(const struct sockaddr_un *address) {
  struct stat status;
  if (lstat(address->sun_path, &status) || !S_ISSOCK(status.st_mode)) return;
  int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(probe, (const struct sockaddr *)address, sizeof *address) && errno == ECONNREFUSED)
    unlink(address->sun_path);
  close(probe);
}

static int bind_path(uv_loop_t *loop, Listener *listener, const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (snprintf(address.sun_path, sizeof address.sun_path, "%s", path) >= (int)sizeof address.sun_path)
    return UV_ENAMETOOLONG;
  remove_dead_socket(&address);
  listener->path = path;
  uv_pipe_init(loop, &listener->end.pipe, 0);
  mode_t mask = umask(0177);
  int error = uv_pipe_bind(&listener->end.pipe, path);
  umask(mask);
  return error;
}

// Any local user, and any web page, can reach a loopback port, hence the token.
static int bind_port(uv_loop_t *loop, Listener *listener, long port) {
  uint8_t random[TOKEN_BYTES];
  struct sockaddr_in address;
  int error = port > UINT16_MAX ? UV_EINVAL : uv_random(NULL, NULL, random, sizeof random, 0, NULL);
  if (error) return error;
  for (size_t i = 0; i < TOKEN_BYTES; i++) snprintf(listener->token + 2 * i, 3, "%02x", random[i]);
  uv_ip4_addr("127.0.0.1", (int)port, &address);
  uv_tcp_init(loop, &listener->end.tcp);
  return uv_tcp_bind(&listener->end.tcp, (struct sockaddr *)&address, 0);
}

static void announce(Listener *listener) {
  struct sockaddr_in address = {0};
  if (listener->path) {
    fprintf(stderr, "cuda-mcp: listening on %s\n", listener->path);
    return;
  }
  uv_tcp_getsockname(&listener->end.tcp, (struct sockaddr *)&address, &(int){sizeof address});
  fprintf(stderr, "cuda-mcp: listening on 127.0.0.1:%d; a connection's first line must be %s\n",
          ntohs(address.sin_port), listener->token);
}

static bool is_ignored(int number) {
  struct sigaction action;
  return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static bool start_listening(uv_loop_t *loop, Listener *listener, const char *address) {
  static const int stopping[COUNT_OF(listener->signals)] = {SIGINT, SIGTERM, SIGHUP};
  // An empty path would be an abstract socket, open to every user; HOST:PORT would become a file's name.
  if (!*address || (strchr(address, ':') && !strchr(address, '/'))) {
    fprintf(stderr, "cuda-mcp: --listen takes a socket's path, or a bare port on loopback, not \"%s\"\n",
            address);
    return false;
  }
  bool is_port = !address[strspn(address, "0123456789")];
  int error =
      is_port ? bind_port(loop, listener, strtol(address, NULL, 10)) : bind_path(loop, listener, address);
  listener->end.stream.data = listener;
  if (error || (error = uv_listen(&listener->end.stream, BACKLOG, on_connection))) {
    fprintf(stderr, "cuda-mcp: cannot listen on %s: %s\n", address, uv_strerror(error));
    return false;
  }
  for (size_t i = 0; i < COUNT_OF(stopping); i++) {
    if (is_ignored(stopping[i])) continue; // As under nohup.
    uv_signal_init(loop, &listener->signals[i]);
    listener->signals[i].data = listener;
    uv_signal_start(&listener->signals[i], on_signal, stopping[i]);
  }
  announce(listener);
  return true;
}

static void on_idle_check(uv_timer_t *timer) {
  (void)timer;
  workers_stop_idle(WORKER_IDLE_S);
}

static void run(uv_loop_t *loop) {
  static uv_timer_t idle_check;
  uv_timer_init(loop, &idle_check);
  uv_timer_start(&idle_check, on_idle_check, IDLE_CHECK_MS, IDLE_CHECK_MS);
  uv_unref((uv_handle_t *)&idle_check);
  uv_run(loop, UV_RUN_DEFAULT);
}

void serve_stdio(const ToolDefaults *defaults) {
  if (isatty(STDIN_FILENO) && isatty(STDERR_FILENO))
    fputs("cuda-mcp: reading MCP requests, one a line, until Ctrl-D; --help lists the commands\n", stderr);
  // libuv makes pipes non-blocking, which would break the next program of a script that shares them.
  int input_flags = fcntl(STDIN_FILENO, F_GETFL), output_flags = fcntl(STDOUT_FILENO, F_GETFL);
  connection_open_stdio(uv_default_loop(), defaults);
  run(uv_default_loop());
  fcntl(STDIN_FILENO, F_SETFL, input_flags);
  fcntl(STDOUT_FILENO, F_SETFL, output_flags);
}

bool serve_address(const ToolDefaults *defaults, const char *address) {
  static Listener listener;
  listener.defaults = defaults;
  if (!start_listening(uv_default_loop(), &listener, address)) return false;
  run(uv_default_loop());
  return true;
}
