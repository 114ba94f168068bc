// What each revision of MCP is given, with a handshake and without one.
#include "tests/support/client.h"
#include "tools/catalogue.h"

#define PREFIX "io.modelcontextprotocol/"
#define MODERN "'_meta': {'" PREFIX "protocolVersion': '2026-07-28', '" PREFIX "clientCapabilities': {}}"
#define ALL_VERSIONS "[\"2026-07-28\",\"2025-11-25\",\"2025-06-18\",\"2025-03-26\",\"2024-11-05\"]"

static json_t *initialize(Client *client, const char *version) {
  json_t *reply =
      client_ask(client, FORMAT("'id': 0, 'method': 'initialize', 'params': {'protocolVersion': %s, "
                                "'capabilities': {}, 'clientInfo': {'name': 't', 'version': '1'}}",
                                version));
  client_send(client, "'method': 'notifications/initialized'");
  return reply;
}

static const char *keys_of(json_t *object) {
  Text keys = {test_arena};
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) text_item(&keys, " ", "%s", key);
  return text_string(&keys);
}

static const struct {
  const char *name, *resource_keys, *tool_keys, *progress_keys, *result_keys;
} legacy[] = {
    {"2024-11-05", "uri name description mimeType size", "name description inputSchema",
     "progressToken progress total", "content"},
    {"2025-03-26", "uri name description mimeType size", "name description inputSchema annotations",
     "progressToken progress total message", "content"},
    {"2025-06-18", "uri name title description mimeType size",
     "name description inputSchema title annotations", "progressToken progress total message",
     "content structuredContent"},
    {"2025-11-25", "uri name title description mimeType size",
     "name description inputSchema title annotations", "progressToken progress total message",
     "content structuredContent"},
};

TEST_TABLE(a_handshake_selects_the_shapes_of, legacy) {
  Client client = client_start("", "");
  json_t *reply = initialize(&client, FORMAT("'%s'", row->name));
  assert_string_equal(keys_of(reply), "jsonrpc id result");
  assert_at(reply, "result.protocolVersion", row->name);
  assert_at(reply, "result.capabilities", "{\"tools\":{},\"resources\":{}}");
  assert_at(reply, "result.serverInfo.name", "cuda-mcp");
  assert_between(strlen(text_at(reply, "result.instructions")), 100, 2048); // Claude Code cuts there.
  assert_at(client_ask(&client, "'id': 1, 'method': 'ping'"), "result", "{}");

  // Codex sends _meta in legacy requests too.
  reply = client_ask(&client, "'id': 2, 'method': 'tools/list', 'params': {'_meta': {'progressToken': 0}}");
  assert_string_equal(keys_of(at(reply, "result")), "tools");
  assert_string_equal(keys_of(at(reply, "result.tools.0")), row->tool_keys);

  reply = client_ask(&client, "'id': 3, 'method': 'tools/call', 'params': {'name': 'cuda_gpu_list', "
                              "'arguments': {'format': 'json'}, '_meta': {'progressToken': 0}}");
  assert_string_equal(keys_of(at(reply, "params")), row->progress_keys);
  while (!at(reply, "id")) reply = client_receive(&client);
  assert_string_equal(keys_of(at(reply, "result")), row->result_keys);
  json_t *mirrored = keep(json_loads(text_at(reply, "result.content.0.text"), 0, NULL));
  assert_at(mirrored, "verdict", "pass");
  if (at(reply, "result.structuredContent")) assert_at(reply, "result.structuredContent", dump(mirrored));
  client_finish(&client);
}

#define NOTE "cuda://references/synchronization"

TEST_TABLE(resources_have_the_shapes_of, legacy) {
  Client client = client_start("", "");
  initialize(&client, FORMAT("'%s'", row->name));
  json_t *reply = client_ask(&client, "'id': 1, 'method': 'resources/list'");
  assert_string_equal(keys_of(at(reply, "result")), "resources");
  assert_string_equal(keys_of(at(reply, "result.resources.0")), row->resource_keys);
  assert_at(client_ask(&client, "'id': 2, 'method': 'resources/templates/list'"), "result",
            "{\"resourceTemplates\":[]}");
  reply = client_ask(&client, "'id': 3, 'method': 'resources/read', 'params': {'uri': '" NOTE "'}");
  assert_string_equal(keys_of(at(reply, "result")), "contents");
  assert_at(reply, "result.contents.0.uri", NOTE);
  assert_at(reply, "result.contents.0.text", read_file("references/synchronization.md"));
  reply = client_ask(&client, "'id': 4, 'method': 'resources/read', 'params': {'uri': '" NOTE "s'}");
  assert_at(reply, "error.code", "-32002");
  assert_at(reply, "error.data.uri", NOTE "s");
  client_finish(&client);
}

static const struct {
  const char *name;
} unknown_versions[] = {{"'2024-10-07'"}, {"'2026-07-28'"}, {"'2099-01-01'"}, {"7"}, {"null"}};

TEST_TABLE(a_handshake_offers_the_newest_legacy_revision_for, unknown_versions) {
  Client client = client_start("", "");
  assert_at(initialize(&client, row->name), "result.protocolVersion", "2025-11-25");
  client_finish(&client);
}

static json_t *modern_result(Client *client, const char *method, const char *params) {
  json_t *result =
      at(client_ask(client, FORMAT("'id': 'm', 'method': '%s', 'params': {%s" MODERN "}", method, params)),
         "result");
  assert_at(result, "resultType", "complete");
  assert_at(json_object_get(at(result, "_meta"), PREFIX "serverInfo"), "name", "cuda-mcp");
  return result;
}

