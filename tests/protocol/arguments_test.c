// Arguments as clients and models really send them, through the server.
#include "tests/support/client.h"

// Its shared memory shows what N was.
#define SOURCE                                                                                               \
  "'source': '#ifndef N\\n#define N 1\\n#endif\\n__global__ void k(int *y) { __shared__ volatile int s[N]; " \
  "s[y[0]] = 1; y[1] = s[y[2]]; }'"

static json_t *compile(const char *arguments) {
  Client client = client_start("", "");
  json_t *reply = client_ask(
      &client, FORMAT("'id': 1, 'method': 'tools/call', 'params': {'name': 'cuda_compile', 'arguments': %s}",
                      arguments));
  client_finish(&client);
  return at(reply, "result");
}

static const struct {
  const char *name, *arguments, *shared;
} accepted[] = {
    {"an object", "{" SOURCE ", 'set': {'N': 8}}", "32 B shared"},
    {"an object as a string", "{" SOURCE ", 'set': '{\\'N\\': 8}'}", "32 B shared"},
    {"an object as words", "{" SOURCE ", 'set': 'N=8'}", "32 B shared"},
    {"a setting as a string", "{" SOURCE ", 'set': {'N': '2 * 4'}}", "32 B shared"},
    {"an array as a string", "{" SOURCE ", 'flags': '[\\'-DN=16\\', \\'-w\\']'}", "64 B shared"},
    {"an array as words", "{" SOURCE ", 'flags': '-w -DN=16'}", "64 B shared"},
    {"a number as a string", "{" SOURCE ", 'timeout_s': ' 40.5 '}", " 4 B shared"},
    {"null and empty for unused", "{" SOURCE ", 'file': '', 'set': null, 'flags': '', 'timeout_s': null}",
     " 4 B shared"},
    {"all of them as a string", "'{\\'source\\': \\'__global__ void k() {}\\'}'", " 0 B shared"},
};

TEST_TABLE(a_call_takes, accepted) {
  const char *text = text_at(compile(row->arguments), "content.0.text");
  assert_contains(text, "pass: ");
  assert_contains(text, row->shared);
}

static const struct {
  const char *name, *arguments, *message;
} refused[] = {
    {"none", "null", "send `file`"},
    {"an empty string", "''", "send `file`"},
    {"an array", "[1]", "the arguments must be an object"},
    {"a misspelt name", "{'sorce': 'x'}", "no argument `sorce` (did you mean `source`?)"},
    {"another tool's argument", "{'pytorch': true}", "the arguments are: file, source,"},
    {"a wrong type", "{'source': ['x']}", "`source` must be of type string, not [\"x\"]"},
    {"words for a number", "{'timeout_s': 'soon'}", "`timeout_s` must be of type number, not \"soon\""},
    {"too little", "{'timeout_s': '0'}", "`timeout_s` must be 0.01 or more"},
    {"too much", "{'timeout_s': 1e9}", "`timeout_s` must be 86400 or less"},
    {"an unknown choice", "{'format': 'xml'}", "must be one of [\"text\",\"json\"], not \"xml\""},
    {"a cut object in a string", "{'set': '{\\'N\\': '}", "`set` must be of type object"},
    {"a number among flags", "{'flags': [3]}", "`flags` takes strings, not 3"},
    {"a NUL", "{'file': 'a.cu\\u0000.txt'}", "`file` holds a NUL character"},
    {"a setting that is no name", "{'set': {'a b': 1}}", "\"a b\", which is not a name"},
    {"a setting of two lines", "{'set': {'N': '1\\n#error'}}", "one line of C++"},
    {"a missing file", "{'file': 'no/such.cu'}", "no/such.cu"},
    {"a number for a string", "{" SOURCE ", 'device': 99}", "`device` is \"99\""},
};

TEST_TABLE(a_call_says_what_is_wrong_with, refused) {
  json_t *result = compile(row->arguments);
  assert_at(result, "isError", "true");
  assert_contains(text_at(result, "content.0.text"), row->message);
}

TEST(an_error_that_quotes_a_long_value_is_still_text) {
  Text name = {test_arena};
  for (int i = 0; i < 5000; i++) text_add(&name, "\u20AC");
  assert_contains(text_at(compile(FORMAT("{'%s': 1}", name.data)), "content.0.text"), "the arguments are");
  const char *text = text_at(compile(FORMAT("{" SOURCE ", 'flags': ['%s']}", name.data)), "content.0.text");
  assert_contains(text, "the flag \"\u20AC");
  assert_between(strlen(text), 1, 10000);
}

TEST(a_compile_error_is_a_result) {
  json_t *result = compile("{'source': '__global__ void k() { nope(); }', 'format': 'json'}");
  assert_null(at(result, "isError"));
  assert_at(result, "structuredContent.verdict", "fail");
  assert_at(result, "structuredContent.findings.0.rule", "compile-error");
}

TEST(text_is_cut_at_10_kb_and_says_how_to_get_the_rest) {
  enum { KERNELS = 30 };
  Text name = {test_arena}, source = {test_arena};
  text_repeat(&name, 'k', 400);
  for (int i = 1; i <= KERNELS; i++) text_printf(&source, "__global__ void %s_%d() {}\\n", name.data, i);
  const char *last = FORMAT("k_%d()", KERNELS);
  const char *text = text_at(compile(FORMAT("{'source': '%s'}", source.data)), "content.0.text");
  assert_between(strlen(text), 9000, 10000);
  assert_contains(text, "(cut here; `detail: full` gives the rest)");
  assert_lacks(text, last);
  text = text_at(compile(FORMAT("{'source': '%s', 'detail': 'full'}", source.data)), "content.0.text");
  assert_contains(text, last);
  assert_lacks(text, "cut here");
}
