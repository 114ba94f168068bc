// The analyzer's figures as text.
#include "agents/analyzer/loads.h"
#include "agents/analyzer/stalls.h"
#include "tools/text_parts.h"

#include <inttypes.h>
#include <sys/param.h>

// Adds the figure, unless it is not known.
static void add_figure(Text *line, const char *before, double value, const char *after) {
  if (isfinite(value)) text_item(line, ", ", "%s%.0f%s", before, value, after);
}

static void add_cache_figures(Text *line, const Counters *counters, double us) {
  const double *values = counters->values;
  add_figure(line, "DRAM ", (values[COUNTER_DRAM_READ_BYTES] + values[COUNTER_DRAM_WRITE_BYTES]) / us / 1e3,
             " GB/s");
  add_figure(line, "", values[COUNTER_DRAM_BUSY], "% of its peak");
  add_figure(line, "L2 hits ", values[COUNTER_L2_HIT_RATE], "%");
  add_figure(line, "L1 hits ", values[COUNTER_L1_HIT_RATE], "%");
}

// ---- Memory

// It is shown if fewer than `most` others cost more.
static bool is_among_dearest(LineAccesses accesses, const LineAccess *access, size_t most) {
  size_t dearer = 0;
  FOR_EACH (other, accesses)
    dearer += other->transactions > access->transactions ||
              (other->transactions == access->transactions && other < access);
  return dearer < most;
}

static void add_accesses(Text *text, const MemoryAnalysis *memory, size_t most) {
  static const char *const sources[] = {"measured on the GPU", "emulated",
                                        "emulated, and scaled up from a sample of the blocks"};
  Arena *arena = text->arena;
  const char *kernel = NULL, *file = NULL;
  text_printf(text, "\nrequests by line (%s):\n", sources[memory->source]);
  FOR_EACH (access, memory->accesses) {
    if (!is_among_dearest(memory->accesses, access, most)) continue;
    if (access->kernel != kernel || access->location.file != file)
      text_printf(text, "%s, in %s\n", kernel = access->kernel,
                  (file = access->location.file) ? file : "its source");
    text_printf(text, "%5d %s %s%s%s: %s requests, %s %ss", access->location.line, realm_name(access->realm),
                verb_name(access->verb), access->variables.count ? " of " : "",
                str_join(arena, access->variables, ", "), amount_text(arena, access->requests),
                amount_text(arena, access->transactions), transaction_name(access->realm));
    if (access->transactions > access->ideal)
      text_printf(text, ", %.2fx the ideal", access->transactions / access->ideal);
    text_printf(text, "%s%s\n", access->pattern ? "; " : "", access->pattern ? access->pattern : "");
  }
  if (memory->accesses.count > most)
    text_printf(text, "%s; `detail: full` lists them\n",
                str_count(arena, memory->accesses.count - most, "cheaper row"));
}

static void add_lines(Text *text, const char *what, Locations all) {
  const Location *locations = all.items;
  size_t count = all.count;
  Text lines = {text->arena};
  for (size_t i = 0; i < count; i++)
    text_item(&lines, ", ", "%s",
              i && locations[i].file == locations[i - 1].file
                  ? str_printf(text->arena, "%d", locations[i].line)
                  : place_text(text->arena, locations[i]));
  if (count) text_printf(text, "%s: %s\n", what, lines.data);
}

static const char *carveout_text(Arena *arena, const Carveout *carveout) {
  return carveout->l1_kib ? str_printf(arena, "%d KB of shared memory and %d KB of L1 (a carveout of %d%%)",
                                       carveout->shared_kib, carveout->l1_kib, carveout->percent)
                          : "fixed on this GPU";
}

