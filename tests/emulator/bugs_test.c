// cuda_debug on every kernel of tests/cases/bugs, faulty and repaired.
#include "tests/support/cases.h"

static bool has(const json_t *array, const json_t *value) {
  size_t index;
  json_t *each;
  json_array_foreach(array, index, each) {
    if (json_equal(each, value)) return true;
  }
  return false;
}

static bool is_expected(const json_t *finding, const json_t *expected) {
  const json_t *lines = at(expected, "lines");
  return str_equal(text_at(finding, "severity"), "error") &&
         has(at(expected, "rules"), at(finding, "rule")) &&
         (!json_array_size(lines) || has(lines, at(finding, "line")));
}

TEST_CASES(the_debugger_judges, "bugs") {
  if (strstr(file, "table_lookup")) skip(); // The emulator lacks mbarrier.
  json_t *expected = expected_of(file);
  bool is_faulty = json_array_size(at(expected, "rules"));
  if (is_faulty) {
    json_t *report = call("cuda_debug", FORMAT("'file': '%s'", file));
    require(is_expected(at(report, "findings.0"), expected), "expected first %s in:\n%s", dump(expected),
            dump(report));
  }
  json_t *report =
      call("cuda_debug", FORMAT("'file': '%s', 'set': {%s}", file, is_faulty ? "'FIXED': 1" : ""));
  assert_at(report, "verdict", "pass");
  assert_at(report, "checks.0.passed", "true");
}

// What the first finding says. The files were compiled for the tests above.
static const struct {
  const char *name, *message, *fix;
} wordings[] = {
    {"transpose",
     "thread (0,1) reads tile[0][1], which thread (1,0) wrote on line 17 with no barrier between; 3967 more "
     "like it",
     "put __syncthreads() after line 17 and before line 22"},
    {"potential", "which thread 96 read on line 21", "after line 21, before line 18 runs again"},
    {"block_sum", "a warp's lanes need not run in step", "__syncwarp()"},
    {"run_starts", "writes runs.weight[0]", "__syncthreads()"},
    {"dot_product", "thread 0 of block 1 reads result[0], which thread 0 of block 0 wrote", "atomicAdd"},
    {"count_positive", "with nothing to order the two blocks", "set count before the launch"},
    {"grand_total", "no fence that publishes it", "__threadfence() after line 25"},
    {"mailbox", "the reader has not fenced", "before line 25"},
    {"vote_tally", "an atomic's scope is only its own", "device scope"},
    {"reverse_runs", "copied to asynchronously on line 18 and has not waited for", "wait for its group"},
    {"curvature", "reads in[-1], before the start of in, which has 500 elements", "clamp"},
    {"fir_filter", "writes window[128], past the end of window", "room for 136 elements"},
    {"running_median", "writes sorted[8]", "room for 9 elements"},
    {"track_lengths", "reads tracks[40].scale", "1 element past the end"},
    {"masked_mirror", "dynamic shared memory, which has 304 bytes", "at least 305 bytes"},
    {"shard_gather", "a 32-bit index has overflowed and wrapped", "64 bits"},
    {"lagged_change", "has gone below zero and wrapped, since its low bits give -3", "before subtracting"},
    {"pack_values", "it is 120 bytes into work", "multiple of 16"},
    {"causal_scores", "while thread 32 waits at another, on line 25", "the same __syncthreads()"},
    {"tail_energy", "from lane 18, which has exited", "neutral value"},
    {"histogram", "reads bins[16], which nothing has set", "set every element of bins"},
    {"nearest_centre", "the value decides a branch on line 22", "cached"},
    {"first_picks", "the value goes into an address", "give picks a value"},
    {"leaky_relu", "768 to 999 (the tail)", "the grid covers every element"},
    {"box_blur", "second index is 0 or 15 (both edges)", "guards"},
    {"next_difference", "31 modulo 32; thread 31 last wrote out[31] on line 19", ""},
    {"softmax",
     "the NaN first appears on line 23, in thread 0 of block 0, from an infinity that first appears on line "
     "21",
     "subtract the maximum"},
};

TEST_TABLE(the_debugger_explains, wordings) {
  json_t *report = call("cuda_debug", FORMAT("'file': 'tests/cases/bugs/%s.cu'", row->name));
  assert_contains(text_at(report, "findings.0.message"), row->message);
  assert_contains(text_at(report, "findings.0.fix"), row->fix);
}

TEST(a_cause_comes_first_with_what_follows_from_it) {
  json_t *report = call("cuda_debug", "'file': 'tests/cases/bugs/transpose.cu'");
  assert_at(report, "findings.0.other_lines", "[17]");
  assert_contains(text_at(report, "findings.0.consequences"), "wrong-result");
  assert_at(report, "findings.1", "(absent)");
}
