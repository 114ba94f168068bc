// Calls tools in this process, as the server would.
#pragma once

#include "tests/support/test.h"

// The JSON report, or {"error": text}. `arguments` is as for json(), without the outer braces.
json_t *call(const char *tool, const char *arguments);
// The same with a source and, unless it is NULL, a launch script.
json_t *call_on(const char *tool, const char *source, const char *launch, const char *arguments);
const char *call_for_text(const char *tool, json_t *arguments);

// The first finding of that rule, which must be there.
json_t *finding_of(const json_t *report, const char *rule);
bool has_finding(const json_t *report, const char *rule);