static void add_totals(Text *text, const MemoryAnalysis *memory) {
  Arena *arena = text->arena;
  const Traffic *traffic = &memory->traffic;
  Text global = {arena}, caches = {arena};
  add_figure(&global, "loads use ",
             100 * traffic->used_bytes[VERB_LOAD] / traffic->requested_bytes[VERB_LOAD],
             "% of their sectors");
  add_figure(&global, "stores use ",
             100 * traffic->used_bytes[VERB_STORE] / traffic->requested_bytes[VERB_STORE], "%");
  if (traffic->needed_bytes)
    text_item(&global, "; ", "%s needed and %s moved", str_bytes(arena, (uint64_t)traffic->needed_bytes),
              str_bytes(arena, (uint64_t)traffic_moved_bytes(traffic)));
  if (global.size) text_printf(text, "\nglobal memory: %s\n", global.data);
  if (traffic->reread_bytes)
    text_printf(text,
                "read again: %s by the same block, which shared memory could hold; of that %s by the same "
                "thread, which registers could\n",
                str_bytes(arena, (uint64_t)traffic->reread_bytes),
                str_bytes(arena, (uint64_t)traffic->repeated_bytes));
  add_lines(text, "loads that could be wider (float4)", memory->could_be_wider);
  add_lines(text, "loads that could be read-only (const __restrict__)", memory->could_be_read_only);
  FOR_EACH (carveout, memory->carveouts)
    text_printf(text, "best split for %s: %s\n", carveout->kernel, carveout_text(arena, carveout));
  if (memory->counters)
    add_cache_figures(&caches, memory->counters, memory->counters->values[COUNTER_DURATION_NS] / 1e3);
  if (caches.size) text_printf(text, "measured for %s: %s\n", memory->counted_kernel, caches.data);
}

// ---- Profile

const char *roofline_text(Arena *arena, const Profile *profile) {
  const Roofline *roofline = profile->roofline;
  double seconds = profile->loads->us / 1e6;
  Text text = {arena};
  text_printf(&text, "%s%.0f%% of the roof, with %.0f of %.0f GB/s", profile->runs ? "" : "about ",
              100 * roofline->share, roofline->bytes / seconds / 1e9, roofline->bytes_ceiling / 1e9);
  if (roofline->flops)
    text_printf(&text, " and %.3g of %.3g %s TFLOP/s, at %.3g operations a byte",
                roofline->flops / seconds / 1e12, roofline->flops_ceiling / 1e12, roofline->pipe,
                roofline->flops / fmax(1, roofline->bytes));
  text_add(&text,
           roofline->has_measured_ceilings ? " (ceilings measured on this GPU)" : " (nominal ceilings)");
  return text.data;
}

static void add_loads(Text *text, const Profile *profile) {
  UnitLoad memory_unit = busiest_memory_unit(profile->loads),
           compute_unit = busiest_compute_unit(profile->loads);
  Text memory = {text->arena}, compute = {text->arena};
  if (profile->counters) {
    add_cache_figures(&memory, profile->counters, profile->launch_us);
    add_figure(&compute, "issue slots ", profile->counters->values[COUNTER_ISSUE_BUSY], "% used");
    add_figure(&compute, "", profile->counters->values[COUNTER_ACTIVE_LANES], " of 32 lanes active");
  }
  text_item(&memory, "; ", "busiest is %s at %.0f%%", memory_unit.name, memory_unit.percent);
  text_item(&compute, "; ", "busiest is %s at %.0f%%", compute_unit.name, compute_unit.percent);
  text_printf(text, "bottleneck%s: %s (%s)\n", profile->counters ? "" : ", by estimate",
              bottleneck_name(profile->bottleneck), profile->bottleneck_reason);
  text_printf(text, "roofline: %s\nmemory: %s\ncompute: %s\noccupancy: ", roofline_text(text->arena, profile),
              memory.data, compute.data);
  if (profile->counters) text_printf(text, "%.0f%% of ", profile->counters->values[COUNTER_OCCUPANCY]);
  text_printf(text, "a possible %.0f%%", 100 * profile->occupancy.fraction);
  if (profile->occupancy.blocks > 0 && profile->occupancy.fraction < 1)
    text_printf(text, ", limited by %s", occupancy_limit_name(profile->occupancy.limit));
  text_add(text, "\n");
}

