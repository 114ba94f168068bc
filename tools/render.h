// A report as text for reading, or as JSON (schemas/report.json).
#pragma once

#include "agents/report.h"

#include <jansson.h>

// Enough for a counter to be exact, and few enough for 0.1 to print as 0.1.
enum { REPORT_DIGITS = 13 };

// Valid UTF-8, in the report's arena.
const char *render_text(const Report *report, bool full_detail);
// The caller owns it.
json_t *render_json(const Report *report, bool full_detail);
// One page that needs nothing else, for a report that has a profile.
const char *render_html(const Report *report);
