// The emulator against what an H100 answered.
#include "engine/emulator/machine.h"
#include "engine/emulator/vector/vector.h"
#include "tests/differential/record.h"
#include "tests/support/test.h"

#include <stdlib.h>

enum { MOST_REPORT_BYTES = 4000 };

static const char ADVICE[] =
    "`make build/differential-tool` builds what shows the operands, and what makes a new record";

// Adds what differs to the report.
static void replay(Task *task, const char *record, const Pattern *pattern, Text *report) {
  Strings texts = pattern_expand(task->arena, pattern), words = record_words(task->arena, record, pattern);
  require(words.count == texts.count, "the record lacks %s\n%s", pattern->text, ADVICE);
  Forms forms = {0};
  for (size_t i = 0; i < texts.count; i++) {
    if (str_equal(words.items[i], NO_SUCH_FORM)) continue;
    words.items[forms.count] = words.items[i];
    LIST_PUSH(task->arena, &forms, form_build(task->arena, pattern, texts.items[i], i));
  }
  require(forms.count, "the record has no form of %s", pattern->text);
  require(forms_run(task, emulator_machine(), (Code){.ptx = forms_ptx(task->arena, forms)}, forms), "%s",
          task->failure.message);
  for (size_t i = 0; i < forms.count && report->size < MOST_REPORT_BYTES; i++) {
    const char *difference = form_against_word(task->arena, &forms.items[i], words.items[i]);
    if (difference) text_printf(report, "%s: %s\n", forms.items[i].text, difference);
  }
}

static const struct { const char *name; } UNITS[] = {{"portable"}, {"avx2"}, {"avx512"}};

TEST_TABLE(every_form_gives_the_hardwares_answer, UNITS) {
  const char *record = read_file(RECORD_PATH), *usual = vector_unit()->name;
  Text report = {test_arena};
  setenv("CUDA_MCP_VECTORS", row->name, true);
  bool has_unit = str_equal(vector_unit()->name, row->name);
  for (size_t i = 0; has_unit && i < PATTERN_COUNT; i++) {
    Arena arena = {0};
    Task task = task_begin(&arena, 120);
    replay(&task, record, &PATTERNS[i], &report);
    arena_free(&arena);
  }
  setenv("CUDA_MCP_VECTORS", usual, true);
  if (!has_unit) skip();
  require(!report.size, "%s%s", text_string(&report), ADVICE);
}

static const struct {
  const char *name;
  Slack slack;
  uint32_t got, recorded;
  bool agrees;
} JUDGED[] = {
    {"equal bits", {0}, 0x3f800000, 0x3f800000, true},
    {"one bit of an exact form", {0}, 0x3f800001, 0x3f800000, false},
    {"two steps of two", {2}, 0x3f7ffffe, 0x3f800000, true},
    {"three steps of two", {2}, 0x3f800003, 0x3f800000, false},
    {"the other sign", {2}, 0xbf800000, 0x3f800000, false},
    {"the other zero", {2, 1}, 0x80000000, 0, false},
    {"an infinity for the largest number", {2}, 0x7f800000, 0x7f7fffff, false},
    {"another NaN", {2}, 0x7ffffffe, 0x7fffffff, false},
    {"near across zero", {.absolute = 0x1p-19}, 0xb5800000, 0x35800000, true},
    {"far across zero", {.absolute = 0x1p-20}, 0xb5800000, 0x35800000, false},
};

TEST_TABLE(an_answer_is_judged_by_its_slack, JUDGED) {
  const Pattern pattern = {"mov.f32 =f32, $f32", 1, row->slack};
  Form form = form_build(test_arena, &pattern, pattern.text, 0);
  form.answer = (Bytes){(const uint8_t *)&row->got, sizeof row->got};
  const char *word =
      record_word(test_arena, &pattern, (Bytes){(const uint8_t *)&row->recorded, sizeof row->recorded});
  assert_int_equal(!form_against_word(test_arena, &form, word), row->agrees);
}