static void add_reading(Text *text, const char *metric, double value) {
  if (!isnan(value)) text_printf(text, "  %s = %.10g\n", metric, round(value * 100) / 100);
}

static void add_stalls(Text *text, const Profile *profile, const Budget *budget) {
  if (profile->lines.count) text_add(text, "where warps spend their time:\n");
  for (size_t i = 0;
       i < MIN(profile->lines.count, budget->lines) && profile->lines.items[i].share >= budget->line_share;
       i++) {
    const LineStalls *line = &profile->lines.items[i];
    Text reasons = {text->arena};
    FOR_EACH (stall, line->reasons)
      if (!reasons.size || stall->share >= budget->reason_share * line->share)
        text_item(&reasons, ", ", "%s %.0f%%", stall_meaning(stall->reason), 100 * stall->share);
    text_printf(text, "%4.0f%% %s  %s\n        waiting for %s\n", 100 * line->share,
                place_text(text->arena, line->location),
                str_to_utf8(text->arena, line->text, budget->line_bytes), text_string(&reasons));
  }
}

static void add_times(Text *text, const Profile *profile, const Budget *budget) {
  Arena *arena = text->arena;
  const char *time = duration_text(arena, profile->time.median_us);
  if (profile->runs)
    text_printf(text, "\ntime: %s (median of %s with cold L2; the middle half is %s to %s)", time,
                str_count(arena, profile->runs, "run"), duration_text(arena, profile->time.lower_quartile_us),
                duration_text(arena, profile->time.upper_quartile_us));
  else
    text_printf(text, "\nestimate: at least %s on one %s, which its busiest unit needs from a cold L2", time,
                profile->model.name);
  text_printf(text, profile->flops_per_s ? ", %.4g TFLOP/s\n" : "\n", profile->flops_per_s / 1e12);
  for (size_t i = 0; profile->launches.count > 1 && i < MIN(profile->launches.count, budget->launches); i++) {
    const LaunchTime *launch = &profile->launches.items[i];
    text_printf(text, "  %zu. %s<<<%s, %s>>>: %s\n", i + 1, launch->kernel,
                extents_text(arena, launch->shape.grid), extents_text(arena, launch->shape.block),
                duration_text(arena, launch->time_us));
  }
  FOR_EACH (kernel, profile->kernels)
    if (kernel->launches > 1 || profile->launches.count > budget->launches)
      text_printf(text, "  %s: %s in %s\n", kernel->kernel, duration_text(arena, kernel->time_us),
                  str_count(arena, kernel->launches, "launch"));
}

static void add_profile(Text *text, const Profile *profile, const Budget *budget) {
  Arena *arena = text->arena;
  add_times(text, profile, budget);
  text_printf(text, "%s: grid %s, block %s, %d registers, %" PRIu64 " B shared", profile->kernel->name,
              extents_text(arena, profile->shape.grid), extents_text(arena, profile->shape.block),
              profile->kernel->registers,
              (uint64_t)profile->kernel->shared_bytes + profile->shape.shared_bytes);
  text_printf(text, profile->kernel->spill_store_bytes ? ", %d B spilled\n" : "\n",
              profile->kernel->spill_store_bytes);
  if (profile->loads) add_loads(text, profile);
  for (Counter counter = 0; profile->counters && budget->is_full && counter < COUNTER_COUNT; counter++)
    add_reading(text, counter_metric(counter), profile->counters->values[counter]);
  for (size_t i = 0; i < profile->metrics.count; i++)
    add_reading(text, profile->metrics.items[i], profile->readings.items[i]);
  add_stalls(text, profile, budget);
}

// ---- Review

