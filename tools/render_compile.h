// As text, the parts of a report that only cuda_compile fills.
#pragma once

#include "agents/report.h"

// For each kernel, a row for each target.
void render_target_tables(Text *text, const Report *report);
// Cut at a line, so that the whole text stays within `most_bytes`.
void render_listing(Text *text, const Listing *listing, size_t most_bytes);
