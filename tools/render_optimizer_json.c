// The optimizer's figures as JSON.
#include "tools/json_fields.h"

enum { BRIEF_ATTEMPTS = 10 };

static json_t *pair(double first, double second) {
  return json_pack("[oo]", rounded(first), rounded(second));
}

static json_t *if_known(double value) { return value ? rounded(value) : NULL; }

static void put_comparison(json_t *root, const Benchmark *benchmark) {
  const Result *result = &benchmark->result;
  put(root, "comparison", json_string(standing_name(result->standing)));
  put(root, "baseline_time_us", if_known(result->times[ENTRANT_RIVAL].median));
  if (benchmark->is_timed && benchmark->is_fair) {
    put(root, "speedup", rounded(result->speedup)),
        put(root, "speedup_interval", pair(result->low, result->high));
    put(root, "confidence", rounded(result->confidence));
  }
  put(root, "estimated_speedup", if_known(benchmark->estimated_speedup));
  json_t *differences = put(root, "differences", json_array());
  FOR_EACH (contrast, benchmark->contrasts)
    json_array_append_new(differences, json_pack("{ss sI sI}", "figure", contrast->figure, "own",
                                                 llround(contrast->values[ENTRANT_OWN]), "baseline",
                                                 llround(contrast->values[ENTRANT_RIVAL])));
}

static void put_benchmark(json_t *root, const Benchmark *benchmark) {
  const Quantiles *time = &benchmark->result.times[ENTRANT_OWN];
  if (benchmark->is_timed) {
    put(root, "time_us", rounded(time->median)),
        put(root, "time_quartiles_us", pair(time->lower_quartile, time->upper_quartile));
    put(root, "runs", count(benchmark->result.kept)),
        put(root, "runs_dropped", count(benchmark->result.dropped));
    put(root, "cache", json_string(benchmark->is_warm ? "warm" : "cold"));
    put(root, "gb_per_s", if_known(benchmark->bytes_per_s / 1e9)),
        put(root, "tflops", if_known(benchmark->flops_per_s / 1e12));
    put(root, "share_of_roof", if_known(benchmark->roof_share));
  }
  if (benchmark->has_rival) put_comparison(root, benchmark);
}

// As `set` takes it.
static json_t *settings_object(Arena *arena, Settings settings) {
  json_t *object = json_object();
  FOR_EACH (setting, settings) {
    json_t *number = json_loads(setting->value, JSON_DECODE_ANY, NULL);
    put(object, setting->name,
        json_is_number(number) || json_is_boolean(number) ? json_incref(number)
                                                          : string(arena, setting->value));
    json_decref(number);
  }
  return object;
}

static void put_tuning(Arena *arena, json_t *root, const Tuning *tuning, bool full_detail) {
  const Attempt *best = tuning->attempts.items;
  if (best && best->fate == FATE_RANKED) {
    put(root, "best", settings_object(arena, best->set));
    if (tuning->is_timed)
      put(root, "time_us", rounded(best->us)), put(root, "tflops", if_known(tuning->flops / best->us / 1e6));
  }
  put(root, "tried", count(tuning->attempts.count)), put(root, "configurations", count(tuning->size));
  put(root, "remembered", count(tuning->remembered));
  json_t *ranking = put(root, "ranking", json_array()), *rejected = put(root, "rejected", json_array());
  FOR_EACH (attempt, tuning->attempts) {
    json_t *list = attempt->fate == FATE_RANKED ? ranking : rejected;
    if (!full_detail && json_array_size(list) == BRIEF_ATTEMPTS) continue;
    json_t *object = add_object(list);
    put(object, "set", settings_object(arena, attempt->set));
    if (attempt->fate == FATE_RANKED)
      put(object, tuning->is_timed ? "time_us" : "estimated_time_us", rounded(attempt->us)),
          put(object, "registers", json_integer(attempt->registers));
    else
      put(object, "ran", json_boolean(attempt->fate == FATE_FAILED)),
          put(object, "reason", string(arena, attempt->reason));
  }
}

static void put_strings(Arena *arena, json_t *root, const char *key, Strings strings) {
  json_t *array = put(root, key, strings.count ? json_array() : NULL);
  FOR_EACH (each, strings) json_array_append_new(array, string(arena, *each));
}

static void put_optimization(Arena *arena, json_t *root, const Optimization *optimization) {
  put(root, "source", string(arena, optimization->source)),
      put(root, "diff", string(arena, optimization->diff));
  put(root, "script", string(arena, optimization->launch));
  put_strings(arena, root, "flags", optimization->flags),
      put_strings(arena, root, "checked_with", optimization->sizes);
  if (optimization->is_timed && !json_object_get(root, "speedup")) put(root, "speedup", json_real(1));
  json_t *steps = put(root, "steps", json_array());
  FOR_EACH (step, optimization->steps) {
    json_t *object = add_object(steps);
    put(object, "change", string(arena, step->change)), put(object, "kept", json_boolean(!step->reason));
    put(object, optimization->is_timed ? "gain" : "estimated_gain", if_known(step->gain));
    put(object, step->reason ? "reason" : "assumption",
        string(arena, step->reason ? step->reason : step->assumption));
  }
}

void put_optimizers(const Report *report, json_t *root, bool full_detail) {
  if (report->benchmark) put_benchmark(root, report->benchmark);
  if (report->tuning) put_tuning(report->arena, root, report->tuning, full_detail);
  if (report->optimization) put_optimization(report->arena, root, report->optimization);
}