static void add_occupancy(Text *text, const KernelReview *review, const GpuModel *model) {
  Arena *arena = text->arena;
  Occupancy occupancy = review->occupancy;
  Text best = {arena}, more = {arena};
  text_printf(text, "  occupancy: %.0f%% with %d threads%s: %s an SM", 100 * occupancy.fraction,
              review->needs.threads, review->is_block_assumed ? " (assumed; send `block`)" : "",
              str_count(arena, (uint64_t)MAX(occupancy.blocks, 0), "block"));
  text_printf(text, occupancy.fraction < 1 ? ", limited by %s\n" : "\n",
              occupancy_limit_name(occupancy.limit));
  FOR_EACH (threads, review->best_blocks) text_item(&best, ", ", "%d", *threads);
  if (best.size)
    text_printf(text, "  best blocks: %s threads, for %.0f%%\n", best.data, 100 * review->best_fraction);
  if (review->registers_for_more >= 0)
    text_item(&more, ", or ", "%d registers (%d fewer)", review->registers_for_more,
              review->needs.registers - review->registers_for_more);
  if (review->shared_bytes_for_more >= 0)
    text_item(&more, ", or ", "%d B shared (%zu fewer)", review->shared_bytes_for_more,
              review->needs.static_shared_bytes + review->needs.dynamic_shared_bytes -
                  (size_t)review->shared_bytes_for_more);
  if (more.size) text_printf(text, "  one more block needs: %s\n", more.data);
  if (!review->wave_blocks) return;
  text_printf(text, "  best split: %s\n  a wave on one %s: %" PRIu64 " blocks",
              carveout_text(arena, &review->carveout), model->name, review->wave_blocks);
  text_printf(text, review->grid_blocks ? "; the grid is %.3g waves\n" : "\n",
              (double)review->grid_blocks / (double)review->wave_blocks);
}

static void add_review(Text *text, const KernelReview *review, const GpuModel *model) {
  static const char *const features[] = {"tensor cores", "cp.async", "TMA", "vector loads"};
  Arena *arena = text->arena;
  const Kernel *kernel = review->kernel;
  text_printf(text, "\n%s at %s\n  %d registers, %zu B shared, %d B spilled, %d B stack\n", kernel->name,
              place_text(arena, kernel->location), kernel->registers,
              review->needs.static_shared_bytes + review->needs.dynamic_shared_bytes,
              kernel->spill_store_bytes, kernel->stack_bytes);
  add_occupancy(text, review, model);
  if (!review->instructions) return;
  Text mix = {arena}, used = {arena}, unused = {arena};
  for (size_t i = 1; i <= SASS_KIND_COUNT; i++) // "other" comes last.
    if (review->mix[i % SASS_KIND_COUNT])
      text_item(&mix, ", ", "%zu %s", review->mix[i % SASS_KIND_COUNT],
                sass_kind_name((SassKind)(i % SASS_KIND_COUNT)));
  for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
    text_item(review->features[feature] ? &used : &unused, ", ", "%s", features[feature]);
  text_printf(text, "  %zu instructions: %s\n  %s%s%s%s%s\n", review->instructions, mix.data,
              used.size ? "uses " : "", text_string(&used), used.size && unused.size ? "; " : "",
              unused.size ? "no " : "", text_string(&unused));
}

void add_analysis(Text *text, const Report *report, const Budget *budget) {
  const MemoryAnalysis *memory = report->memory;
  if (report->profile) add_profile(text, report->profile, budget);
  // A profile's stalls say more than its counts.
  if (memory && (!report->profile || !report->profile->lines.count || budget->is_full))
    add_accesses(text, memory, report->profile ? budget->lines : budget->accesses);
  if (memory && (!report->profile || budget->is_full)) add_totals(text, memory);
  if (report->review)
    FOR_EACH (review, report->review->kernels) add_review(text, review, &report->review->model);
  if (report->profile && report->output) text_printf(text, "\nwrote %s\n", report->output);
}
