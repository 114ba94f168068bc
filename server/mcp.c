#include "server/mcp.h"

#include "agents/notes.h"
#include "server/calls.h"
#include "server/reply.h"

#include <math.h>

#define META "io.modelcontextprotocol/"

enum { LIST_LIFETIME_MS = 3600 * 1000 };

static const char *const revision_names[REVISION_COUNT] = {"2024-11-05", "2025-03-26", "2025-06-18",
                                                           "2025-11-25", "2026-07-28"};

static const char MARKDOWN[] = "text/markdown";

static const char INSTRUCTIONS[] =
    "Use these tools whenever you write, fix or speed up a CUDA kernel, in place of nvcc, a test program and "
    "ncu: they answer in a fraction of a second and need no host code. Put a launch script in the .cu file "
    "(cuda_run's description shows how), and then {\"file\": \"kernel.cu\"} is a whole request. Get it right "
    "first with cuda_run, then measure with cuda_profile, change one thing, and measure again. cuda_compile "
    "checks code for any GPU; cuda_gpu_list says what works on this machine.";

// NULL unless it is a string that C can hold whole: "ping\u0000x" is not "ping".
static const char *name_in(const json_t *value) {
  const char *name = json_string_value(value);
  return name && strlen(name) == json_string_length(value) ? name : NULL;
}

static Revision revision_named(const char *name) {
  Revision revision = 0;
  while (revision < REVISION_COUNT && !(name && str_equal(name, revision_names[revision]))) revision++;
  return revision;
}

static json_t *supported_versions(void) {
  json_t *versions = json_array();
  for (Revision revision = REVISION_COUNT; revision-- > 0;)
    json_array_append_new(versions, json_string(revision_names[revision]));
  return versions;
}

static json_t *cacheable(Reply reply, json_t *result) {
  if (reply.revision > NEWEST_LEGACY_REVISION)
    json_object_update_new(result, json_pack("{si ss}", "ttlMs", LIST_LIFETIME_MS, "cacheScope", "private"));
  return result;
}

static json_t *capabilities(void) { return json_pack("{s{} s{}}", "tools", "resources"); }

static void initialize(Reply reply, json_t *params) {
  Revision asked = revision_named(name_in(json_object_get(params, "protocolVersion")));
  reply.revision = reply.connection->revision =
      asked < NEWEST_LEGACY_REVISION ? asked : NEWEST_LEGACY_REVISION;
  reply_result(reply,
               json_pack("{ss so so ss}", "protocolVersion", revision_names[reply.revision], "capabilities",
                         capabilities(), "serverInfo", server_information(), "instructions", INSTRUCTIONS));
}

static void discover(Reply reply, json_t *params) {
  (void)params;
  reply.revision = REVISION_2026_07_28;
  reply_result(reply,
               cacheable(reply, json_pack("{so so ss}", "supportedVersions", supported_versions(),
                                          "capabilities", capabilities(), "instructions", INSTRUCTIONS)));
}

static void ping(Reply reply, json_t *params) {
  (void)params;
  reply_result(reply, json_object());
}

static json_t *describe_tool(const Tool *tool, Revision revision) {
  json_t *schema = tool_listed_schema(tool), *title = json_object_get(schema, "title");
  json_t *description = json_pack("{ss sO so}", "name", tool->name, "description",
                                  json_object_get(schema, "description"), "inputSchema", schema);
  if (revision >= REVISION_2025_06_18) json_object_set(description, "title", title);
  if (revision >= REVISION_2025_03_26)
    json_object_set_new(
        description, "annotations",
        json_pack("{sO sb sb}", "title", title, "readOnlyHint", tool->read_only, "openWorldHint", false));
  json_object_del(schema, "title");
  json_object_del(schema, "description");
  return description;
}

static void reply_list(Reply reply, json_t *params, const char *key, json_t *list) {
  if (!json_is_string(json_object_get(params, "cursor")))
    return reply_result(reply, cacheable(reply, json_pack("{so}", key, list)));
  json_decref(list);
  reply_error(reply, RPC_INVALID_PARAMS, json_string("the list has one page, so no cursor is valid"), NULL);
}

