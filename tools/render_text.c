#include "agents/notes.h"
#include "tools/render_compile.h"
#include "tools/text_parts.h"

#include <inttypes.h>
#include <sys/param.h>

static const Budget BRIEF = {10000, 8, 5, 2000, 100, 0.03, 0.2, 3, 16, 12};
static const Budget FULL = {200000, SIZE_MAX, SIZE_MAX, SIZE_MAX, 300, 0.001,
                            0.03,   SIZE_MAX, SIZE_MAX, SIZE_MAX, true};

static void add_findings(Text *text, const Report *report, const Budget *budget) {
  size_t shown = MIN(report->findings.count, budget->findings);
  Strings references = {0};
  for (size_t i = 0; i < shown; i++) {
    const Finding *finding = &report->findings.items[i];
    text_printf(text, "\n%s %s", severity_name(finding->severity), rule_name(finding->rule));
    if (finding->location.file) text_printf(text, " at %s", place_text(text->arena, finding->location));
    text_printf(text, ": %s\n", finding->message);
    for (size_t j = 0; j < MIN(finding->consequences.count, budget->consequences); j++)
      text_printf(text, "  then: %s\n", finding->consequences.items[j]);
    if (finding->fix) text_printf(text, "  fix: %s\n", finding->fix);
    if (finding->gain && finding->severity == SEVERITY_WARNING)
      text_printf(text, "  estimated gain: %.1fx; then measure %s\n", finding->gain, finding->proof);
    const char *reference = note_uri(text->arena, rule_note(finding->rule));
    if (finding->severity == SEVERITY_NOTE || strings_find(references, reference) >= 0) continue;
    LIST_PUSH(text->arena, &references, reference);
    text_printf(text, "  see: %s\n", reference);
  }
  if (shown < report->findings.count)
    text_printf(text, "\n%s; `detail: full` lists them\n",
                str_count(text->arena, report->findings.count - shown, "more finding"));
}

static void add_kernels(Text *text, const Kernels *kernels) {
  FOR_EACH (kernel, *kernels) {
    text_printf(text, "\n%s", kernel->signature);
    if (kernel->location.file) text_printf(text, " at %s", place_text(text->arena, kernel->location));
    text_printf(text, "\n  %d registers, %d B shared, %d B spilled, %d B stack\n", kernel->registers,
                kernel->shared_bytes, kernel->spill_store_bytes, kernel->stack_bytes);
  }
}

static void add_run(Text *text, const Report *report, const Budget *budget) {
  if (report->checks.count || report->buffers.count) text_add(text, "\n");
  FOR_EACH (check, report->checks)
    if (check->is_property)
      text_printf(text, "verify %s: true in %" PRIu64 " of %" PRIu64 " %s\n", check->buffer,
                  check->checked - check->wrong, check->checked, check->checked == 1 ? "pass" : "passes");
    else
      text_printf(text, "check %s: %" PRIu64 " of %s right, largest error %.3g\n", check->buffer,
                  check->checked - check->wrong, str_count(text->arena, check->checked, "value"),
                  check->max_error);
  FOR_EACH (buffer, report->buffers) {
    text_printf(text, "from %s: %s", buffer->first, str_join(text->arena, buffer->values, ", "));
    text_printf(text, buffer->remaining ? ", and %" PRIu64 " more\n" : "\n", buffer->remaining);
  }
  if (report->saved.count) text_printf(text, "saved %s\n", str_join(text->arena, report->saved, ", "));
  if (!report->printed_bytes) return;
  const char *printed = str_to_utf8(text->arena, report->printed, budget->printed_bytes);
  text_printf(text, "\nprintf:\n%s%s", printed, str_ends(printed, "\n") ? "" : "\n");
  if (strlen(printed) < report->printed_bytes)
    text_printf(text, "(%s in all%s)\n", str_bytes(text->arena, report->printed_bytes),
                budget == &BRIEF ? "; `detail: full` shows more" : "");
}

static void add_sweep(Text *text, const Report *report, const Budget *budget) {
  if (report->sweep.count) text_add(text, "\n");
  FOR_EACH (point, report->sweep) {
    const Benchmark *timed = point->report->benchmark;
    const char *rates = timed ? rates_text(text->arena, timed) : "";
    text_printf(text, "with %s: %s: %s%s%s\n", point->set, verdict_name(report_verdict(point->report)),
                point->report->summary, *rates ? "; " : "", rates);
    if (point->report->buffers.count || point->report->printed_bytes)
      add_run(text, point->report, budget), text_add(text, "\n");
  }
}

