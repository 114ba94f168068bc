// The optimizer's figures as text.
#include "agents/sweep.h"
#include "tools/text_parts.h"

const char *rates_text(Arena *arena, const Benchmark *benchmark) {
  Text text = {arena};
  if (benchmark->bytes_per_s) text_item(&text, ", ", "%.0f GB/s", benchmark->bytes_per_s / 1e9);
  if (benchmark->flops_per_s) text_item(&text, ", ", "%.3g TFLOP/s", benchmark->flops_per_s / 1e12);
  if (benchmark->roof_share) text_item(&text, ", ", "%.0f%% of the roof", 100 * benchmark->roof_share);
  return text_string(&text);
}

static void add_benchmark(Text *text, const Benchmark *benchmark) {
  Arena *arena = text->arena;
  const Result *result = &benchmark->result;
  if (benchmark->is_timed) {
    const Quantiles *own = &result->times[ENTRANT_OWN];
    text_printf(text, "\n%s (quartiles %s and %s), the median of %s from a %s L2",
                duration_text(arena, own->median), duration_text(arena, own->lower_quartile),
                duration_text(arena, own->upper_quartile), str_count(arena, result->kept, "checked run"),
                benchmark->is_warm ? "warm" : "cold");
    if (result->dropped) text_printf(text, "; %zu more at a low clock were left out", result->dropped);
    text_printf(text, "\n%s\n", rates_text(arena, benchmark));
    if (benchmark->has_rival)
      text_printf(text, "the baseline, in turn with it: %s\n",
                  duration_text(arena, result->times[ENTRANT_RIVAL].median));
  }
  if (benchmark->contrasts.count)
    text_add(text, "\nfrom the baseline to this (counts are the emulator's):\n");
  FOR_EACH (contrast, benchmark->contrasts)
    text_printf(text, "  %s: %s to %s\n", contrast->figure,
                amount_text(arena, contrast->values[ENTRANT_RIVAL]),
                amount_text(arena, contrast->values[ENTRANT_OWN]));
}

static void add_tuning(Text *text, const Tuning *tuning, const Budget *budget) {
  Arena *arena = text->arena;
  size_t counts[FATE_SKIPPED + 1] = {0};
  FOR_EACH (attempt, tuning->attempts) {
    static const char *const headings[] = {"ranked", "failed", "could not run"};
    size_t place = counts[attempt->fate]++;
    if (!place)
      text_printf(text, "\n%s%s:\n", headings[attempt->fate],
                  attempt->fate || tuning->is_timed ? "" : ", by estimate");
    if (place >= budget->lines) continue;
    const char *set = settings_text(arena, attempt->set);
    if (attempt->fate == FATE_RANKED)
      text_printf(text, "  %s: %s, %d registers\n", set, duration_text(arena, attempt->us),
                  attempt->registers);
    else
      text_printf(text, "  %s: %s\n", set, attempt->reason);
  }
  text_printf(text, "\n%zu ranked, %zu failed, %zu could not run", counts[FATE_RANKED], counts[FATE_FAILED],
              counts[FATE_SKIPPED]);
  if (tuning->remembered) text_printf(text, "; %zu were known from an earlier call", tuning->remembered);
  text_add(text, budget->is_full || tuning->attempts.count <= budget->lines ? "\n"
                                                                            : "; `detail: full` lists all\n");
}

static void add_optimization(Text *text, const Optimization *optimization, const char *output) {
  Arena *arena = text->arena;
  if (optimization->steps.count) text_add(text, "\n");
  FOR_EACH (step, optimization->steps) {
    text_printf(text, "%s: %s", step->reason ? "reverted" : "kept", step->change);
    if (step->gain) text_printf(text, optimization->is_timed ? " (%.2fx)" : " (about %.2gx)", step->gain);
    if (step->reason) text_printf(text, ": %s", step->reason);
    if (!step->reason && step->assumption) text_printf(text, "\n  assumes: %s", step->assumption);
    text_add(text, "\n");
  }
  if (optimization->sizes.count)
    text_printf(text, "checked and debugged with %s too\n", str_join(arena, optimization->sizes, "; "));
  if (optimization->flags.count)
    text_printf(text, "compile with %s\n", str_join(arena, optimization->flags, " "));
  if (*optimization->diff) text_printf(text, "\n%s", optimization->diff);
  if (optimization->launch) text_printf(text, "\nthe new launch script:\n%s\n", optimization->launch);
  if (output) text_printf(text, "\nwrote %s\n", output);
}

void add_optimizers(Text *text, const Report *report, const Budget *budget) {
  if (report->optimization) add_optimization(text, report->optimization, report->output);
  if (report->benchmark) add_benchmark(text, report->benchmark);
  if (report->tuning) add_tuning(text, report->tuning, budget);
}
