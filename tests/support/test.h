// What every test includes. Tests run from the repository's root.
#pragma once

#include "engine/base/task.h"

#include <jansson.h>
#include <setjmp.h>

#include <cmocka.h>

void test_register(const char *name, CMUnitTestFunction function, const void *state);

#define TEST(name)                                                                                           \
  static void name(void **state __attribute__((unused)));                                                    \
  __attribute__((constructor)) static void register_##name(void) { test_register(#name, name, NULL); }       \
  static void name(void **state __attribute__((unused)))

// One test for each row of `table`, named after the row's `name`. The body sees it as `row`.
#define TEST_TABLE(test, table)                                                                              \
  static void test(const __typeof__(*(table)) *row);                                                         \
  static void run_##test(void **state) { test(*state); }                                                     \
  __attribute__((constructor)) static void register_##test(void) {                                           \
    for (size_t i = 0; i < COUNT_OF(table); i++)                                                             \
      test_register(str_printf(test_arena, #test ": %s", (table)[i].name), run_##test, &(table)[i]);         \
  }                                                                                                          \
  static void test(const __typeof__(*(table)) *row)

// It lasts as long as the process.
extern Arena *const test_arena;
#define FORMAT(...) str_printf(test_arena, __VA_ARGS__)

Task *new_task(void);
// Skips the test with an older toolkit. 12080 is CUDA 12.8.
void skip_before_cuda(int version);
// The cuda-mcp beside this test program.
const char *program_path(void);
// A path in a folder that is removed when the tests end. With `text`, the file is written.
const char *scratch_file(const char *name, const char *text);
const char *read_file(const char *path);
const char *replaced(const char *text, const char *old, const char *new);

// The result is freed when the test ends. Single quotes stand for double ones.
json_t *json(const char *text);
json_t *keep(json_t *value);
const char *dump(const json_t *value);
// Follows a path such as "findings.0.rule"; NULL if it leads nowhere.
json_t *at(const json_t *root, const char *path);
// Strings as they are, other values as JSON, and "(absent)".
const char *text_at(const json_t *root, const char *path);
double number_at(const json_t *root, const char *path);

_Noreturn void fail_at(const char *file, int line, const char *message);
#define require(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, FORMAT(__VA_ARGS__)))
#define assert_contains(text, part) require(strstr(text, part), "expected \"%s\" in:\n%s", part, text)
#define assert_lacks(text, part) require(!strstr(text, part), "did not expect \"%s\" in:\n%s", part, text)
#define assert_at(root, path, expected)                                                                      \
  require(str_equal(text_at(root, path), expected), "expected %s to be %s in:\n%s", path, expected,          \
          dump(root))
#define assert_between(value, least, most)                                                                   \
  require((value) >= (least) && (value) <= (most), "%s is %g, outside %g to %g", #value, (double)(value),    \
          (double)(least), (double)(most))