static void add_gpu(Text *text, const Gpu *gpu, const GpuUse *use) {
  Arena *arena = text->arena;
  text_printf(text, "\nGPU %d: %s, sm_%d (%s)\n", gpu->index, gpu->name, gpu->capability,
              arch_of(gpu->capability)->family);
  text_printf(text, "  %d SMs at up to %d MHz; %s at %.0f GB/s; L2 %s\n", gpu->sms, gpu->sm_clock_khz / 1000,
              str_bytes(arena, gpu->memory_bytes), gpu_peak_bytes_per_s(gpu) / 1e9,
              str_bytes(arena, (uint64_t)gpu->l2_bytes));
  text_printf(text, "  an SM holds %d threads, %d blocks, %d registers and %d KiB shared (%d KiB a block)\n",
              gpu->sm_threads, gpu->sm_blocks, gpu->sm_registers, gpu->sm_shared_bytes >> 10,
              gpu->block_shared_bytes >> 10);
  if (gpu->has_watchdog)
    text_add(text, "  it drives a display, so a kernel is stopped after a few seconds\n");
  Text now = {arena};
  if (use->busy_percent >= 0) text_item(&now, ", ", "%" PRId64 "%% busy", use->busy_percent);
  if (use->memory_used_bytes >= 0)
    text_item(&now, ", ", "%s used", str_bytes(arena, (uint64_t)use->memory_used_bytes));
  if (use->sm_clock_mhz >= 0) text_item(&now, ", ", "%" PRId64 " MHz", use->sm_clock_mhz);
  if (use->temperature_c >= 0) text_item(&now, ", ", "%" PRId64 " C", use->temperature_c);
  if (use->power_mw >= 0 && use->power_limit_mw >= 0)
    text_item(&now, ", ", "%" PRId64 " of %" PRId64 " W", use->power_mw / 1000, use->power_limit_mw / 1000);
  text_printf(text, "  now: %s\n", now.size ? now.data : "not known without NVML");
}

static void add_environment(Text *text, const Environment *environment) {
  const GpuInventory *inventory = environment->inventory;
  for (size_t i = 0; i < inventory->gpus.count; i++)
    add_gpu(text, &inventory->gpus.items[i], &environment->usage.gpus.items[i]);
  text_add(text, "\n");
  if (inventory->cuda_version)
    text_printf(text, "driver: %s, for CUDA up to %d.%d\n",
                environment->usage.driver_version ? environment->usage.driver_version : "version not known",
                inventory->cuda_version / 1000, inventory->cuda_version % 1000 / 10);
  Text targets = {text->arena};
  FOR_EACH (capability, environment->compiler.capabilities) text_item(&targets, " ", "sm_%d", *capability);
  if (targets.size)
    text_printf(text, "NVRTC: %d.%d (%s), for %s\n", environment->compiler.major, environment->compiler.minor,
                environment->nvrtc_path, targets.data);
  text_printf(text, "CUPTI: %s\n", environment->cupti_path ? environment->cupti_path : "not found");
  if (environment->counters)
    text_printf(text, "counters: %s\n",
                environment->counters == AVAILABLE_YES ? "can be read" : "cannot be read");
  if (environment->pytorch) text_printf(text, "PyTorch: %s\n", environment->pytorch);
}

const char *render_text(const Report *report, bool full_detail) {
  enum { NOTICE_BYTES = 100 };
  const Budget *budget = full_detail ? &FULL : &BRIEF;
  Text text = {report->arena};
  text_printf(&text, "%s: %s\n", verdict_name(report_verdict(report)), report->summary);
  if (report->device) text_printf(&text, "ran on %s, as %s\n", report->device, report->target);
  add_findings(&text, report, budget);
  if (report->kernels && !report->review) add_kernels(&text, report->kernels);
  render_target_tables(&text, report);
  if (report->listing) render_listing(&text, report->listing, budget->bytes);
  add_sweep(&text, report, budget);
  add_run(&text, report, budget);
  add_analysis(&text, report, budget);
  add_optimizers(&text, report, budget);
  if (report->environment) add_environment(&text, report->environment);
  if (report->next) text_printf(&text, "\nnext: %s\n", report->next);
  const char *whole = str_to_utf8(report->arena, text.data, SIZE_MAX);
  if (strlen(whole) <= budget->bytes) return whole;
  return str_printf(report->arena, "%s\n(cut here; `%s` gives the rest)\n",
                    str_to_utf8(report->arena, whole, budget->bytes - NOTICE_BYTES),
                    full_detail ? "format: json" : "detail: full");
}
