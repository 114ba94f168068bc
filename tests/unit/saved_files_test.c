// Sources as editors save them give the same report as a clean one.
#include "engine/base/files.h"
#include "tests/support/call.h"

// ~ stands for a letter that is not ASCII.
static const char SAMPLE[] = "#define TWICE(x) \\\n  (2 * (x))\n"
                             "// caf~\n"
                             "template <int N> __global__ void k(int *x) {\n"
                             "  int unused; /* ~ */\n"
                             "  *x = TWICE(N);\n"
                             "}\n"
                             "/* launch\nint x[1]; // ~\nk<TWICE(2)><<<1, 1>>>(x);\n*/\n"
                             "__global__ void last() {} // end";

static const struct {
  const char *name, *file, *mark, *newline, *letter;
  int high_byte; // For UTF-16, which of a pair is zero: 1 or 2.
} forms[] = {
    {"clean", "k.cu", "", "\n", "é"},
    {"a byte-order mark", "k.cu", "\xef\xbb\xbf", "\n", "é"},
    {"CR LF", "k.cu", "", "\r\n", "é"},
    {"CR", "k.cu", "", "\r", "é"},
    {"spaces at line ends", "k.cu", "", " \t\n", "é"},
    {"Latin-1", "k.cu", "", "\n", "\xe9"},
    {"UTF-16 LE", "k.cu", "\xff\xfe", "\r\n", "\xe9", 2},
    {"UTF-16 BE", "k.cu", "\xfe\xff", "\n", "\xe9", 1},
    {"an odd name", "-my \"核\" (1): 50%\\.CU", "", "\n", "é"},
};

TEST_TABLE(saved_source, forms) {
  Text text = {test_arena};
  text_add(&text, row->mark);
  for (const char *at = SAMPLE; *at; at++) {
    const char *bytes = *at == '\n' ? row->newline : *at == '~' ? row->letter : FORMAT("%c", *at);
    for (; *bytes; bytes++) {
      text_repeat(&text, 0, row->high_byte == 1);
      text_add_bytes(&text, bytes, 1);
      text_repeat(&text, 0, row->high_byte == 2);
    }
  }
  const char *path = scratch_file(row->file, NULL);
  assert_true(file_replace(path, (Bytes){(const uint8_t *)text.data, text.size}));
  json_t *report = call("cuda_compile", FORMAT("'file':%s", dump(keep(json_string(path)))));
  assert_at(report, "verdict", "pass");
  assert_at(report, "kernels.0.name", "k<4>");
  assert_at(report, "kernels.1.line", "12");
  assert_at(report, "findings.0.file", path);
  assert_at(report, "findings.0.line", "5");
  assert_at(report, "findings.1", "(absent)");
}

TEST(a_file_that_is_not_text_is_refused) {
  const Bytes contents[] = {{(const uint8_t *)"a\0b\0", 4}, {(const uint8_t *)"\xff\xfe!", 3}};
  const char *path = scratch_file("binary.cu", NULL);
  for (size_t i = 0; i < COUNT_OF(contents); i++) {
    assert_true(file_replace(path, contents[i]));
    assert_contains(text_at(call("cuda_compile", FORMAT("'file':'%s'", path)), "error"), "save it as UTF-8");
  }
}
