#include "server/connection.h"

#include "server/calls.h"
#include "server/mcp.h"
#include "tools/render.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

// A client that sends without reading is made to wait at this point.
enum { MOST_QUEUED_BYTES = 8 << 20, LONGEST_TOKEN_LINE = 256 };
enum { HANG_UP_CHECK_MS = 100, MOST_KEPT_LINE_BYTES = 1 << 20 };

typedef struct {
  uv_write_t request;
  Connection *connection;
  char *text;
} Write;

static void resume_reading(Connection *connection);

static void *must(void *allocation) {
  if (!allocation) abort();
  return allocation;
}

void connection_hold(Connection *connection) { connection->holds++; }

static void on_closed(uv_handle_t *handle) {
  Connection *connection = handle->data;
  if (--connection->closing_handles) return;
  free(connection->line);
  free(connection);
}

static void close_handle(Connection *connection, void *handle) {
  connection->closing_handles++;
  uv_close(handle, on_closed);
}

void connection_release(Connection *connection) {
  if (--connection->holds) return;
  close_handle(connection, &connection->hang_up_check);
  if (connection->input->file < 0) close_handle(connection, &connection->input->stream);
  if (connection->output != connection->input && connection->output->file < 0)
    close_handle(connection, &connection->output->stream);
}

// After its input has ended, a client may be waiting for answers or may have gone. Only the output can tell.
static void on_hang_up_check(uv_timer_t *timer) {
  Connection *connection = timer->data;
  struct pollfd output = {.fd = -1};
  uv_fileno((uv_handle_t *)&connection->output->stream, &output.fd);
  if (poll(&output, 1, 0) > 0) calls_cancel(connection, NULL);
}

// Open input is one of the holds. A file's goes when its read in flight comes back.
static void end_input(Connection *connection) {
  if (connection->input_ended) return;
  connection->input_ended = true;
  if (connection->output->file < 0)
    uv_timer_start(&connection->hang_up_check, on_hang_up_check, HANG_UP_CHECK_MS, HANG_UP_CHECK_MS);
  if (connection->input->file >= 0) return;
  uv_read_stop(&connection->input->stream);
  connection_release(connection);
}

static void give_up(Connection *connection) {
  connection->is_broken = true;
  calls_cancel(connection, NULL);
  end_input(connection);
}

static void on_written(uv_write_t *request, int status) {
  Write *write = (Write *)request;
  Connection *connection = write->connection;
  free(write->text);
  free(write);
  if (status) give_up(connection);
  if (connection->is_paused && !connection->input_ended && !connection->output->stream.write_queue_size)
    resume_reading(connection);
  connection_release(connection);
}

static bool write_file(int fd, const char *text, size_t size) {
  for (ssize_t wrote; size; text += wrote, size -= (size_t)wrote)
    if ((wrote = write(fd, text, size)) <= 0) return false;
  return true;
}

void connection_send(Connection *connection, json_t *message) {
  char *text = must(json_dumps(message, JSON_COMPACT | JSON_REAL_PRECISION(REPORT_DIGITS)));
  json_decref(message);
  size_t size = strlen(text) + 1;
  text[size - 1] = '\n';
  if (connection->is_broken || connection->output->file >= 0) {
    if (!connection->is_broken && !write_file(connection->output->file, text, size)) give_up(connection);
    free(text);
    return;
  }
  Write *write = must(malloc(sizeof *write));
  *write = (Write){.connection = connection, .text = text};
  connection_hold(connection);
  int error = uv_write(&write->request, &connection->output->stream, &(uv_buf_t){text, size}, 1, on_written);
  if (error) on_written(&write->request, error);
}

static bool token_matches(const char *line, size_t size, const char *token) {
  if (size != strlen(token)) return false;
  int difference = 0;
  for (size_t i = 0; i < size; i++) difference |= line[i] ^ token[i]; // In constant time.
  return !difference;
}

static void finish_line(Connection *connection) {
  const char *line = connection->line;
  size_t size = connection->line_size;
  while (size && strchr(" \t\r", line[size - 1])) size--;
  if (size >= strlen("\uFEFF") && memcmp(line, "\uFEFF", strlen("\uFEFF")) == 0)
    line += strlen("\uFEFF"), size -= strlen("\uFEFF");
  if (connection->token && !token_matches(line, size, connection->token)) {
    mcp_refuse(connection, "the first line must be the token that the server printed");
    end_input(connection);
  } else if (connection->token) {
    connection->token = NULL;
  } else if (size && !connection->line_is_too_long) {
    mcp_receive(connection, line, size);
  }
  connection->line_size = 0;
  connection->line_is_too_long = false;
  if (connection->line_capacity <= MOST_KEPT_LINE_BYTES) return;
  free(connection->line);
  connection->line = NULL;
  connection->line_capacity = 0;
}

