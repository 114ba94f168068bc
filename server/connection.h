// One client's stream of JSON lines. Everything here runs on the loop's thread.
#pragma once

#include "server/revision.h"
#include "tools/catalogue.h"

#include <uv.h>

enum { MOST_MESSAGE_BYTES = 32 << 20 };

// A libuv stream, or a plain file, which the loop cannot wait on.
typedef struct {
  union {
    uv_stream_t stream;
    uv_pipe_t pipe;
    uv_tcp_t tcp;
    uv_tty_t tty;
  };
  int file; // Its descriptor, or -1 for a stream.
} Endpoint;

typedef struct {
  uv_loop_t *loop;
  const ToolDefaults *defaults;
  Revision revision; // From `initialize`.
  const char *token; // What the first line must be, until it has come; or NULL.

  Endpoint ends[2];
  Endpoint *input, *output; // The same for a socket.
  uv_fs_t file_read;
  uv_timer_t hang_up_check;
  char chunk[64 << 10];
  char *line;
  size_t line_size, line_capacity;
  bool line_is_too_long, is_paused, input_ended, is_broken;
  int holds; // Open input, replies owed and writes in flight.
  int closing_handles;
} Connection;

// A connection frees itself once its input has ended and all its replies are out.
void connection_open_stdio(uv_loop_t *loop, const ToolDefaults *defaults);
void connection_accept(uv_stream_t *listener, const ToolDefaults *defaults, const char *token);

// Takes the reference to `message`.
void connection_send(Connection *connection, json_t *message);
// Keeps it open for a reply that is still to come.
void connection_hold(Connection *connection);
void connection_release(Connection *connection);
