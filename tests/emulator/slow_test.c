// The profile's findings on the slow kernels at full size: from the emulator alone, and with an H100's
// figures, which tests/gpu/record_profiles.py recorded.
#include "agents/analyzer/loads.h"
#include "agents/analyzer/profile.h"
#include "tests/support/cases.h"

typedef enum {
  KNOWN_COUNTS,
  KNOWN_TIME,
  KNOWN_COUNTERS
} Known; // The second is for a GPU that refuses its counters.

static void read_record(const json_t *record, Profile *profile) {
  Counters *counters = NEW(test_arena, Counters);
  for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
    json_t *value = json_object_get(at(record, "counters"), counter_metric(counter));
    counters->values[counter] = json_is_number(value) ? json_number_value(value) : NAN;
  }
  profile->counters = counters;
  size_t index;
  json_t *line, *share;
  json_array_foreach(at(record, "lines"), index, line) {
    LineStalls stalls = {{profile->kernel->location.file, (int)number_at(line, "line")},
                         .share = number_at(line, "share")};
    const char *reason;
    json_object_foreach(at(line, "stalls"), reason, share)
        LIST_PUSH(test_arena, &stalls.reasons, {reason, json_number_value(share)});
    LIST_PUSH(test_arena, &profile->lines, stalls);
  }
}

typedef struct {
  Report reports[KNOWN_COUNTERS + 1];
  Bottleneck bottleneck; // By the counters.
} Verdicts;

static Verdicts conclude(const char *key, const char *source) {
  json_t *record = json_object_get(json(read_file("tests/cases/slow/profiles.json")), key);
  Report report = {test_arena};
  Request request = {"/", "H100", .source = source, .device = "emulator"};
  Census census;
  assert_true(census_begin(&census, new_task(), &request, &report));
  assert_int_equal(report_verdict(&report), VERDICT_PASS);
  const Study *study = census.survey->studies.items;
  Verdicts verdicts;
  for (Known known = 0; known <= KNOWN_COUNTERS; known++) {
    Profile profile = {.runs = known,
                       .model = subject_model(&census.trial.subject),
                       .kernel = study->kernel,
                       .launch_us = number_at(record, "time_us")};
    assert_between(least_time_us(study, &profile.model), 1, profile.launch_us);
    if (known == KNOWN_COUNTERS) read_record(record, &profile);
    Ceilings ceilings = nominal_ceilings(&profile.model);
    *(census.trial.subject.report = &verdicts.reports[known]) =
        (Report){test_arena, .target = report.target, .summary = ""};
    profile_conclude(&census, study, &ceilings, &profile);
    report_sort(&verdicts.reports[known]);
    verdicts.bottleneck = profile.bottleneck;
  }
  census_end(&census);
  return verdicts;
}

static const struct {
  const char *name, *bottleneck;
  int line;
} cases[] = {{"aliased_sum.cu", "occupancy", 11},   {"bank_conflicts.cu", "memory", 15},
             {"double_literals.cu", "compute", 13}, {"one_counter.cu", "memory", 11},
             {"small_grid.cu", "occupancy", 6},     {"swapped_axes.cu", "memory", 13},
             {"tiny_blocks.cu", "occupancy", 6}};

TEST_TABLE(the_top_finding_is_the_cause_and_goes_with_the_repair, cases) {
  const char *file = FORMAT("tests/cases/slow/%s", row->name), *cause = text_at(expected_of(file), "cause");
  Verdicts slow = conclude(row->name, read_file(file)),
           repaired = conclude(FORMAT("%s repaired", row->name), repaired_source(file));
  assert_string_equal(bottleneck_name(slow.bottleneck), row->bottleneck);
  for (Known known = 0; known <= KNOWN_COUNTERS; known++) {
    assert_true(slow.reports[known].findings.count > 0);
    const Finding *top = slow.reports[known].findings.items;
    assert_string_equal(rule_name(top->rule), cause);
    assert_int_equal(top->severity, SEVERITY_WARNING);
    assert_int_equal(top->location.line, row->line);
    assert_between(top->gain / number_at(expected_of(file), "gain"), 0.4, 2.5);
    FOR_EACH (finding, repaired.reports[known].findings)
      assert_string_not_equal(rule_name(finding->rule), cause);
  }
}
