#include "tests/support/cases.h"

#include "engine/base/files.h"

#include <glob.h>
#include <math.h>

void register_cases(const char *name, const char *folder, CMUnitTestFunction test) {
  glob_t files;
  if (glob(FORMAT("tests/cases/%s/*.cu", folder), GLOB_BRACE | GLOB_NOCHECK, NULL, &files) != 0) return;
  for (char **file = files.gl_pathv; *file; file++)
    test_register(FORMAT("%s: %s", name, basename(*file)), test, FORMAT("%s", *file));
  globfree(&files);
}

json_t *expected_of(const char *file) {
  const char *path = path_join(test_arena, path_directory(test_arena, file), "expected.json");
  json_t *expected =
      json_object_get(keep(json_loads(read_file(path), JSON_REJECT_DUPLICATES, NULL)), basename(file));
  require(expected, "%s lacks %s", path, file);
  return expected;
}

const char *repaired_source(const char *file) {
  const char *source = read_file(file);
  size_t index;
  json_t *edit, *edits = at(expected_of(file), "repair");
  json_array_foreach(edits, index, edit) source = replaced(source, text_at(edit, "0"), text_at(edit, "1"));
  return source;
}

double accesses_total(const json_t *report, const char *space, const char *field) {
  require(at(report, "accesses"), "expected accesses in:\n%s", dump(report));
  double total = 0;
  size_t index;
  json_t *access;
  json_array_foreach(at(report, "accesses"), index, access) total +=
      str_equal(text_at(access, "space"), space) ? number_at(access, field) : 0;
  return total;
}

void require_hardware_counts(const json_t *report, const char *file) {
  static const struct {
    const char *key, *space, *field;
    double slack;
  } figures[] = {{"global_sectors", "global", "transactions", 0},
                 {"local_sectors", "local", "transactions", 0.05},
                 {"shared_wavefronts", "shared", "transactions", 0.05},
                 {"shared_wavefronts_ideal", "shared", "ideal", 0.05}};
  json_t *expected = expected_of(file);
  assert_at(report, "verdict", "pass");
  for (size_t i = 0; i < COUNT_OF(figures); i++) {
    double wanted = json_number_value(at(expected, figures[i].key)),
           counted = accesses_total(report, figures[i].space, figures[i].field);
    require(fabs(counted - wanted) <= figures[i].slack * wanted, "%s is %.0f, and on the hardware %.0f:\n%s",
            figures[i].key, counted, wanted, dump(report));
  }
  if (number_at(expected, "shared_wavefronts") == number_at(expected, "shared_wavefronts_ideal"))
    require(!has_finding(report, "bank-conflict"), "there is no conflict:\n%s", dump(report));
}
