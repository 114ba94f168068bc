// The analyzer's figures as JSON.
#include "tools/json_fields.h"

enum { BRIEF_LINES = 10, BRIEF_LAUNCHES = 32 };

static json_t *whole(double value) { return json_integer(llround(value)); }

static json_t *ratio(double part, double all) { return all > 0 ? rounded(part / all) : NULL; }

static json_t *extents(const uint32_t sizes[3]) {
  return json_pack("[III]", (json_int_t)sizes[0], (json_int_t)sizes[1], (json_int_t)sizes[2]);
}

static json_t *occupancy_of_kernel(Occupancy occupancy) {
  if (occupancy.blocks < 0) return NULL;
  return json_pack("{so si ss}", "possible", rounded(occupancy.fraction), "blocks_per_sm", occupancy.blocks,
                   "limit", occupancy_limit_name(occupancy.limit));
}

static json_t *carveout_of_kernel(Arena *arena, const Carveout *carveout) {
  return json_pack("{so si si si}", "kernel", string(arena, carveout->kernel), "shared_kib",
                   carveout->shared_kib, "l1_kib", carveout->l1_kib, "percent", carveout->percent);
}

static void put_counters(json_t *root, const Counters *counters) {
  json_t *object = put(root, "counters", counters ? json_object() : NULL);
  for (Counter counter = 0; counters && counter < COUNTER_COUNT; counter++)
    put(object, counter_metric(counter), rounded(counters->values[counter]));
}

static void put_traffic(json_t *totals, const MemoryAnalysis *memory) {
  const Traffic *traffic = &memory->traffic;
  put(totals, "load_efficiency", ratio(traffic->used_bytes[VERB_LOAD], traffic->requested_bytes[VERB_LOAD]));
  put(totals, "store_efficiency",
      ratio(traffic->used_bytes[VERB_STORE], traffic->requested_bytes[VERB_STORE]));
  put(totals, "bytes_moved", whole(traffic_moved_bytes(traffic)));
  if (traffic->needed_bytes) {
    put(totals, "bytes_needed", whole(traffic->needed_bytes));
    put(totals, "bytes_read_again", whole(traffic->reread_bytes));
    put(totals, "bytes_read_again_by_thread", whole(traffic->repeated_bytes));
  }
  if (!memory->counters) return;
  const double *values = memory->counters->values;
  put(totals, "dram_gb_per_s",
      ratio(values[COUNTER_DRAM_READ_BYTES] + values[COUNTER_DRAM_WRITE_BYTES], values[COUNTER_DURATION_NS]));
  put(totals, "l1_hit_rate", ratio(values[COUNTER_L1_HIT_RATE], 100));
  put(totals, "l2_hit_rate", ratio(values[COUNTER_L2_HIT_RATE], 100));
}

static void put_memory(Arena *arena, json_t *root, const MemoryAnalysis *memory) {
  json_t *accesses = put(root, "accesses", json_array()), *totals = put(root, "memory", json_object());
  FOR_EACH (access, memory->accesses) {
    json_t *object = add_object(accesses);
    put(object, "kernel", string(arena, access->kernel));
    put_location(arena, object, access->location);
    put(object, "space", json_string(realm_name(access->realm))),
        put(object, "op", json_string(verb_name(access->verb)));
    put(object, "requests", whole(access->requests)),
        put(object, "transactions", whole(access->transactions)), put(object, "ideal", whole(access->ideal));
    put(object, "pattern", string(arena, access->pattern));
    json_t *variables = put(object, "variables", access->variables.count ? json_array() : NULL);
    FOR_EACH (name, access->variables) json_array_append_new(variables, string(arena, *name));
  }
  put(totals, "counts", json_string(count_source_name(memory->source)));
  put_traffic(totals, memory);
  json_t *wider = put(totals, "could_be_wider", json_array()),
         *read_only = put(totals, "could_be_read_only", json_array()),
         *carveouts = put(totals, "carveouts", json_array());
  FOR_EACH (location, memory->could_be_wider) put_location(arena, add_object(wider), *location);
  FOR_EACH (location, memory->could_be_read_only) put_location(arena, add_object(read_only), *location);
  FOR_EACH (carveout, memory->carveouts)
    json_array_append_new(carveouts, carveout_of_kernel(arena, carveout));
}

static void put_stalls(Arena *arena, json_t *root, const Profile *profile, bool full_detail) {
  json_t *lines = put(root, "lines", json_array());
  FOR_EACH (line, profile->lines) {
    if (!full_detail && json_array_size(lines) == BRIEF_LINES) break;
    json_t *object = add_object(lines);
    put_location(arena, object, line->location);
    put(object, "share", rounded(line->share));
    json_t *stalls = put(object, "stalls", json_object());
    FOR_EACH (stall, line->reasons)
      if (full_detail || stall->share >= 0.01) put(stalls, stall->reason, rounded(stall->share));
  }
}

static void put_shape(json_t *object, const LaunchShape *shape) {
  put(object, "grid", extents(shape->grid)), put(object, "block", extents(shape->block));
  put(object, "dynamic_shared_bytes", count(shape->shared_bytes));
}

