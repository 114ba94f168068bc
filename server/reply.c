#include "server/reply.h"

#include "server/version.h"

#include <stdlib.h>

Batch *batch_open(Connection *connection) {
  Batch *batch = malloc(sizeof *batch);
  if (!batch) abort();
  *batch = (Batch){connection, json_array(), 1};
  return batch;
}

void batch_release(Batch *batch) {
  if (--batch->holds) return;
  if (json_array_size(batch->replies)) connection_send(batch->connection, json_incref(batch->replies));
  json_decref(batch->replies);
  free(batch);
}

Reply reply_open(Connection *connection, Batch *batch, json_t *id) {
  connection_hold(connection);
  if (batch) batch->holds++;
  return (Reply){connection, batch, json_incref(id), connection->revision};
}

void reply_drop(Reply reply) {
  json_decref(reply.id);
  if (reply.batch) batch_release(reply.batch);
  connection_release(reply.connection);
}

// An id that could not be read is left out, not null: the official SDK rejects null.
static void deliver(Reply reply, const char *key, json_t *value) {
  json_t *message = json_pack("{ss sO* so}", "jsonrpc", "2.0", "id", reply.id, key, value);
  if (reply.batch)
    json_array_append_new(reply.batch->replies, message);
  else
    connection_send(reply.connection, message);
  reply_drop(reply);
}

json_t *server_information(void) {
  return json_pack("{ss ss}", "name", "cuda-mcp", "version", CUDA_MCP_VERSION);
}

void reply_result(Reply reply, json_t *result) {
  if (reply.revision > NEWEST_LEGACY_REVISION) {
    json_object_set_new(result, "resultType", json_string("complete"));
    json_object_set_new(result, "_meta",
                        json_pack("{so}", "io.modelcontextprotocol/serverInfo", server_information()));
  }
  deliver(reply, "result", result);
}

void reply_error(Reply reply, RpcError code, json_t *message, json_t *data) {
  deliver(reply, "error", json_pack("{si so so*}", "code", code, "message", message, "data", data));
}
