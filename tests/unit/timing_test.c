// What is concluded from timed runs, on made-up times; and diffs.
#include "engine/base/diff.h"
#include "engine/gpu/stopwatch.h"
#include "tests/support/client.h"

#include <math.h>
#include <stdlib.h>

TEST(the_interval_of_a_median_is_the_binomial_one) {
  static const struct {
    size_t count;
    double low, confidence; // From tables of the sign test.
  } cases[] = {{1, 1, 0},        {5, 1, 0.9375},   {8, 1, 0.99219},
               {12, 2, 0.99365}, {20, 4, 0.99742}, {100, 37, 0.99336}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Samples samples = {0};
    for (size_t value = cases[i].count; value; value--) LIST_PUSH(test_arena, &samples, (double)value);
    Quantiles found = quantiles_of(test_arena, samples);
    assert_int_equal(2 * found.median, cases[i].count + 1);
    assert_int_equal(found.low, cases[i].low);
    assert_int_equal(found.high, (double)cases[i].count + 1 - cases[i].low);
    assert_between(found.confidence - cases[i].confidence, -1e-5, 1e-5);
  }
}

// A run is off by up to `noise`, and one in twenty by much more.
static Rounds made_up(unsigned short seed[3], size_t count, double own_us, double rival_us, double noise) {
  Rounds rounds = {0};
  for (size_t i = 0; i < count; i++) {
    Round round = {{{own_us, 20}, {rival_us, 20}}};
    for (Entrant each = 0; each < ENTRANT_COUNT; each++)
      round.laps[each].us *= (1 + noise * (erand48(seed) - erand48(seed))) * (erand48(seed) < 0.05 ? 1.4 : 1);
    LIST_PUSH(test_arena, &rounds, round);
  }
  return rounds;
}

static const struct {
  const char *name;
  size_t rounds;
  double own_us, rival_us, noise;
  Standing standing;
  int fewest, most; // In 100 trials.
} trials[] = {
    {"itself is not faster", 8, 100, 100, 0.03, STANDING_FASTER, 0, 1},
    {"itself is not slower", 40, 100, 100, 0.1, STANDING_SLOWER, 0, 1},
    {"itself is the same", 40, 100, 100, 0.01, STANDING_SAME, 95, 100},
    {"3% is found", 40, 100, 103, 0.01, STANDING_FASTER, 95, 100},
    {"so is a loss", 40, 103, 100, 0.01, STANDING_SLOWER, 95, 100},
    {"half a percent is no gain", 400, 100, 100.5, 0.001, STANDING_FASTER, 0, 0},
    {"nor is a tick of the timer", 400, 2, 2.064, 0.001, STANDING_FASTER, 0, 0},
    {"noise is inconclusive", 8, 100, 103, 0.3, STANDING_INCONCLUSIVE, 95, 100},
    {"few runs show no small gain", 4, 100, 110, 0.001, STANDING_FASTER, 0, 1},
    {"but a plain one", 4, 100, 300, 0.01, STANDING_FASTER, 100, 100},
    {"one run shows nothing", 1, 100, 300, 0.01, STANDING_INCONCLUSIVE, 100, 100},
};

TEST_TABLE(of_made_up_times, trials) {
  unsigned short seed[3] = {1, 2, 3};
  int found = 0;
  for (int trial = 0; trial < 100; trial++) {
    Result result = result_of(test_arena, made_up(seed, row->rounds, row->own_us, row->rival_us, row->noise));
    assert_between(result.speedup, result.low, result.high);
    found += result.standing == row->standing;
  }
  assert_between(found, row->fewest, row->most);
}

TEST(runs_at_a_low_clock_are_dropped_unless_they_are_most) {
  for (size_t slow = 5; slow <= 15; slow += 10) {
    Rounds rounds = {0};
    for (size_t i = 0; i < 20; i++)
      LIST_PUSH(test_arena, &rounds, {{i < slow ? (Lap){150, 30} : (Lap){100, 20}}});
    Result result = result_of(test_arena, rounds);
    assert_int_equal(result.dropped, slow == 5 ? 5 : 0);
    assert_int_equal(result.is_throttled, slow == 15);
    assert_int_equal(result.times[ENTRANT_OWN].upper_quartile, slow == 5 ? 100 : 150);
  }
}

TEST(a_lap_spans_all_that_lies_between_its_marks) {
  Activity all[] = {{ACTIVITY_MEMSET, 0, 500},         {ACTIVITY_MARK, 1000, 21000},
                    {ACTIVITY_MEMSET, 22000, 23000},   {ACTIVITY_USERS, 24000, 90000},
                    {ACTIVITY_USERS, 25000, 30000},    {ACTIVITY_MARK, 91000, 116000},
                    {ACTIVITY_MEMSET, 120000, 121000}, {ACTIVITY_MARK, 130000, 150000},
                    {ACTIVITY_USERS, 151000, 153000},  {ACTIVITY_MARK, 154000, 174000}};
  Laps laps = laps_between_marks(test_arena, (Activities){all, COUNT_OF(all)});
  assert_int_equal(laps.count, 2);
  assert_int_equal(laps.items[0].us, 68);
  assert_int_equal(laps.items[0].pace_us, 25);
  assert_int_equal(laps.items[1].us, 2);
}

TEST(a_diff_is_what_patch_takes) {
  unsigned short seed[3] = {4, 5, 6};
  for (int trial = 0; trial < 40; trial++) {
    Text before = {test_arena}, after = {test_arena};
    for (int line = 0; line < trial; line++) {
      long kind = nrand48(seed) % 12, word = nrand48(seed) % 5;
      if (kind != 0) text_printf(&before, "line %ld\n", word);
      if (kind != 1) text_printf(&after, kind == 2 ? "new %ld\n" : "line %ld\n", word);
    }
    text_add(&before, trial % 3 ? "" : "end"), text_add(&after, trial % 2 ? "last\n" : "end");
    const char *file = scratch_file("patched", text_string(&before)),
               *diff = diff_text(test_arena, "patched", text_string(&before), after.data);
    int status;
    const char *said = shell(FORMAT("patch --fuzz=0 %s %s", file, scratch_file("diff", diff)), &status);
    require(!status && !strstr(said, "offset"), "%s\n%s", said, diff);
    assert_string_equal(read_file(file), after.data);
  }
  assert_string_equal(diff_text(test_arena, "a", "1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\nfive\n6\n"),
                      "--- a\n+++ a\n@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n 6\n");
}
