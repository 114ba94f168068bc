// What the parts of a text report share.
#pragma once

#include "tools/render.h"

typedef struct {
  size_t bytes, findings, lines, printed_bytes, line_bytes;
  double line_share, reason_share;
  size_t consequences, accesses, launches;
  bool is_full;
} Budget;

static inline const char *place_text(Arena *arena, Location location) {
  return location.file ? str_printf(arena, "%s:%d", location.file, location.line) : "(no line)";
}

// The analyzer's parts.
void add_analysis(Text *text, const Report *report, const Budget *budget);
// "3021 GB/s and 66 TFLOP/s ..."
const char *roofline_text(Arena *arena, const Profile *profile);
// The optimizer's parts.
void add_optimizers(Text *text, const Report *report, const Budget *budget);
// "2710 GB/s, 89% of the roof"
const char *rates_text(Arena *arena, const Benchmark *benchmark);