static void extend_line(Connection *connection, const char *bytes, size_t size) {
  size_t total = connection->line_size + size;
  if (connection->line_is_too_long || !size) return;
  if (total > MOST_MESSAGE_BYTES) {
    connection->line_is_too_long = true;
    return mcp_refuse(connection, "this message is over the limit of 32 MiB; send a large source as `file`");
  }
  if (total > connection->line_capacity) {
    connection->line_capacity = MAX(total, 2 * connection->line_capacity);
    connection->line = must(realloc(connection->line, connection->line_capacity));
  }
  memcpy(connection->line + connection->line_size, bytes, size);
  connection->line_size = total;
}

// A negative size is the end of the input.
static void take_input(Connection *connection, ssize_t size) {
  connection_hold(connection);
  const char *at = connection->chunk, *end = at + MAX(size, 0);
  while (at < end && !connection->input_ended) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    extend_line(connection, at, (size_t)((newline ? newline : end) - at));
    if (newline || (connection->token && connection->line_size > LONGEST_TOKEN_LINE)) finish_line(connection);
    at = newline ? newline + 1 : end;
  }
  if (size < 0 && connection->line_size && !connection->input_ended) finish_line(connection);
  if (size < 0) end_input(connection);
  if (connection->input->file < 0 && !connection->input_ended &&
      connection->output->stream.write_queue_size > MOST_QUEUED_BYTES) {
    connection->is_paused = true;
    uv_read_stop(&connection->input->stream);
  }
  connection_release(connection);
}

static void lend_chunk(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
  (void)suggested;
  Connection *connection = handle->data;
  *buffer = (uv_buf_t){connection->chunk, sizeof connection->chunk};
}

static void on_stream_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
  (void)buffer;
  take_input(stream->data, size);
}

static void on_file_read(uv_fs_t *request) {
  Connection *connection = request->data;
  ssize_t size = request->result;
  uv_fs_req_cleanup(request);
  take_input(connection, size ? size : -1);
  if (connection->input_ended)
    connection_release(connection);
  else
    resume_reading(connection);
}

static void resume_reading(Connection *connection) {
  connection->is_paused = false;
  connection->file_read.data = connection;
  if (connection->input->file >= 0)
    uv_fs_read(connection->loop, &connection->file_read, connection->input->file,
               &(uv_buf_t){connection->chunk, sizeof connection->chunk}, 1, -1, on_file_read);
  else if (uv_read_start(&connection->input->stream, lend_chunk, on_stream_read))
    end_input(connection);
}

static Connection *new_connection(uv_loop_t *loop, const ToolDefaults *defaults, bool is_socket) {
  Connection *connection = must(calloc(1, sizeof *connection));
  connection->loop = loop;
  connection->defaults = defaults;
  connection->revision = NEWEST_LEGACY_REVISION; // For people who type requests without a handshake.
  connection->holds = 1;
  uv_timer_init(loop, &connection->hang_up_check);
  connection->hang_up_check.data = connection;
  connection->input = &connection->ends[0];
  connection->output = &connection->ends[!is_socket];
  connection->input->file = connection->output->file = -1;
  connection->input->stream.data = connection->output->stream.data = connection;
  return connection;
}

static void open_descriptor(uv_loop_t *loop, Endpoint *end, int fd) {
  uv_handle_type type = uv_guess_handle(fd);
  if (type == UV_NAMED_PIPE || type == UV_TCP) {
    uv_pipe_init(loop, &end->pipe, 0);
    uv_pipe_open(&end->pipe, fd);
  } else if (type != UV_TTY || uv_tty_init(loop, &end->tty, fd, 0)) {
    end->file = fd;
  }
}

void connection_open_stdio(uv_loop_t *loop, const ToolDefaults *defaults) {
  Connection *connection = new_connection(loop, defaults, false);
  open_descriptor(loop, connection->input, STDIN_FILENO);
  open_descriptor(loop, connection->output, STDOUT_FILENO);
  resume_reading(connection);
}

void connection_accept(uv_stream_t *listener, const ToolDefaults *defaults, const char *token) {
  Connection *connection = new_connection(listener->loop, defaults, true);
  connection->token = token;
  if (listener->type == UV_TCP)
    uv_tcp_init(listener->loop, &connection->input->tcp);
  else
    uv_pipe_init(listener->loop, &connection->input->pipe, 0);
  if (uv_accept(listener, &connection->input->stream)) return end_input(connection);
  if (listener->type == UV_TCP) uv_tcp_nodelay(&connection->input->tcp, 1);
  resume_reading(connection);
}
