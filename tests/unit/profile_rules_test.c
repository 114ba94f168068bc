// The profile's rules, on evidence recorded from a GPU by tests/gpu/record_profiles.py.
#include "agents/analyzer/bottleneck.h"
#include "agents/analyzer/profile_rules.h"
#include "agents/subject.h"
#include "tests/support/test.h"

enum { RECORDED_SMS = 132, RECORDED_CAPABILITY = 90 };

static void read_evidence(const json_t *record, const char *file, Profile *profile) {
  Counters *counters = NEW(test_arena, Counters);
  for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
    json_t *value = json_object_get(at(record, "counters"), counter_metric(counter));
    counters->values[counter] = json_is_number(value) ? json_number_value(value) : NAN;
  }
  profile->counters = counters, profile->launch_us = number_at(record, "time_us");
  size_t index;
  json_t *line, *share;
  json_array_foreach(at(record, "lines"), index, line) {
    LineStalls stalls = {{file, (int)number_at(line, "line")}, .share = number_at(line, "share")};
    const char *reason;
    json_object_foreach(at(line, "stalls"), reason, share)
        LIST_PUSH(test_arena, &stalls.reasons, {reason, json_number_value(share)});
    LIST_PUSH(test_arena, &profile->lines, stalls);
  }
}

static Report judge_record(const char *key, const char *source, Profile *profile) {
  Report report = {.arena = test_arena};
  Subject subject = {new_task(), &(Request){"/", "sm_90", .source = source, .device = "emulator"}, &report};
  require(subject_plan(&subject), "%s", subject.task->failure.message);
  const Program *program = &subject.program;
  const PlanLaunch *launch = program->plan.execution.launches.items;
  const Kernel *kernel = profile->kernel = kernels_find(program->kernels, launch->symbol);
  profile->shape = launch->shape;
  profile->occupancy =
      occupancy_of(RECORDED_CAPABILITY, (BlockNeeds){(int)volume_of(launch->shape.block), kernel->registers,
                                                     kernel->barriers, (size_t)kernel->shared_bytes});
  read_evidence(json_object_get(json(read_file("tests/cases/slow/profiles.json")), key),
                kernel->location.file, profile);
  judge_bottleneck(test_arena, profile);
  report_performance(
      &report, &(ProfileEvidence){profile, ptx_lines_read(test_arena, &program->source, program->build.ptx),
                                  script_location(&program->script, launch->at), RECORDED_SMS});
  report_sort(&report);
  return report;
}

static const struct {
  const char *name, *bottleneck;
  int line;
} cases[] = {{"bank_conflicts.cu", "memory", 15}, {"double_literals.cu", "compute", 13},
             {"one_counter.cu", "memory", 11},    {"small_grid.cu", "occupancy", 6},
             {"swapped_axes.cu", "memory", 13},   {"tiny_blocks.cu", "occupancy", 6}};

TEST_TABLE(the_top_finding_is_the_cause_and_goes_with_the_repair, cases) {
  json_t *expected = json_object_get(json(read_file("tests/cases/slow/expected.json")), row->name), *edit;
  const char *source = read_file(FORMAT("tests/cases/slow/%s", row->name)),
             *cause = text_at(expected, "cause");
  Profile slow = {0}, repaired = {0};
  Report report = judge_record(row->name, source, &slow);
  assert_true(report.findings.count > 0);
  assert_string_equal(rule_name(report.findings.items->rule), cause);
  assert_int_equal(report.findings.items->severity, SEVERITY_WARNING);
  assert_int_equal(report.findings.items->location.line, row->line);
  assert_string_equal(bottleneck_name(slow.bottleneck), row->bottleneck);

  size_t index;
  json_array_foreach(at(expected, "repair"), index, edit) source =
      replaced(source, text_at(edit, "0"), text_at(edit, "1"));
  report = judge_record(FORMAT("%s repaired", row->name), source, &repaired);
  // The repair leaves one atomic for each warp, and those still queue.
  if (!str_equal(cause, "atomic-contention"))
    FOR_EACH (finding, report.findings) assert_string_not_equal(rule_name(finding->rule), cause);
}
