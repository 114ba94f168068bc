// What the compiler module reads from a source and from its code.
#include "engine/compiler/cache.h"
#include "engine/compiler/compile.h"
#include "engine/compiler/cubin.h"
#include "engine/compiler/kernels.h"
#include "engine/compiler/ptx_lines.h"
#include "tests/support/test.h"

static Source source_of(const char *text) {
  Source source;
  Task *task = new_task();
  require(source_load(task, scratch_file("", NULL), NULL, text, (Flags){0}, &source), "%s",
          task->failure.message);
  source_keep_device_code(test_arena, &source, (Wanted){""});
  return source;
}

static const struct {
  const char *name, *text, *tokens;
} texts[] = {
    {"a launch", "k<a<b>><<<1,2>>>(x->y)", "k < a < b >> <<< 1 , 2 >>> ( x -> y )"},
    {"numbers", "1'000+.5e-3f-0x1p+2..x", "1'000 + .5e-3f - 0x1p+2..x"},
    {"comments", "a/*//*/b// c \\\nd\ne/ /f", "a b e / / f"},
    {"quotes", "\"/*\\\"\"'\"'L'\\''u8\"x\"", "\"/*\\\"\" '\"' L'\\'' u8\"x\""},
    {"a raw string", "R\"x()\"\n)x\"y", "R\"x()\"\n)x\" y"},
    {"an apostrophe in prose", "#error don't\nx", "# error don 't x"},
    {"a backslash at the end", "\"\\", "\"\\"},
};

TEST_TABLE(lexer, texts) {
  Tokens tokens = lex(test_arena, row->text, 1, 1).tokens;
  Text text = {test_arena};
  FOR_EACH (token, tokens)
    if (token->kind != TOKEN_END) text_item(&text, " ", "%s", token_text(test_arena, token));
  assert_string_equal(text.data, row->tokens);
}

TEST(outline_lists_what_is_at_file_level) {
  Source source =
      source_of("#define A (1)\n#define F(x) x\n"
                "constexpr int B = f(1, 2), C{3};\nconst dim3 D(4, 5);\n"
                "enum class E : int { G = max(1, H), I };\n"
                "struct __align__(16) S : Base<1> { static constexpr int member = 1; };\n"
                "typedef struct { int x; } T;\nusing U = T *;\n"
                "#if A\n__global__ void k(int a) {\n#else\n__global__ void k(long a) {\n#endif\n"
                "  const int local = 1; }\n"
                "namespace n { template <int N = (1 > 2)> __global__ void __launch_bounds__(N) t() {} }\n"
                "extern \"C\" { __global__ void declared(); __global__ void c() {} }\n");
  static const char *const kinds[] = {"macro", "macro()",   "constant", "enumerator",
                                      "type",  "namespace", "kernel",   "template"};
  Text text = {test_arena};
  FOR_EACH (found, source.outline.declarations) {
    text_item(&text, "; ", "%s %s%s", kinds[found->kind], found->scope, found->name);
    if (found->value.first) text_printf(&text, "=%s", span_text(test_arena, found->value));
  }
  assert_string_equal(text.data,
                      "macro A=(1); macro() F=x; constant B=f(1, 2); constant C=3; constant D=4, 5; type E; "
                      "enumerator G=max(1, H); enumerator I; type S; type T; type U=T *; kernel k; "
                      "namespace n; template n::t; kernel c");
}

static Compilation start(Task *task, const Source *source, Rendering rendering, int capability) {
  Unit unit = source_unit(test_arena, source, (Target){capability}, rendering);
  LIST_PUSH(test_arena, &unit.options, "-lineinfo");
  Compilation compilation;
  require(compile_start(task, &unit, &compilation), "%s", task->failure.message);
  return compilation;
}

static bool is_cached(const char *text, Rendering rendering) {
  Task *task = new_task();
  Source source = source_of(text);
  Compilation compilation = start(task, &source, rendering, 80);
  bool hit = !compilation.worker;
  assert_true(compile_finish(task, &compilation) && compilation.build.ok);
  return hit;
}

