#include "engine/base/files.h"
#include "engine/base/workspace.h"
#include "tests/support/test.h"

#include <sys/stat.h>
#include <unistd.h>

// A new workspace, with a folder `outside` beside it and links of several kinds in it.
static const char *new_workspace(void) {
  static int count;
  const char *top = scratch_file(FORMAT("writes-%d", count++), NULL);
  const char *folders[] = {"", "outside", "work-too", "work", "work/data", "work/.hidden"};
  for (size_t i = 0; i < COUNT_OF(folders); i++) assert_false(mkdir(FORMAT("%s/%s", top, folders[i]), 0700));
  assert_true(file_replace(FORMAT("%s/work/old", top), (Bytes){(const uint8_t *)"old", 3}));
  assert_true(file_replace(FORMAT("%s/outside/old", top), (Bytes){(const uint8_t *)"old", 3}));
  const char *links[][2] = {{"to-data", "data"},
                            {"to-hidden", ".hidden"},
                            {"to-outside", "../outside"},
                            {"to-outside-file", "../outside/old"},
                            {"to-nothing", "../outside/new"}};
  for (size_t i = 0; i < COUNT_OF(links); i++)
    assert_false(symlink(links[i][1], FORMAT("%s/work/%s", top, links[i][0])));
  return FORMAT("%s/work", top);
}

static const struct {
  const char *name, *path, *written, *error;
  bool overwrite;
} writes[] = {
    {"a new file", "a b é.npy", "a b é.npy"},
    {"new folders", "./x//y/z", "x/y/z"},
    {"a link that stays inside", "to-data/x", "data/x"},
    {"up and down", "data/../x", "x"},
    {"overwriting", "old", "old", .overwrite = true},
    {"an existing file", "old", .error = "old exists; send `overwrite: true`"},
    {"up", "../outside/x", .error = "outside the workspace"},
    {"a folder whose name starts alike", "../work-too/x", .error = "outside the workspace"},
    {"up through a new folder", "x/../../outside/x", .error = "start with a dot"},
    {"a linked folder", "to-outside/x", .error = "outside the workspace"},
    {"a linked file", "to-outside-file", .error = "outside the workspace", .overwrite = true},
    {"a link to nothing", "to-nothing", .error = "leads nowhere", .overwrite = true},
    {"a dot folder", ".hidden/x", .error = "start with a dot"},
    {"a link to a dot folder", "to-hidden/x", .error = "start with a dot"},
    {"a dot file", "data/.x", .error = "start with a dot"},
    {"a folder", "data", .error = "not a regular file", .overwrite = true},
    {"below a file", "old/x", .error = "Not a directory"},
    {"no name", "data/", .error = "send a file's name"},
};

TEST_TABLE(workspace_writing, writes) {
  Task *task = new_task();
  const char *workspace = new_workspace();
  bool ok = workspace_write(task, (Destination){workspace, row->path, row->overwrite},
                            (Bytes){(const uint8_t *)"new", 3});
  require(ok == !row->error, "%s", ok ? "it was written" : task->failure.message);
  if (row->error) assert_contains(task->failure.message, row->error);
  if (row->error) assert_string_equal(read_file(FORMAT("%s/old", workspace)), "old");
  if (row->written) assert_string_equal(read_file(FORMAT("%s/%s", workspace, row->written)), "new");
  assert_string_equal(read_file(FORMAT("%s/../outside/old", workspace)), "old");
}

TEST(workspace_takes_an_absolute_path_and_marks_a_program) {
  const char *workspace = new_workspace(), *path = FORMAT("%s/program", workspace);
  Destination destination = {workspace, path, .is_executable = true};
  assert_true(workspace_check(new_task(), destination));
  assert_false(file_is_regular(path));
  assert_true(workspace_write(new_task(), destination, (Bytes){0}));
  assert_int_equal(access(path, X_OK), 0);
  assert_false(workspace_check(new_task(), destination));
}
