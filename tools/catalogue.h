// The tools, and the one way in which they are called, from MCP and from the command line.
#pragma once

#include "agents/report.h"
#include "agents/request.h"

#include <jansson.h>

typedef struct {
  const char *name; // Its schema is schemas/NAME.json.
  Agent agent;
  bool (*run)(Task *task, const Request *request, Report *report);
  bool read_only;
} Tool;

extern const Tool tools[];
extern const size_t tool_count;

const Tool *tool_named(const char *name);
// With shared arguments written out. The caller owns it.
json_t *tool_schema(const Tool *tool);
// The same for tools/list, where only cuda_run describes those in full.
json_t *tool_listed_schema(const Tool *tool);

// What the process was started with.
typedef struct {
  const char *workspace, *default_target;
} ToolDefaults;

typedef struct {
  bool is_error; // The request could not be carried out, and `text` says why.
  Verdict verdict;
  const char *text;   // Valid UTF-8, in the task's arena.
  json_t *structured; // If JSON was asked for; the caller owns it.
} ToolResult;

// `arguments` may be NULL. Sets the task's deadline from them.
ToolResult tool_call(Task *task, const Tool *tool, json_t *arguments, const ToolDefaults *defaults);