TEST(cache_is_keyed_on_what_the_compiler_sees) {
  const char *text = "__global__ void cached(int *x) { *x = 1; } // one";
  assert_false(is_cached(text, RENDER_WHOLE));
  assert_true(is_cached(replaced(text, "one", "two"), RENDER_WHOLE));
  assert_false(is_cached(replaced(text, "1", "2"), RENDER_WHOLE));
  assert_false(is_cached(text, RENDER_SKELETON));
  assert_true(is_cached(replaced(text, "1", "\n2"), RENDER_SKELETON));
  assert_false(is_cached(replaced(text, "int", "long"), RENDER_SKELETON));
}

TEST(cache_drops_damaged_and_surplus_entries) {
  Bytes value = {(const uint8_t *)"value", 5}, read;
  Hash key = {.high64 = 1, .low64 = 0xabcdef};
  cache_write(test_arena, key, value);
  assert_true(cache_read(test_arena, key, &read));
  assert_memory_equal(read.data, "value", 6);
  scratch_file("cuda-mcp/00000000000000010000000000abcdef", "sixteen bytes of hash, then a value");
  assert_false(cache_read(test_arena, key, &read));
  cache_write(test_arena, key, value);
  cache_trim(test_arena, 0);
  assert_false(cache_read(test_arena, key, &read));
}

static const char INLINING[] = "#include \"helper.h\"\n"
                               "__global__ void first(float *x) {\n"
                               "  x[0] = cube(x[1]);\n"
                               "  atomicAdd(x + 2, 1);\n"
                               "}\n"
                               "__global__ void second(int *x) {\n"
                               "  __syncthreads();\n"
                               "  x[0] = __shfl_xor_sync(~0u, x[1], 1);\n"
                               "}\n";

static const struct {
  const char *name;
  int capability;
} chips[] = {{"sm_75", 75}, {"sm_90", 90}, {"sm_100", 100}};

static const char *place_text(Location location) {
  return FORMAT("%s:%d", basename(location.file), location.line);
}

static Strings places_in(const CodeLines *lines, const char *symbol) {
  enum { INSTRUCTION_BYTES = 16, MOST_BYTES = 1024 };
  Strings places = {0};
  for (uint64_t offset = 0; offset < MOST_BYTES; offset += INSTRUCTION_BYTES) {
    Location location = code_lines_locate(lines, symbol, offset);
    require(location.file, "%s has no line at %lu", symbol, offset);
    strings_intern(test_arena, &places, place_text(location));
  }
  return places;
}

TEST_TABLE(code_has_the_users_lines, chips) {
  if (row->capability >= 100) skip_before_cuda(12080);
  scratch_file("helper.h", "__device__ inline float cube(float x) {\n  return x * x * x;\n}\n");
  Task *task = new_task();
  Source source = source_of(INLINING);
  Compilation compilation = start(task, &source, RENDER_WHOLE, row->capability);
  assert_true(compile_finish(task, &compilation) && compilation.build.ok);

  CodeLines lines = cubin_lines(test_arena, &source, compilation.build.cubin);
  const char *first = str_join(test_arena, places_in(&lines, "_Z5firstPf"), " "),
             *second = str_join(test_arena, places_in(&lines, "_Z6secondPi"), " ");
  assert_contains(first, "helper.h:2");
  assert_contains(first, "source.cu:4");
  assert_lacks(first, "source.cu:8");
  assert_contains(second, "source.cu:8");
  assert_lacks(second, "helper.h");
  assert_null(code_lines_locate(&lines, "third", 0).file);

  Text places = {test_arena};
  PtxLines ptx = ptx_lines_read(test_arena, &source, compilation.build.ptx);
  FOR_EACH (line, ptx)
    if (word_is_in(line->opcode, strcspn(line->opcode, "."), "mul atom red shfl"))
      text_item(&places, " ", "%s", place_text(line->location));
  assert_string_equal(places.data, "helper.h:2 helper.h:2 source.cu:4 source.cu:8");
}
