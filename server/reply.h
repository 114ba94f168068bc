// The one answer that a JSON-RPC request is owed.
#pragma once

#include "server/connection.h"

typedef enum {
  RPC_PARSE_ERROR = -32700,
  RPC_INVALID_REQUEST = -32600,
  RPC_UNKNOWN_METHOD = -32601,
  RPC_INVALID_PARAMS = -32602,
  RPC_UNKNOWN_RESOURCE = -32002, // Only in the legacy revisions.
  RPC_UNSUPPORTED_VERSION = -32022,
} RpcError;

// Collects the answers to an array of requests, and sends them when the last hold is released.
typedef struct {
  Connection *connection;
  json_t *replies;
  int holds;
} Batch;

typedef struct {
  Connection *connection;
  Batch *batch; // Or NULL.
  json_t *id;   // NULL if the request's could not be read.
  Revision revision;
} Reply;

Batch *batch_open(Connection *connection);
void batch_release(Batch *batch);

// End each reply with exactly one of the functions after this one. They take the references that they are
// given.
Reply reply_open(Connection *connection, Batch *batch, json_t *id);
void reply_result(Reply reply, json_t *result);
void reply_error(Reply reply, RpcError code, json_t *message, json_t *data);
void reply_drop(Reply reply);

json_t *server_information(void);
