// The sample kernels, on the emulator.
#include "tests/support/call.h"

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
