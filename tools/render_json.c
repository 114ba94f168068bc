#include "agents/notes.h"
#include "tools/json_fields.h"

enum { BRIEF_PRINTED_BYTES = 2000 };

static void put_findings(const Report *report, json_t *root) {
  json_t *findings = put(root, "findings", json_array());
  FOR_EACH (finding, report->findings) {
    json_t *object = add_object(findings);
    put(object, "rule", json_string(rule_name(finding->rule)));
    put(object, "severity", json_string(severity_name(finding->severity)));
    put_location(report->arena, object, finding->location);
    json_t *others = put(object, "other_lines", finding->other_lines.count ? json_array() : NULL);
    FOR_EACH (line, finding->other_lines) json_array_append_new(others, json_integer(*line));
    put(object, "message", string(report->arena, finding->message));
    json_t *consequences = put(object, "consequences", finding->consequences.count ? json_array() : NULL);
    FOR_EACH (each, finding->consequences) json_array_append_new(consequences, string(report->arena, *each));
    put(object, "fix", string(report->arena, finding->fix));
    put(object, "reference", json_string(note_uri(report->arena, rule_note(finding->rule))));
    if (finding->gain) put(object, "estimated_gain", json_real(round(finding->gain * 10) / 10));
    put(object, "measure_next", string(report->arena, finding->proof));
  }
}

static void put_compilation(const Report *report, json_t *root) {
  Arena *arena = report->arena;
  json_t *kernels = put(root, "kernels", report->kernels || report->targets.count ? json_array() : NULL);
  if (report->kernels)
    FOR_EACH (kernel, *report->kernels) put_kernel(arena, add_object(kernels), kernel);
  json_t *targets = put(root, "targets", report->targets.count ? json_array() : NULL);
  FOR_EACH (build, report->targets) {
    json_array_append_new(targets,
                          json_pack("{ss sb}", "target", build->target, "compiles", build->compiles));
    FOR_EACH (kernel, build->kernels) {
      json_t *object = add_object(kernels);
      put(object, "target", json_string(build->target));
      put_kernel(arena, object, kernel);
    }
  }
  const Listing *listing = report->listing;
  if (listing)
    put(root, "listing",
        json_pack("{ss so so so}", "language", listing->language, "kernel", string(arena, listing->kernel),
                  "instructions", count(listing->instructions), "text", string(arena, listing->text)));
  put(root, "output", string(arena, report->output));
}

static void put_run(const Report *report, json_t *root, bool full_detail) {
  Arena *arena = report->arena;
  json_t *checks = put(root, "checks", report->has_checks ? json_array() : NULL);
  FOR_EACH (check, report->checks) {
    json_t *object = add_object(checks);
    put(object, "buffer", string(arena, check->buffer));
    put(object, "passed", json_boolean(check->passed));
    put(object, "max_error", json_real(check->max_error));
    put(object, "checked", count(check->checked));
    put(object, "wrong", count(check->wrong));
  }
  json_t *buffers = put(root, "buffers", report->buffers.count ? json_array() : NULL);
  FOR_EACH (buffer, report->buffers) {
    json_t *object = add_object(buffers);
    put(object, "first", string(arena, buffer->first));
    json_t *values = put(object, "values", json_array());
    FOR_EACH (value, buffer->values) json_array_append_new(values, json_string(*value));
  }
  json_t *saved = put(root, "saved", report->saved.count ? json_array() : NULL);
  FOR_EACH (path, report->saved) json_array_append_new(saved, string(arena, *path));
  json_t *sweep = put(root, "sweep", report->sweep.count ? json_array() : NULL);
  FOR_EACH (point, report->sweep) {
    json_t *object = add_object(sweep);
    put(object, "set", string(arena, point->set));
    put(object, "verdict", json_string(verdict_name(report_verdict(point->report))));
    put(object, "ran_on", string(arena, point->report->ran_on));
    put(object, "summary", string(arena, point->report->summary));
    put_run(point->report, object, full_detail), put_optimizers(point->report, object, full_detail);
  }
  if (!report->printed_bytes) return;
  put(root, "printf",
      json_string(str_to_utf8(arena, report->printed, full_detail ? SIZE_MAX : BRIEF_PRINTED_BYTES)));
  put(root, "printf_bytes", count(report->printed_bytes));
}

