#include "tools/catalogue.h"

#include "agents/analyzer/analyzer.h"
#include "agents/debugger/debugger.h"
#include "agents/general/general.h"
#include "agents/optimizer/optimizer.h"
#include "agents/subject.h"
#include "engine/base/embedded.h"
#include "engine/base/workspace.h"
#include "tools/arguments.h"
#include "tools/render.h"

#include <stdlib.h>

enum { MOST_ERROR_BYTES = 8000 };

const Tool tools[] = {
    {"cuda_gpu_list", AGENT_GENERAL, general_list_gpus, true},
    {"cuda_compile", AGENT_GENERAL, general_compile, false},
    {"cuda_run", AGENT_GENERAL, general_run, false},
    {"cuda_debug", AGENT_DEBUGGER, debugger_debug, true},
    {"cuda_analyze", AGENT_ANALYZER, analyzer_review, true},
    {"cuda_analyze_memory", AGENT_ANALYZER, analyzer_examine_memory, true},
    {"cuda_profile", AGENT_ANALYZER, analyzer_profile, false},
    {"cuda_benchmark", AGENT_OPTIMIZER, optimizer_benchmark, true},
    {"cuda_tune", AGENT_OPTIMIZER, optimizer_tune, true},
    {"cuda_optimize", AGENT_OPTIMIZER, optimizer_optimize, false},
};

const size_t tool_count = COUNT_OF(tools);

const Tool *tool_named(const char *name) {
  for (const Tool *tool = tools; tool < tools + tool_count; tool++)
    if (str_equal(tool->name, name)) return tool;
  return NULL;
}

static void write_out(json_t *properties, const char *name, json_t *argument, bool is_brief) {
  json_t *brief = json_object_get(argument, "$comment");
  if (is_brief) json_object_set(argument, "description", brief);
  if (is_brief && !str_equal(name, "timeout_s")) json_object_del(argument, "default");
  if (is_brief) json_object_del(argument, "minimum"), json_object_del(argument, "maximum");
  json_object_del(argument, "$comment");
  json_object_set(properties, name, argument);
}

static json_t *load_schema(const Tool *tool, bool is_brief) {
  Arena arena = {0};
  json_t *schema = json_loads(embedded_text(str_printf(&arena, "schemas/%s.json", tool->name)), 0, NULL);
  json_t *shared = json_loads(embedded_text("schemas/shared.json"), 0, NULL);
  json_t *properties = json_object_get(schema, "properties"), *property;
  const char *name;
  json_object_foreach(properties, name, property) {
    const char *reference = json_string_value(json_object_get(property, "$ref"));
    if (reference)
      write_out(properties, name,
                json_object_get(json_object_get(shared, "properties"), strrchr(reference, '/') + 1),
                is_brief);
  }
  json_decref(shared);
  arena_free(&arena);
  return schema;
}

json_t *tool_schema(const Tool *tool) { return load_schema(tool, false); }
json_t *tool_listed_schema(const Tool *tool) { return load_schema(tool, tool->run != general_run); }

static ToolResult render(Report *report, const Options *options, bool full_detail) {
  ToolResult result = {.verdict = report_verdict(report)};
  if (!options->as_json) {
    result.text = render_text(report, full_detail);
    return result;
  }
  result.structured = render_json(report, full_detail);
  char *dumped = json_dumps(result.structured, JSON_COMPACT | JSON_REAL_PRECISION(REPORT_DIGITS));
  result.text = str_printf(report->arena, "%s", dumped);
  free(dumped);
  return result;
}

static Destination page_destination(const Request *request) {
  return (Destination){request->workspace, request->report, request->overwrite};
}

static bool check_page(Task *task, const Request *request) {
  if (!str_ends(request->report, ".html"))
    return FAIL(task, "`report` is the path of a page, and must end in .html");
  return workspace_check(task, page_destination(request));
}

static bool write_page(Task *task, const Request *request, Report *report) {
  const char *page = render_html(report);
  report->output = request->report;
  return workspace_write(task, page_destination(request), (Bytes){(const uint8_t *)page, strlen(page)});
}

static bool make_report(Task *task, const Tool *tool, const Request *request, Report *report) {
  if ((request->report && !check_page(task, request)) ||
      !(tool->run(task, request, report) || report_interruption(task, report)))
    return false;
  report_sort(report);
  return !request->report || !report->profile || write_page(task, request, report);
}

ToolResult tool_call(Task *task, const Tool *tool, json_t *arguments, const ToolDefaults *defaults) {
  Request request = {.workspace = defaults->workspace, .default_target = defaults->default_target};
  Options options;
  json_t *schema = tool_schema(tool);
  bool ok = arguments_read(task, schema, arguments, &request, &options);
  json_decref(schema);
  Report report = {.arena = task->arena, .agent = tool->agent};
  if (ok) task->deadline_s = task->started_s + options.timeout_s;
  if (ok && make_report(task, tool, &request, &report)) return render(&report, &options, request.full_detail);
  return (ToolResult){.is_error = true,
                      .verdict = VERDICT_INCOMPLETE,
                      .text = str_to_utf8(task->arena, task->failure.message, MOST_ERROR_BYTES)};
}
