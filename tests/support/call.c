#include "tests/support/call.h"

#include "engine/base/files.h"
#include "tools/catalogue.h"

static ToolResult call_tool(const char *tool, json_t *arguments) {
  ToolResult result = tool_call(new_task(), tool_named(tool), arguments,
                                &(ToolDefaults){path_real(test_arena, "."), "sm_100"});
  if (result.is_error && strstr(result.text, " needs CUDA ")) skip(); // The target is newer than the toolkit.
  return result;
}

json_t *call_on(const char *tool, const char *source, const char *launch, const char *arguments) {
  json_t *all = json(FORMAT("{%s}", arguments));
  json_object_update_new(all,
                         json_pack("{ss ss* ss*}", "format", "json", "source", source, "launch", launch));
  ToolResult result = call_tool(tool, all);
  return keep(result.is_error ? json_pack("{ss}", "error", result.text) : result.structured);
}

json_t *call(const char *tool, const char *arguments) { return call_on(tool, NULL, NULL, arguments); }

const char *call_for_text(const char *tool, json_t *arguments) {
  ToolResult result = call_tool(tool, arguments);
  json_decref(result.structured);
  return result.text;
}

static json_t *find(const json_t *report, const char *rule) {
  size_t index;
  json_t *finding;
  json_array_foreach(at(report, "findings"), index, finding) {
    if (str_equal(text_at(finding, "rule"), rule)) return finding;
  }
  return NULL;
}

bool has_finding(const json_t *report, const char *rule) { return find(report, rule); }

json_t *finding_of(const json_t *report, const char *rule) {
  require(find(report, rule), "expected a finding of rule %s in:\n%s", rule, dump(report));
  return find(report, rule);
}
