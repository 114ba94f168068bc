// load("x.npy")
#include "engine/base/files.h"
#include "tests/unit/planning.h"

#define DATA(text)                                                                                           \
  { (const uint8_t *)(text), sizeof(text) - 1 }
#define SIX DATA("\1\2\3\4\5\6")
#define HEADER(type, shape) "{'descr': '" type "', 'fortran_order': False, 'shape': (" shape "), }"

static const struct {
  const char *name, *buffer, *header;
  Bytes data;
  const char *result; // The values, or a part of the error.
  int version;
} arrays[] = {
    {"as it is", "float x[2]", HEADER("<f4", "2,"), DATA("\0\0\xc0\x3f\0\0\0\xc0"), "1.5 -2"},
    {"big-endian", "float x[1]", HEADER(">f4", "1,"), DATA("\x3f\xc0\0\0"), "1.5"},
    {"double to half", "half x[1]", HEADER("<f8", ""), DATA("\x9a\x99\x99\x99\x99\x99\xb9\x3f"), "0.099976"},
    {"int64 to int", "int x[1]", HEADER("<i8", "1,"), DATA("\xfe\xff\xff\xff\xff\xff\xff\xff"), "-2"},
    {"bool", "int x[2]", HEADER("|b1", "2,"), DATA("\1\0"), "1 0"},
    {"raw bf16", "__nv_bfloat16 x[1]", HEADER("<V2", "1,"), DATA("\xc0\x3f"), "1.5"},
    {"version 2", "int x[6]", HEADER("|u1", "6,"), SIX, "1 2 3 4 5 6", 2},
    {"Python 2's header", "int x[2][3]", "{\"shape\":(2L,3L),\"descr\":\"|i1\"}", SIX, "1 2 3 4 5 6"},
    {"column-major", "char x[2][3]", "{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3)}", SIX,
     "1 3 5 2 4 6"},
    {"flattened", "int x[6]", HEADER("|u1", "3, 2"), SIX, "1 2 3 4 5 6"},
    {"with a batch of one", "int x[2][3]", HEADER("|u1", "1, 2, 3"), SIX, "1 2 3 4 5 6"},
    {"vectors", "float3 x[2]", HEADER("|u1", "2, 3"), SIX, "1 2 3 4 5 6"},
    {"complex", "float2 x[1]", HEADER("<c8", "1,"), DATA("\0\0\xc0\x3f\0\0\0\xc0"), "1.5 -2"},
    {"records", "int3 x[1]", "{'descr': [('shape', '|u1'), ('', '|V1'), ('b', '>i2', (2,))], 'shape': (1,)}",
     SIX, "1 772 1286"},
    {"nested records", "int x[1]", "{'descr': [('a', [('b', '|u1')])], 'shape': (1,)}", SIX,
     "not plain numbers"},
    {"records that are cut off", "int x[1]", "{'descr': [('a', '|u1'), (", SIX, "not plain numbers"},
    {"transposed", "int x[2][3]", HEADER("|u1", "3, 2"), SIX, "shape (3, 2), but the buffer is x[2][3]"},
    {"transposed, with a batch of one", "int x[2][3]", HEADER("|u1", "1, 3, 2"), SIX, "has shape (1, 3, 2)"},
    {"vectors by component", "float3 x[2]", HEADER("|u1", "3, 2"), SIX, "has shape (3, 2)"},
    {"empty", "int x[1]", HEADER("|u1", "0,"), DATA(""), "has shape (0)"},
    {"cut short", "int x[7]", HEADER("|u1", "7,"), SIX, "cut short"},
    {"a shape that overflows", "int x[1]", HEADER("|u1", "4294967296, 4294967296"), SIX, "cut short"},
    {"a fraction", "int x[2]", HEADER("<f2", "2,"), DATA("\0\x3c\0\x3e"),
     "at x[1]: 1.5 is not a whole number"},
    {"out of range", "int8_t x[1]", HEADER("|u1", "1,"), DATA("\xc8"), "200 does not fit"},
    {"bf16 as integers", "__nv_bfloat16 x[3]", HEADER("<u2", "3,"), SIX, "values or the bits"},
    {"objects", "int x[1]", HEADER("|O", "1,"), SIX, "not plain numbers"},
};

static const char *loaded_values(const char *declaration, const char *file) {
  Planned planned = plan_for("__global__ void k() {}",
                             FORMAT("%s = load(\"%s\"); k<<<1, 1>>>();", declaration, file), NULL, NULL);
  if (planned.error) return planned.error;
  const PlanBuffer *buffer = planned.program.plan.problem.buffers.items;
  assert_int_equal(buffer->loaded.size, buffer_bytes(buffer));
  Text values = {test_arena};
  for (uint64_t i = 0; i < buffer_values(buffer); i++) {
    Format format = buffer_lane(buffer, i).format;
    Bits bits = load_bits(buffer->loaded.data + buffer_offset(buffer, i), format);
    text_item(&values, " ", "%s", number_text(test_arena, format, widen(format, bits)));
  }
  return values.data;
}

TEST_TABLE(npy, arrays) {
  Text file = {test_arena};
  text_printf(&file, "\x93NUMPY%c%c%c", row->version ? row->version : 1, 0, (int)strlen(row->header));
  text_repeat(&file, 0, row->version ? 3 : 1);
  text_add(&file, row->header);
  text_add_bytes(&file, row->data.data, row->data.size);
  assert_true(
      file_replace(scratch_file("my data.npy", NULL), (Bytes){(const uint8_t *)file.data, file.size}));
  const char *result = loaded_values(row->buffer, "my data.npy");
  if (str_starts(result, "launch:1:") && strpbrk(row->result, "aeiou"))
    assert_contains(result, row->result);
  else
    assert_string_equal(result, row->result);
}

TEST(npy_names_a_file_that_is_not_one) {
  assert_contains(loaded_values("int x[1]", "absent.npy"), "absent.npy: No such file");
  assert_contains(loaded_values("int x[1]", scratch_file("x.csv", "1,2,3,4,5,6,7,8")), "not a .npy file");
  assert_contains(loaded_values("int x[1]", scratch_file("cut.npy", "\x93NUMPY\1\1\x7f\1{'descr'")),
                  "cut short");
}
