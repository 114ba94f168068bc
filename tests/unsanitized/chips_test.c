// What CUPTI knows of a chip with no GPU. It opens its helper with RTLD_DEEPBIND, which AddressSanitizer
// forbids.
#include "engine/base/toolkit.h"
#include "engine/gpu/metrics.h"
#include "tests/support/test.h"

#include <dlfcn.h>

static const struct {
  const char *name;
} chips[] = {{"TU104"}, {"GA100"}, {"GA102"}, {"AD102"}, {"GH100"}, {"GB100"}, {"GB202"}};

static void need_cupti(int version) {
  skip_before_cuda(version);
  // With no driver, the CUPTI of 13.2 overflows its stack. The program loads it only for a GPU.
  if (toolkit_find()->version > 13000 && !dlopen("libcuda.so.1", RTLD_LAZY)) skip();
}

TEST_TABLE(chip_has_every_counter, chips) {
  need_cupti(str_starts(row->name, "GB") ? 12080 : 12060);
  Task *task = new_task();
  MetricSchedule schedule;
  require(metrics_schedule(task, test_arena, row->name, NULL, (Strings){0}, &schedule), "%s",
          task->failure.message);
  Text missing = {test_arena};
  for (size_t counter = 0, found = 0; counter < COUNTER_COUNT; counter++)
    if (found < schedule.counters.count && schedule.counters.items[found] == counter)
      found++;
    else
      text_item(&missing, " ", "%s", counter_metric((Counter)counter));
  size_t passes = schedule.passes;
  metrics_release(&schedule);
  assert_string_equal(text_string(&missing), "");
  assert_between(passes, 1, 12);
}

TEST(an_unknown_chip_has_no_schedule) {
  need_cupti(12060);
  Task *task = new_task();
  assert_false(metrics_schedule(task, test_arena, "XX100", NULL, (Strings){0}, &(MetricSchedule){0}));
  assert_int_equal(task->failure.kind, FAILURE_ENVIRONMENT);
}
