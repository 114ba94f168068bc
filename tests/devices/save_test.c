// cuda_run's `save`.
#include "engine/base/files.h"
#include "tests/support/call.h"
#include "tools/catalogue.h"

static const char SOURCE[] = "struct Mixed { char tag; double weight; short pair[2]; };\n"
                             "__global__ void k(int *z) { z[threadIdx.x] = threadIdx.x; }";

static const char *run(const char *declarations, const char *arguments) {
  json_t *all = json(FORMAT("{%s}", arguments));
  json_object_update_new(all, json_pack("{ss ss}", "source", SOURCE, "launch",
                                        FORMAT("int z[4], w[4] = 9; k<<<1, 4>>>(z); %s", declarations)));
  ToolDefaults defaults = {path_directory(test_arena, scratch_file("any", NULL)), "sm_100"};
  return tool_call(new_task(), tool_named("cuda_run"), all, &defaults).text;
}

#define HEADER(type, shape) "{'descr': " type ", 'fortran_order': False, 'shape': (" shape "), }"
#define DATA(text)                                                                                           \
  { (const uint8_t *)(text), sizeof(text) - 1 }

static const struct {
  const char *name, *declaration, *contents, *header;
  Bytes data;
} arrays[] = {
    {"floats", "float y[1][2]", "{1.5, -2}", HEADER("'<f4'", "1, 2"), DATA("\0\0\xc0\x3f\0\0\0\xc0")},
    {"half", "half y[1]", "1.5", HEADER("'<f2'", "1,"), DATA("\0\x3e")},
    {"bool", "bool y[2]", "i", HEADER("'|b1'", "2,"), DATA("\0\1")},
    {"bf16", "__nv_bfloat16 y[1]", "1.5", HEADER("'<f4'", "1,"), DATA("\0\0\xc0\x3f")},
    {"vectors", "uchar3 y[2]", "i + 1", HEADER("'|u1'", "2, 3"), DATA("\1\1\1\2\2\2")},
    {"a struct", "Mixed y[1]", "2",
     HEADER("[('tag', '|i1'), ('weight', '<f8'), ('pair[0]', '<i2'), ('pair[1]', '<i2')]", "1,"),
     DATA("\2\0\0\0\0\0\0\0\x40\2\0\2\0")},
};

TEST_TABLE(save_writes_what_numpy_would, arrays) {
  const char *save = "'save': {'y': 'out/y.npy'}, 'overwrite': true";
  assert_contains(run(FORMAT("%s = %s;", row->declaration, row->contents), save), "saved out/y.npy");
  for (int pass = 0; pass < 2; pass++) {
    Bytes file;
    assert_true(file_read(new_task(), scratch_file("out/y.npy", NULL), "", SIZE_MAX, &file));
    size_t data_at = file.size - row->data.size;
    assert_memory_equal(file.data, "\x93NUMPY\1", 8);
    assert_int_equal(file.data[8] + 10, data_at);
    assert_int_equal(data_at % 64, 0);
    assert_string_equal(
        str_trim(test_arena, str_copy(test_arena, (const char *)file.data + 10, data_at - 10)), row->header);
    assert_memory_equal(file.data + data_at, row->data.data, row->data.size);
    if (!pass)
      assert_contains(run(FORMAT("%s = load(\"out/y.npy\");", row->declaration), save), "saved out/y.npy");
  }
}

TEST(save_takes_results_by_their_last_name_and_replaces_nothing_unasked) {
  assert_contains(run("swap(z, w);", "'save': {'w': 'w.npy', 'z': 'z.npy'}"), "saved w.npy, z.npy");
  assert_contains(run("", "'save': {'w': 'w.npy'}"), "send `overwrite: true`");
  assert_contains(run("int x[4] = load(\"w.npy\");", "'print': ['x']"), "from x[0]: 0, 1, 2, 3");
}

static const struct {
  const char *name, *arguments, *error;
} refusals[] = {
    {"no such buffer", "'save': {'q': 'q.npy'}", "not one of the script's buffers"},
    {"a source file", "'save': {'z': 'k.cu'}, 'overwrite': true", "ends in .npy"},
    {"outside", "'save': {'z': '../z.npy'}", "outside the workspace"},
    {"one path twice", "'save': {'z': 'a.npy', 'w': 'a.npy'}", "for both z and w"},
    {"no path", "'save': {'z': true}", "takes strings"},
    {"a sweep", "'save': {'z': 'a.npy'}, 'sweep': [{}]", "one run"},
};

TEST_TABLE(save_refuses, refusals) { assert_contains(run("", row->arguments), row->error); }
