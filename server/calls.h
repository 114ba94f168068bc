// Tool calls in flight, each on a thread of its own so that the loop never blocks.
#pragma once

#include "server/reply.h"

// `arguments` and `progress_token` are borrowed, and may be NULL.
void calls_start(Reply reply, const Tool *tool, json_t *arguments, json_t *progress_token);
// Stops the connection's call of that id, or all of them for NULL. A cancelled call gets no answer.
void calls_cancel(const Connection *connection, const json_t *id);