static void list_tools(Reply reply, json_t *params) {
  json_t *list = json_array();
  for (const Tool *tool = tools; tool < tools + tool_count; tool++)
    json_array_append_new(list, describe_tool(tool, reply.revision));
  reply_list(reply, params, "tools", list);
}

static void list_resources(Reply reply, json_t *params) {
  Arena arena = {0};
  json_t *list = json_array();
  Notes notes = notes_list(&arena);
  FOR_EACH (note, notes)
    json_array_append_new(list, json_pack("{ss ss ss* ss ss sI}", "uri", note->uri, "name", note->name,
                                          "title", reply.revision >= REVISION_2025_06_18 ? note->title : NULL,
                                          "description", note->summary, "mimeType", MARKDOWN, "size",
                                          (json_int_t)strlen(note->text)));
  arena_free(&arena);
  reply_list(reply, params, "resources", list);
}

// Every resource is listed.
static void list_resource_templates(Reply reply, json_t *params) {
  reply_list(reply, params, "resourceTemplates", json_array());
}

static void read_resource(Reply reply, json_t *params) {
  json_t *given = json_object_get(params, "uri");
  if (!json_is_string(given))
    return reply_error(reply, RPC_INVALID_PARAMS, json_string("uri must be a string"), NULL);
  Arena arena = {0};
  const Note *note = name_in(given) ? note_at(&arena, name_in(given)) : NULL;
  if (note)
    reply_result(reply, cacheable(reply, json_pack("{s[{ss ss ss}]}", "contents", "uri", note->uri,
                                                   "mimeType", MARKDOWN, "text", note->text)));
  else
    reply_error(reply, reply.revision > NEWEST_LEGACY_REVISION ? RPC_INVALID_PARAMS : RPC_UNKNOWN_RESOURCE,
                json_string("Resource not found; resources/list names them"),
                json_pack("{sO}", "uri", given));
  arena_free(&arena);
}

static void call_tool(Reply reply, json_t *params) {
  const char *name = name_in(json_object_get(params, "name"));
  const Tool *tool = name ? tool_named(name) : NULL;
  if (!tool)
    return reply_error(reply, RPC_INVALID_PARAMS,
                       json_sprintf("Unknown tool: %s; tools/list names them", name ? name : "(no name)"),
                       NULL);
  json_t *token = json_object_get(json_object_get(params, "_meta"), "progressToken");
  calls_start(reply, tool, json_object_get(params, "arguments"),
              json_is_string(token) || json_is_integer(token) ? token : NULL);
}

static const struct {
  const char *name;
  void (*serve)(Reply reply, json_t *params);
  bool is_legacy_only;
} methods[] = {
    {"initialize", initialize, false},
    {"server/discover", discover, false},
    {"ping", ping, true},
    {"tools/list", list_tools, false},
    {"tools/call", call_tool, false},
    {"resources/list", list_resources, false},
    {"resources/read", read_resource, false},
    {"resources/templates/list", list_resource_templates, false},
};

// A request may name its own revision. False once it has been refused.
static bool choose_revision(Reply *reply, json_t *params) {
  json_t *meta = json_object_get(params, "_meta"), *version = json_object_get(meta, META "protocolVersion");
  if (!version) return true;
  reply->revision = revision_named(name_in(version));
  if (!json_is_string(version))
    reply_error(*reply, RPC_INVALID_PARAMS, json_string(META "protocolVersion must be a string"), NULL);
  else if (reply->revision == REVISION_COUNT)
    reply_error(*reply, RPC_UNSUPPORTED_VERSION, json_string("Unsupported protocol version"),
                json_pack("{so sO}", "supported", supported_versions(), "requested", version));
  else if (reply->revision > NEWEST_LEGACY_REVISION &&
           !json_is_object(json_object_get(meta, META "clientCapabilities")))
    reply_error(*reply, RPC_INVALID_PARAMS, json_string("_meta lacks " META "clientCapabilities"), NULL);
  else
    return true;
  return false;
}

