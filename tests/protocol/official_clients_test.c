// The MCP project's own clients, which check each reply against the protocol's types.
#include "tests/support/client.h"
#include "tools/catalogue.h"

static const struct {
  const char *name, *version;
} clients[] = {
    {"sdk", "(absent)"}, // It does not tell.
    {"legacy", "2025-11-25"},
    {"auto", "2026-07-28"},
    {"modern", "2026-07-28"},
};

TEST_TABLE(an_official_client_drives_the_server, clients) {
  int status;
  const char *output = shell(FORMAT("node tests/protocol/official_client.mjs %s \"$CUDA_MCP\" '%s' '%s'",
                                    row->name, dump(fresh_source()), dump(endless_source())),
                             &status);
  require(status == 0, "%s", output);
  json_t *seen = keep(json_loads(output, 0, NULL));
  require(seen, "%s", output);
  assert_at(seen, "errors", "[]");
  assert_at(seen, "server.name", "cuda-mcp");
  assert_at(seen, "version", row->version);
  assert_int_equal(json_array_size(at(seen, "tools")), tool_count);
  assert_contains(text_at(seen, "text.content.0.text"), "fresh(int *y) at source.cu:1");
  assert_at(seen, "json.structuredContent.kernels.0.name", "fresh");
  assert_at(seen, "note.contents.0.mimeType", "text/markdown");
  assert_at(seen, "templates", "[]");
  assert_at(seen, "refused.isError", "true");
  assert_at(seen, "unknown", "-32602");
  assert_at(seen, "progress", "[\"compiling source.cu\"]");
  assert_at(seen, "cancelled", "true");
  assert_at(seen, "afterwards.structuredContent.verdict", "pass");
}
