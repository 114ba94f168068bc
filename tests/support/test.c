// Runs the registered tests, or those whose names match the first argument.
#include "tests/support/test.h"

#include "engine/base/files.h"
#include "engine/base/toolkit.h"
#include "engine/workers/worker.h"

#include <ftw.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static Arena arena;
Arena *const test_arena = &arena;

static LIST(struct CMUnitTest) tests;
static json_t *kept;
static char scratch[] = "/tmp/cuda-mcp-test-XXXXXX";

static int release_kept(void **state) {
  (void)state;
  return json_array_clear(kept);
}

// With TEST_EVERY=4, a table gives its first row and every fourth after it.
static bool is_passed_over(CMUnitTestFunction function) {
  static CMUnitTestFunction table;
  static long row;
  const char *given = getenv("TEST_EVERY");
  long every = given ? strtol(given, NULL, 10) : 1;
  row = function == table ? row + 1 : 0, table = function;
  return every > 1 && row % every;
}

void test_register(const char *name, CMUnitTestFunction function, const void *state) {
  if (is_passed_over(function)) return;
  LIST_PUSH(&arena, &tests, {name, function, NULL, release_kept, (void *)state});
}

_Noreturn void fail_at(const char *file, int line, const char *message) {
  fprintf(stderr, "%s\n", message);
  _fail(file, line);
  abort();
}

Task *new_task(void) {
  Task task = task_begin(&arena, 120);
  return arena_copy(&arena, &task, sizeof task);
}

void skip_before_cuda(int version) {
  if (toolkit_find()->version < version) skip();
}

const char *program_path(void) {
  return path_join(&arena, path_directory(&arena, path_real(&arena, "/proc/self/exe")), "cuda-mcp");
}

const char *scratch_file(const char *name, const char *text) {
  const char *path = path_join(&arena, scratch, name);
  for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
    mkdir(path_join(&arena, scratch, str_copy(&arena, name, (size_t)(slash - name))), 0700);
  if (text)
    require(file_replace(path, (Bytes){(const uint8_t *)text, strlen(text)}), "cannot write %s", path);
  return path;
}

const char *read_file(const char *path) {
  Bytes bytes;
  Task *task = new_task();
  require(file_read(task, path, path, SIZE_MAX, &bytes), "%s", task->failure.message);
  return (const char *)bytes.data;
}

const char *replaced(const char *text, const char *old, const char *new) {
  const char *found = strstr(text, old);
  require(found, "expected \"%s\" in:\n%s", old, text);
  return FORMAT("%.*s%s%s", (int)(found - text), text, new, found + strlen(old));
}

json_t *keep(json_t *value) {
  json_array_append_new(kept, value);
  return value;
}

json_t *json(const char *text) {
  char *quoted = str_copy(&arena, text, strlen(text));
  for (char *quote = quoted; (quote = strchr(quote, '\''));) *quote = '"';
  json_error_t error;
  json_t *value = json_loads(quoted, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
  require(value, "%s in %s", error.text, quoted);
  return keep(value);
}

const char *dump(const json_t *value) {
  char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(13));
  const char *copy = FORMAT("%s", text ? text : "(absent)");
  free(text);
  return copy;
}

json_t *at(const json_t *root, const char *path) {
  Strings keys = str_split(&arena, path, '.');
  FOR_EACH (key, keys)
    root = json_is_array(root) ? json_array_get(root, strtoul(*key, NULL, 10)) : json_object_get(root, *key);
  return (json_t *)root;
}

const char *text_at(const json_t *root, const char *path) {
  json_t *value = at(root, path);
  return json_is_string(value) ? json_string_value(value) : dump(value);
}

double number_at(const json_t *root, const char *path) {
  require(json_is_number(at(root, path)), "expected a number at %s in:\n%s", path, dump(root));
  return json_number_value(at(root, path));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position) {
  (void)status, (void)type, (void)position;
  return remove(path);
}

int main(int count, char **arguments) {
  if (count == 3 && str_equal(arguments[1], "worker")) worker_main(arguments[2]);
  signal(SIGPIPE, SIG_IGN);
  if (!mkdtemp(scratch)) return 1;
  const char *cache = getenv("TEST_CACHE");
  setenv("XDG_CACHE_HOME", cache && *cache ? cache : scratch, 1);
  unsetenv("CLAUDE_PROJECT_DIR");
  kept = json_array();
  if (count > 1) cmocka_set_test_filter(arguments[1]);
  int failed = _cmocka_run_group_tests(basename(arguments[0]), tests.items, tests.count, NULL, NULL);
  nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  return failed != 0;
}