static void serve_request(Reply reply, const char *method, json_t *params) {
  if (params && !json_is_object(params) && !json_is_null(params))
    return reply_error(reply, RPC_INVALID_PARAMS, json_string("params must be an object"), NULL);
  if (!str_equal(method, "initialize") && !choose_revision(&reply, params)) return;
  for (size_t i = 0; i < COUNT_OF(methods); i++)
    if (str_equal(methods[i].name, method) &&
        !(methods[i].is_legacy_only && reply.revision > NEWEST_LEGACY_REVISION))
      return methods[i].serve(reply, params);
  reply_error(reply, RPC_UNKNOWN_METHOD, json_sprintf("Method not found: %s", method), NULL);
}

static void serve_message(Connection *connection, Batch *batch, json_t *message) {
  json_t *id = json_object_get(message, "id"), *params = json_object_get(message, "params");
  const char *method = name_in(json_object_get(message, "method"));
  const char *version = name_in(json_object_get(message, "jsonrpc"));
  if (!method && (json_object_get(message, "result") || json_object_get(message, "error")))
    return; // We asked nothing.
  if (method && !id) {
    json_t *cancelled = json_object_get(params, "requestId");
    if (str_equal(method, "notifications/cancelled") && cancelled) calls_cancel(connection, cancelled);
    return;
  }
  Reply reply = reply_open(connection, batch, json_is_string(id) || json_is_integer(id) ? id : NULL);
  if (reply.id && method && version && str_equal(version, "2.0")) return serve_request(reply, method, params);
  reply_error(reply, RPC_INVALID_REQUEST,
              json_string("a request is an object with \"jsonrpc\": \"2.0\", a method, and an id that is a "
                          "string or an integer"),
              NULL);
}

void mcp_refuse(Connection *connection, const char *reason) {
  reply_error(reply_open(connection, NULL, NULL), RPC_INVALID_REQUEST, json_string(reason), NULL);
}

// A client waits for ever unless the error carries its id. So the line is read again without what a real
// client may send and jansson refuses: bytes that are not UTF-8, half a surrogate pair, an integer beyond 64
// bits.
static json_t *salvage_id(Arena *arena, const char *line, size_t size) {
  enum { MASK = '?' };
  char *tamed = str_copy(arena, line, size);
  for (size_t i = 0; i < size; i++) {
    if ((unsigned char)tamed[i] >= 0x80 || (tamed[i] == '\\' && tamed[i + 1] == 'u'))
      tamed[i] = MASK;
    else if (tamed[i] == '\\')
      i++;
  }
  json_t *message = json_loadb(tamed, size, JSON_DECODE_INT_AS_REAL, NULL);
  json_t *id = json_object_get(message, "id"), *salvaged = NULL;
  double number = json_real_value(id);
  if (json_is_real(id) && number == trunc(number) && fabs(number) < 0x1p53)
    salvaged = json_integer((json_int_t)number);
  else if (json_is_string(id) && !strchr(json_string_value(id), MASK))
    salvaged = json_incref(id);
  json_decref(message);
  return salvaged;
}

static void refuse_syntax(Connection *connection, const char *line, size_t size, const json_error_t *error) {
  Arena arena = {0};
  json_t *id = salvage_id(&arena, line, size);
  json_t *message =
      json_sprintf("Parse error at byte %d: %s", error->position, str_to_utf8(&arena, error->text, SIZE_MAX));
  arena_free(&arena);
  reply_error(reply_open(connection, NULL, id), RPC_PARSE_ERROR, message, NULL);
  json_decref(id);
}

void mcp_receive(Connection *connection, const char *line, size_t size) {
  json_error_t error;
  json_t *message = json_loadb(line, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error), *item;
  if (!message) return refuse_syntax(connection, line, size, &error);
  if (json_array_size(message)) {
    Batch *batch = batch_open(connection);
    size_t index;
    json_array_foreach(message, index, item) serve_message(connection, batch, item);
    batch_release(batch);
  } else {
    serve_message(connection, NULL, message);
  }
  json_decref(message);
}
