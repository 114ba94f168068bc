// Takes the hardware's answers, makes the record from them, and shows where the emulator's differ.
#include "engine/emulator/machine.h"
#include "tests/differential/record.h"
#include "tests/differential/tool/dump.h"

#include <stdio.h>
#include <unistd.h>

static const char USAGE[] =
    "differential-tool measure DUMP [PART]  runs the forms on the GPU, and writes DUMP\n"
    "differential-tool record DUMP          prints the record, for " RECORD_PATH "\n"
    "differential-tool compare DUMP [PART]  runs them on the emulator, and shows what differs\n"
    "With PART, only the patterns that contain it are used.";

static bool print_record(Task *task, Dump dump) {
  puts("What the hardware answers. differential-tool writes this file, and record.h explains it.");
  for (const Pattern *pattern = PATTERNS; pattern < PATTERNS + PATTERN_COUNT; pattern++) {
    Strings texts = pattern_expand(task->arena, pattern);
    Text words = {task->arena};
    size_t answered = 0;
    FOR_EACH (text, texts) {
      Bytes answer = dump_find(dump, pattern, *text);
      answered += answer.size != 0;
      text_item(&words, " ", "%s", record_word(task->arena, pattern, answer));
    }
    if (!answered) return FAIL(task, "the dump has no form of %s", pattern->text);
    printf("%s\n%s\n", pattern->text, text_string(&words));
  }
  return true;
}

static bool compare_pattern(Task *task, Dump dump, const Pattern *pattern, size_t *wrong) {
  Strings texts = pattern_expand(task->arena, pattern);
  Forms forms = {0};
  FOR_EACH (text, texts)
    if (dump_find(dump, pattern, *text).size)
      LIST_PUSH(task->arena, &forms, form_build(task->arena, pattern, *text, forms.count));
  if (!forms_run(task, emulator_machine(), (Code){.ptx = forms_ptx(task->arena, forms)}, forms)) return false;
  FOR_EACH (form, forms) {
    const char *difference = form_against_answer(task->arena, form, dump_find(dump, pattern, form->text));
    if (difference) printf("%s: %s\n", form->text, difference), ++*wrong;
  }
  return true;
}

static bool compare(Task *task, Dump dump, const char *part) {
  size_t wrong = 0;
  for (const Pattern *pattern = PATTERNS; pattern < PATTERNS + PATTERN_COUNT; pattern++)
    if (strstr(pattern->text, part) && !compare_pattern(task, dump, pattern, &wrong)) return false;
  return !wrong || FAIL(task, "the emulator differs on %s", str_count(task->arena, wrong, "form"));
}

static bool run_command(Task *task, const char *command, const char *path, const char *part) {
  Dump dump = {0};
  if (str_equal(command, "measure")) return dump_measure(task, path, part);
  if (str_equal(command, "record")) return dump_read(task, path, &dump) && print_record(task, dump);
  if (str_equal(command, "compare")) return dump_read(task, path, &dump) && compare(task, dump, part);
  return FAIL(task, "%s", USAGE);
}

int main(int count, char **arguments) {
  Arena arena = {0};
  Task task = task_begin(&arena, 3600);
  int errors = dup(STDERR_FILENO); // A GPU's machine takes the original over.
  bool ok = count == 3 || count == 4
                ? run_command(&task, arguments[1], arguments[2], count == 4 ? arguments[3] : "")
                : FAIL(&task, "%s", USAGE);
  if (!ok) dprintf(errors, "%s\n", task.failure.message);
  arena_free(&arena);
  return !ok;
}
