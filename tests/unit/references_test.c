// The notes in references/, and the findings that point at them.
#include "agents/notes.h"
#include "agents/report.h"
#include "tests/support/call.h"

TEST(references_explain_every_rule) {
  for (Rule rule = 0; rule < RULE_COUNT; rule++) {
    const Note *note = note_at(test_arena, note_uri(test_arena, rule_note(rule)));
    require(note, "references/%s.md is missing", rule_note(rule));
    assert_contains(note->text, FORMAT("\n## `%s`\n", rule_name(rule)));
  }
}

TEST(references_start_with_a_title_and_a_summary) {
  Notes notes = notes_list(test_arena);
  FOR_EACH (note, notes)
    require(str_starts(note->text, FORMAT("# %s\n\n%s\n\n", note->title, note->summary)) &&
                str_ends(note->summary, "."),
            "%s starts otherwise", note->name);
}

// One compile does for all, with each example in a namespace of its own.
TEST(references_have_examples_that_compile) {
  static const char OPENING[] = "```cuda\n";
  Text includes = {test_arena}, code = {test_arena};
  size_t examples = 0;
  Notes notes = notes_list(test_arena);
  FOR_EACH (note, notes)
    for (const char *start = note->text; (start = strstr(start, OPENING));) {
      start += strlen(OPENING);
      Strings lines = str_split(test_arena, str_copy(test_arena, start, strcspn(start, "`")), '\n');
      text_printf(&code, "namespace example%zu {\n", examples++);
      FOR_EACH (line, lines) text_printf(str_starts(*line, "#include") ? &includes : &code, "%s\n", *line);
      text_add(&code, "}\n");
    }
  json_t *report = call_on("cuda_compile", FORMAT("%s%s", text_string(&includes), text_string(&code)), NULL,
                           "'target': 'sm_80'");
  assert_at(report, "verdict", "pass");
  assert_true(examples > 0);
  assert_int_equal(json_array_size(at(report, "kernels")), 2 * examples); // A wrong one and a right one.
}

TEST(references_are_given_with_findings) {
  const char *errors = "a.cu(1): error: expected a \";\"\na.cu(2): error: expected a \")\"";
  assert_at(call("cuda_debug", "'error': 700"), "findings.0.reference", "cuda://references/bounds");
  const char *text = call_for_text("cuda_debug", keep(json_pack("{ss}", "error", errors)));
  assert_contains(text, "  see: cuda://references/compiling\n\nerror compile-error at a.cu:2");
  assert_lacks(strstr(text, "a.cu:2"), "see:");
}
