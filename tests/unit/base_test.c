// Strings, the wire format, processes and reports.
#include "agents/report.h"
#include "engine/base/process.h"
#include "tests/support/test.h"

TEST(text_is_cut_at_a_character) {
  assert_string_equal(str_to_utf8(test_arena, "aé\xe9z", 100), "aé\uFFFDz");
  assert_string_equal(str_to_utf8(test_arena, "aéz", 2), "a");
}

TEST(bytes_have_units) {
  assert_string_equal(str_bytes(test_arena, 1023), "1023 B");
  assert_string_equal(str_bytes(test_arena, 1536), "1.5 KiB");
  assert_string_equal(str_bytes(test_arena, UINT64_MAX), "16 EiB");
}

TEST(a_slip_finds_its_word) {
  Strings words = str_split(test_arena, "n TILE rows", ' ');
  assert_string_equal(str_nearest("tile", words), "TILE");
  assert_string_equal(str_nearest("row", words), "rows");
  assert_null(str_nearest("m", words));
  assert_null(str_nearest("columns", words));
}

TEST(the_wire_refuses_what_is_cut_short) {
  Build build = {true, "log", NULL, {(const uint8_t *)"a\0b", 3}, str_split(test_arena, "x y", ' ')},
        copy = {0};
  Bytes bytes = wire_encode(test_arena, build_codec, &build);
  assert_true(wire_decode(test_arena, bytes, build_codec, &copy));
  assert_null(copy.ptx);
  assert_memory_equal(copy.cubin.data, "a\0b", 3);
  assert_int_equal((uintptr_t)copy.cubin.data % 8, 0);
  assert_string_equal(str_join(test_arena, copy.symbols, "+"), "x+y");
  while (bytes.size--) assert_false(wire_decode(test_arena, bytes, build_codec, &(Build){0}));
}

TEST(a_process_is_stopped_at_the_limit) {
  const char *output;
  Task task = task_begin(test_arena, 0.01);
  assert_false(process_run(&task, (const char *const[]){"/bin/sleep", "1000", NULL}, &output));
  assert_int_equal(task.failure.kind, FAILURE_TIMEOUT);
}

TEST(findings_are_folded_and_ranked) {
  Report report = {test_arena};
  report_add(&report, (Finding){RULE_SPILLS, SEVERITY_WARNING, .message = "small", .gain = 1.1});
  report_add(&report, (Finding){RULE_SPILLS, SEVERITY_WARNING, .message = "large", .gain = 2});
  assert_int_equal(report_verdict(&report), VERDICT_PASS);
  report.incomplete = true;
  assert_int_equal(report_verdict(&report), VERDICT_INCOMPLETE);
  const char *errors[] = {"first", "second", "first"};
  for (size_t i = 0; i < COUNT_OF(errors); i++)
    report_add(&report, (Finding){RULE_COMPILE_ERROR, SEVERITY_ERROR, .message = errors[i]});
  assert_int_equal(report_verdict(&report), VERDICT_FAIL);
  report_sort(&report);
  Text order = {test_arena};
  FOR_EACH (finding, report.findings) text_item(&order, " ", "%s", finding->message);
  assert_string_equal(order.data, "first second large small");
}
