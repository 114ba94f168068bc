// The sample kernels, on the emulator.
#include "engine/base/toolkit.h"
#include "tests/support/cases.h"

static void require_pass(const char *file, const char *set) {
  const char *const products[] = {"H100", toolkit_find()->version >= 12080 ? "B200" : "A100"};
  for (size_t i = 0; i < COUNT_OF(products); i++) {
    json_t *report =
        call("cuda_run", FORMAT("'file': '%s', 'target': '%s', 'set': {%s}", file, products[i], set));
    require(str_equal(text_at(report, "verdict"), "pass"), "%s on %s:\n%s", file, products[i], dump(report));
    assert_at(report, "ran_on", "emulator");
    assert_at(report, "checks.0.passed", "true");
  }
}

TEST_CASES(a_correct_or_repaired_case_passes_on_the_emulator, "{memory,bugs}") {
  const char *source = read_file(file);
  if (strstr(source, "mbarrier")) skip();
  require_pass(file, strstr(source, "FIXED") ? "'FIXED': 1" : "");
}

static const struct {
  const char *name, *set;
} slow[] = {{"aliased_sum", "'rows': 16"}, {"bank_conflicts", "'n': 256"}, {"double_literals", "'n': 50000"},
            {"one_counter", "'n': 50000"}, {"small_grid", "'n': 50000"},   {"swapped_axes", "'n': 256"},
            {"tiny_blocks", "'n': 50000"}};

TEST_TABLE(a_slow_case_passes_on_the_emulator, slow) {
  require_pass(FORMAT("tests/cases/slow/%s.cu", row->name), row->set);
}

static const struct {
  const char *name;
} targets[] = {{"sm_75"}, {"sm_80"}, {"sm_86"}, {"sm_89"}, {"sm_90a"}, {"sm_103"}, {"sm_120"}};

TEST_TABLE(the_emulator_runs_the_code_for, targets) {
  static const char *const files[] = {"calls", "state_spaces", "meeting_apart"};
  for (size_t i = 0; i < COUNT_OF(files); i++)
    assert_at(call("cuda_run", FORMAT("'file': 'tests/cases/language/%s.cu', 'target': '%s', 'flags': ['%s']",
                                      files[i], row->name, i % 2 ? "-G" : "--use_fast_math")),
              "verdict", "pass");
}
