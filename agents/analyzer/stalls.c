#include "agents/analyzer/stalls.h"

#include <stdlib.h>

// From the Nsight Compute manual's table of warp stall reasons.
static const struct {
  const char *reason, *meaning;
} meanings[] = {
    {"long_scoreboard", "global or local memory"},
    {"short_scoreboard", "shared memory or a special function"},
    {"mio_throttle", "a full shared-memory queue"},
    {"lg_throttle", "a full global-memory queue"},
    {"tex_throttle", "a full texture or FP64 queue"},
    {"math_pipe_throttle", "a busy math pipe"},
    {"barrier", "a barrier"},
    {"membar", "a memory fence"},
    {"wait", "the previous instruction"},
    {"not_selected", "its turn to issue"},
    {"selected", "nothing (issuing)"},
    {"no_instructions", "instruction fetch"},
    {"branch_resolving", "a branch"},
    {"dispatch_stall", "the dispatcher"},
    {"drain", "stores to finish"},
    {"imc_miss", "constant memory"},
    {"sleeping", "a sleep"},
    {"gmma", "wgmma"},
};

const char *stall_meaning(const char *reason) {
  for (size_t i = 0; i < COUNT_OF(meanings); i++)
    if (str_equal(meanings[i].reason, reason)) return meanings[i].meaning;
  return reason;
}

static LineStalls *line_at(Arena *arena, const Source *source, Profile *profile, Location location) {
  FOR_EACH (line, profile->lines)
    if (line->location.line == location.line && line->location.file == location.file) return line;
  LIST_PUSH(arena, &profile->lines, {location, source_line_text(arena, source, location)});
  return LIST_LAST(profile->lines);
}

static StallShare *reason_in(Arena *arena, LineStalls *line, const char *reason) {
  FOR_EACH (known, line->reasons)
    if (str_equal(known->reason, reason)) return known;
  LIST_PUSH(arena, &line->reasons, {reason, 0});
  return LIST_LAST(line->reasons);
}

static int descending(double a, double b) { return (a < b) - (a > b); }

static int by_line_share(const void *a, const void *b) {
  return descending(((const LineStalls *)a)->share, ((const LineStalls *)b)->share);
}

static int by_reason_share(const void *a, const void *b) {
  return descending(((const StallShare *)a)->share, ((const StallShare *)b)->share);
}

void stalls_by_line(Arena *arena, const Source *source, const CodeLines *code, StallSamples samples,
                    Profile *profile) {
  double total = 0;
  FOR_EACH (sample, samples) total += (double)sample->samples;
  FOR_EACH (sample, samples) {
    if (!sample->samples) continue;
    LineStalls *line =
        line_at(arena, source, profile, code_lines_locate(code, sample->function, sample->offset));
    line->share += (double)sample->samples / total;
    reason_in(arena, line, sample->reason)->share += (double)sample->samples / total;
  }
  FOR_EACH (line, profile->lines)
    qsort(line->reasons.items, line->reasons.count, sizeof(StallShare), by_reason_share);
  if (profile->lines.count)
    qsort(profile->lines.items, profile->lines.count, sizeof(LineStalls), by_line_share);
}

double stalls_share(const Profile *profile, const LineStalls *only, const char *reasons) {
  double share = 0;
  FOR_EACH (line, profile->lines)
    FOR_EACH (stall, line->reasons)
      if ((!only || line == only) && str_is_in(stall->reason, reasons)) share += stall->share;
  return share;
}