static void put_times(Arena *arena, json_t *root, const Profile *profile) {
  put(root, "time_us", rounded(profile->time.median_us));
  put(root, "time_quartiles_us",
      json_pack("[oo]", rounded(profile->time.lower_quartile_us), rounded(profile->time.upper_quartile_us)));
  put(root, "runs", count(profile->runs));
  if (profile->flops_per_s) put(root, "tflops", rounded(profile->flops_per_s / 1e12));
  json_t *times = put(root, "kernel_times", json_array());
  FOR_EACH (kernel, profile->kernels)
    json_array_append_new(times, json_pack("{so so so}", "name", string(arena, kernel->kernel), "launches",
                                           count(kernel->launches), "time_us", rounded(kernel->time_us)));
}

static void put_roofline(json_t *root, const Roofline *roofline) {
  json_t *object = put(root, "roofline", json_object());
  put(object, "dram_bytes", whole(roofline->bytes));
  if (roofline->flops)
    put(object, "flops", whole(roofline->flops)),
        put(object, "flops_per_byte", ratio(roofline->flops, roofline->bytes));
  put(object, "pipe", json_string(roofline->pipe));
  put(object, "ceiling_gb_per_s", rounded(roofline->bytes_ceiling / 1e9)),
      put(object, "ceiling_tflops", rounded(roofline->flops_ceiling / 1e12));
  put(object, "ceilings", json_string(roofline->has_measured_ceilings ? "measured" : "nominal"));
  put(object, "share_of_roof", rounded(roofline->share));
}

static void put_profile(Arena *arena, json_t *root, const Profile *profile, bool full_detail) {
  const char *time = profile->runs ? "time_us" : "least_time_us";
  if (profile->runs)
    put_times(arena, root, profile);
  else
    put(root, "estimate",
        json_pack("{so so}", "gpu", string(arena, profile->model.name), time,
                  rounded(profile->time.median_us)));
  json_t *launches = put(root, "launches", json_array()), *focus = put(root, "launch", json_object());
  FOR_EACH (launch, profile->launches) {
    if (!full_detail && json_array_size(launches) == BRIEF_LAUNCHES) break;
    json_t *object = add_object(launches);
    put(object, "name", string(arena, launch->kernel)), put_shape(object, &launch->shape),
        put(object, time, rounded(launch->time_us));
  }
  put_kernel(arena, focus, profile->kernel), put_shape(focus, &profile->shape),
      put(focus, time, rounded(profile->launch_us));
  put(root, "occupancy", occupancy_of_kernel(profile->occupancy));
  put(root, "bottleneck", string(arena, bottleneck_name(profile->bottleneck)));
  put(root, "bottleneck_reason", string(arena, profile->bottleneck_reason));
  if (profile->roofline) put_roofline(root, profile->roofline);
  put_counters(root, profile->counters);
  json_t *metrics = put(root, "metrics", profile->metrics.count ? json_object() : NULL);
  for (size_t i = 0; i < profile->metrics.count; i++)
    put(metrics, str_to_utf8(arena, profile->metrics.items[i], SIZE_MAX),
        rounded(profile->readings.items[i]));
  if (profile->runs) put_stalls(arena, root, profile, full_detail);
}

static void put_kernel_review(Arena *arena, json_t *object, const KernelReview *review) {
  static const char *const features[] = {"tensor_cores", "cp_async", "tma", "vector_loads"};
  put(object, "kernel", string(arena, review->kernel->name));
  put(object, "block", json_integer(review->needs.threads)),
      put(object, "block_is_assumed", json_boolean(review->is_block_assumed));
  put(object, "dynamic_shared_bytes", count(review->needs.dynamic_shared_bytes));
  put(object, "occupancy", occupancy_of_kernel(review->occupancy));
  json_t *best = put(object, "best_blocks", json_array());
  FOR_EACH (threads, review->best_blocks) json_array_append_new(best, json_integer(*threads));
  put(object, "best_occupancy", rounded(review->best_fraction));
  put(object, "registers_for_one_more_block", reading(review->registers_for_more));
  put(object, "shared_bytes_for_one_more_block", reading(review->shared_bytes_for_more));
  put(object, "carveout", carveout_of_kernel(arena, &review->carveout));
  put(object, "wave_blocks", count(review->wave_blocks));
  if (review->grid_blocks)
    put(object, "waves", ratio((double)review->grid_blocks, (double)review->wave_blocks));
  if (!review->instructions) return;
  json_t *mix = put(object, "instructions", json_object()), *uses = put(object, "uses", json_object());
  for (SassKind kind = 0; kind < SASS_KIND_COUNT; kind++)
    if (review->mix[kind]) put(mix, sass_kind_name(kind), count(review->mix[kind]));
  for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
    put(uses, features[feature], json_boolean(review->features[feature]));
}

void put_analysis(const Report *report, json_t *root, bool full_detail) {
  Arena *arena = report->arena;
  if (report->profile) put_profile(arena, root, report->profile, full_detail);
  if (report->memory) put_memory(arena, root, report->memory);
  if (!report->review) return;
  if (report->review->kernels.count)
    put(root, "occupancy", occupancy_of_kernel(report->review->kernels.items->occupancy));
  put(root, "product", string(arena, report->review->model.name));
  json_t *reviews = put(root, "reviews", json_array());
  FOR_EACH (review, report->review->kernels) put_kernel_review(arena, add_object(reviews), review);
}