static void put_gpu(Arena *arena, json_t *object, const Gpu *gpu, const GpuUse *use) {
  const struct {
    const char *key;
    int64_t value;
  } figures[] = {{"memory_bytes", (int64_t)gpu->memory_bytes},
                 {"memory_gb_per_s", llround(gpu_peak_bytes_per_s(gpu) / 1e9)},
                 {"l2_bytes", gpu->l2_bytes},
                 {"sms", gpu->sms},
                 {"max_clock_mhz", gpu->sm_clock_khz / 1000},
                 {"threads_per_sm", gpu->sm_threads},
                 {"blocks_per_sm", gpu->sm_blocks},
                 {"registers_per_sm", gpu->sm_registers},
                 {"shared_bytes_per_sm", gpu->sm_shared_bytes},
                 {"shared_bytes_per_block", gpu->block_shared_bytes},
                 {"memory_used_bytes", use->memory_used_bytes},
                 {"busy_percent", use->busy_percent},
                 {"clock_mhz", use->sm_clock_mhz},
                 {"temperature_c", use->temperature_c},
                 {"power_mw", use->power_mw},
                 {"power_limit_mw", use->power_limit_mw}};
  put(object, "index", json_integer(gpu->index));
  put(object, "name", string(arena, gpu->name));
  put(object, "uuid", string(arena, gpu->uuid));
  put(object, "target", json_sprintf("sm_%d", gpu->capability));
  for (size_t i = 0; i < COUNT_OF(figures); i++) put(object, figures[i].key, reading(figures[i].value));
}

static void put_environment(Arena *arena, json_t *root, const Environment *environment) {
  const GpuInventory *inventory = environment->inventory;
  json_t *gpus = put(root, "gpus", json_array());
  for (size_t i = 0; i < inventory->gpus.count; i++)
    put_gpu(arena, add_object(gpus), &inventory->gpus.items[i], &environment->usage.gpus.items[i]);
  json_t *toolkit = put(root, "toolkit", json_object());
  put(toolkit, "driver", string(arena, environment->usage.driver_version));
  if (inventory->cuda_version)
    put(toolkit, "driver_cuda",
        json_sprintf("%d.%d", inventory->cuda_version / 1000, inventory->cuda_version % 1000 / 10));
  if (environment->compiler.major)
    put(toolkit, "nvrtc", json_sprintf("%d.%d", environment->compiler.major, environment->compiler.minor));
  put(toolkit, "nvrtc_path", string(arena, environment->nvrtc_path));
  put(toolkit, "cupti_path", string(arena, environment->cupti_path));
  json_t *targets = put(toolkit, "targets", json_array());
  FOR_EACH (capability, environment->compiler.capabilities)
    json_array_append_new(targets, json_sprintf("sm_%d", *capability));
  if (environment->counters)
    put(root, "counters_readable", json_boolean(environment->counters == AVAILABLE_YES));
  put(root, "pytorch", string(arena, environment->pytorch));
}

json_t *render_json(const Report *report, bool full_detail) {
  Arena *arena = report->arena;
  json_t *root = json_object();
  put(root, "agent", json_string(agent_name(report->agent)));
  put(root, "verdict", json_string(verdict_name(report_verdict(report))));
  put(root, "ran_on", string(arena, report->ran_on));
  put(root, "device", string(arena, report->device));
  put(root, "target", string(arena, report->target));
  put(root, "summary", string(arena, report->summary));
  put_findings(report, root);
  put_compilation(report, root);
  if (report->emulation.blocks) {
    json_t *emulation = put(root, "emulation", json_object());
    put(emulation, "blocks", json_integer((json_int_t)report->emulation.blocks));
    put(emulation, "blocks_run", json_integer((json_int_t)report->emulation.blocks_run));
    if (full_detail) put(emulation, "seconds", json_real(report->emulation.seconds));
  }
  put_run(report, root, full_detail);
  put_analysis(report, root, full_detail);
  put_optimizers(report, root, full_detail);
  if (report->environment) put_environment(arena, root, report->environment);
  put(root, "next", string(arena, report->next));
  return root;
}