TEST(discovery_lists_every_revision) {
  Client client = client_start("", "");
  json_t *result = modern_result(&client, "server/discover", "");
  assert_at(result, "supportedVersions", ALL_VERSIONS);
  assert_at(result, "capabilities", "{\"tools\":{},\"resources\":{}}");
  assert_at(result, "cacheScope", "private");
  assert_true(json_is_integer(at(result, "ttlMs")));
  // A client may still fall back to the handshake.
  assert_at(initialize(&client, "'2025-06-18'"), "result.protocolVersion", "2025-06-18");
  client_finish(&client);
}

TEST(modern_requests_need_no_discovery) {
  Client client = client_start("", "");
  json_t *result = modern_result(&client, "tools/list", "");
  assert_string_equal(keys_of(result), "tools ttlMs cacheScope resultType _meta");
  assert_string_equal(keys_of(modern_result(&client, "resources/list", "")),
                      "resources ttlMs cacheScope resultType _meta");
  assert_string_equal(keys_of(modern_result(&client, "resources/templates/list", "")),
                      "resourceTemplates ttlMs cacheScope resultType _meta");
  assert_string_equal(keys_of(modern_result(&client, "resources/read", "'uri': '" NOTE "', ")),
                      "contents ttlMs cacheScope resultType _meta");
  result = modern_result(&client, "tools/call", "'name': 'cuda_gpu_list', 'arguments': {'format': 'json'}, ");
  assert_at(result, "structuredContent.verdict", "pass");
  assert_at(modern_result(&client, "tools/call", "'name': 'cuda_compile', "), "isError", "true");
  client_finish(&client);
}

TEST(one_process_serves_both_eras_at_once) {
  Client client = client_start("", "");
  initialize(&client, "'2024-11-05'");
  assert_non_null(at(modern_result(&client, "tools/list", ""), "tools.0.title"));
  json_t *reply = client_ask(&client, "'id': 1, 'method': 'tools/list'");
  assert_string_equal(keys_of(at(reply, "result.tools.0")), legacy[0].tool_keys);
  reply = client_ask(&client, "'id': 2, 'method': 'tools/list', 'params': {'_meta': {'" PREFIX
                              "protocolVersion': '2025-03-26'}}");
  assert_string_equal(keys_of(at(reply, "result.tools.0")), legacy[1].tool_keys);
  client_finish(&client);
}

static const struct {
  const char *name, *request, *code, *data;
} modern_refusals[] = {
    {"an unknown version", "'tools/list', 'params': {'_meta': {'" PREFIX "protocolVersion': '2099-01-01'}}",
     "-32022", "{\"supported\":" ALL_VERSIONS ",\"requested\":\"2099-01-01\"}"},
    {"a version that is no string", "'tools/list', 'params': {'_meta': {'" PREFIX "protocolVersion': 2026}}",
     "-32602", "(absent)"},
    {"no capabilities", "'tools/list', 'params': {'_meta': {'" PREFIX "protocolVersion': '2026-07-28'}}",
     "-32602", "(absent)"},
    {"an unknown resource", "'resources/read', 'params': {'uri': 'cuda://nope', " MODERN "}", "-32602",
     "{\"uri\":\"cuda://nope\"}"},
    {"a resource with no uri", "'resources/read', 'params': {" MODERN "}", "-32602", "(absent)"},
    {"a cursor", "'resources/list', 'params': {'cursor': '2', " MODERN "}", "-32602", "(absent)"},
    {"ping, which is gone", "'ping', 'params': {" MODERN "}", "-32601", "(absent)"},
};

TEST_TABLE(a_modern_request_is_refused_for, modern_refusals) {
  Client client = client_start("", "");
  json_t *reply = client_ask(&client, FORMAT("'id': 4, 'method': %s", row->request));
  assert_at(reply, "id", "4");
  assert_at(reply, "error.code", row->code);
  assert_at(reply, "error.data", row->data);
  client_finish(&client);
}

TEST(a_call_needs_no_handshake) {
  Client client = client_start("", "");
  assert_at(client_call(&client, "cuda_compile", fresh_source()), "kernels.0.name", "fresh");
  client_finish(&client);
}

// Past these sizes, clients strip descriptions or cut them short.
TEST(the_tool_list_suits_every_client) {
  Client client = client_start("", "");
  json_t *reply = client_ask(&client, "'id': 1, 'method': 'tools/list', 'params': {" MODERN "}"), *tool,
         *rule;
  assert_between(strlen(dump(reply)), 1, 19999);
  assert_int_equal(json_array_size(at(reply, "result.tools")), tool_count);
  size_t index;
  json_array_foreach(at(reply, "result.tools"), index, tool) {
    assert_at(tool, "name", tools[index].name);
    assert_at(tool, "inputSchema.type", "object");
    assert_at(tool, "inputSchema.properties.timeout_s.default", "50");
    assert_null(at(tool, "outputSchema"));
    assert_between(strlen(dump(at(tool, "inputSchema"))), 1, 4999);
    assert_between(strlen(text_at(tool, "description")), 50, 2000);
    assert_lacks(dump(tool), "$ref");
    const char *name;
    json_object_foreach(at(tool, "inputSchema.properties"), name, rule)
        require(json_is_string(at(rule, "type")) && json_is_string(at(rule, "description")),
                "%s of %s lacks a type or a description", name, tools[index].name);
  }
  client_finish(&client);
}
