// cuda_compile, from a request to its report.
#include "tests/support/call.h"

#include <unistd.h>

#define EMPTY "__global__ void k() {}\n"
#define SHARED(count)                                                                                        \
  "__global__ void k(int *x) {\n__shared__ int s[" count "];\ns[*x] = 1; __syncthreads(); *x = s[1];\n}\n"
#define ASM(text) "asm volatile(\"" text "\");\n"
#define WGMMA "__global__ void k() {\n" ASM("wgmma.fence.sync.aligned;") "}\n"
#define TCGEN05 "__global__ void k() {\n" ASM("tcgen05.fence::before_thread_sync;") "}\n"

static json_t *compile(const char *source, const char *arguments) {
  return call_on("cuda_compile", source, NULL,
                 FORMAT("'target':'sm_90'%s%s", *arguments ? "," : "", arguments));
}

static json_t *compile_file(const char *path, const char *flags) {
  return call("cuda_compile", FORMAT("'file':'%s','target':'sm_90','flags':[%s]", path, flags));
}

static const struct {
  const char *name, *source, *line, *message, *fix;
} errors[] = {
    {"an unknown name", "/* one\n two */\n__global__ void k(int *x) {\n  *x = y; }", "4",
     "\"y\" is undefined"},
    {"after a continued macro",
     "#define A(x) \\\n  x /* a\n */ + 1\nconst char *const s = R\"(\n)\";\n#error stop", "6", "stop"},
    {"an open comment", EMPTY "/* launch", "2", "unclosed"},
    {"operands", "__global__ void k(float2 a) {\n a + a; }", "2", "operand types are: float2 + float2"},
    {"a template's use",
     "template <int N> __device__ void f() {\nstatic_assert(N > 4); }\n__global__ void k() { f<1>(); }", "2",
     "instantiated at source.cu:3"},
    {"a missing header", "\n#include \"absent.h\"", "2", "absent.h", "-I"},
    {"half without its header", "__global__ void k(half *x) {}", "1", "\"half\" is undefined",
     "<cuda_fp16.h>"},
    {"uint32_t without its header", "__global__ void k(\nuint32_t *x) {}", "2", "\"uint32_t\"", "<cstdint>"},
    {"inlined assembly", "__device__ void f() {\n" ASM("bogus;") "}\n__global__ void k() { f(); }", "2",
     "bogus"},
    {"too much shared memory", "\n" SHARED("20000"), "2", "function 'k' uses too much shared data",
     "extern __shared__"},
    {"an instruction that the target lacks", WGMMA, "2", "not supported on .target", "`target`"},
};

TEST_TABLE(compile_error, errors) {
  if (strstr(row->source, "wgmma")) skip_before_cuda(12000);
  json_t *report = compile(row->source, ""), *finding = finding_of(report, "compile-error");
  assert_at(report, "verdict", "fail");
  assert_at(finding, "file", "source.cu");
  assert_at(finding, "line", row->line);
  assert_contains(text_at(finding, "message"), row->message);
  if (row->fix) assert_contains(text_at(finding, "fix"), row->fix);
}

TEST(compile_warnings_pass) {
  json_t *report = compile("static __global__ void __launch_bounds__(1024, 64) k() {\nint unused;\n}", "");
  assert_at(report, "verdict", "pass");
  assert_at(report, "findings.0.line", "2");
  assert_at(report, "findings.1.line", "1");
  assert_contains(text_at(report, "findings.1.message"), "for entry k is out of range");
  assert_at(report, "findings.2", "(absent)");
}

TEST(compile_describes_each_kernel) {
  json_t *report = compile("#include <cstdint>\n" SHARED(
                               "100") "namespace a::b { __global__ void __launch_bounds__(64)\n"
                                      "  inner(const std::uint8_t *__restrict__ x, /* rows */ int n) {} }\n"
                                      "extern \"C\" __global__ void plain(int *x) { int v[50]; memcpy(v, x, "
                                      "200); v[*x] = 1; *x = v[x[1]]; }\n"
                                      "__global__ void twin(int) {}\n__global__ void twin(float *) {}\n",
                           "");
  assert_at(report, "summary", "source.cu compiles for sm_90: 5 kernels");
  assert_at(report, "kernels.0.signature", "k(int *x)");
  assert_at(report, "kernels.0.shared_bytes", "400");
  assert_between(number_at(report, "kernels.0.registers"), 4, 16);
  assert_at(report, "kernels.1.signature", "a::b::inner(const std::uint8_t *__restrict__ x, int n)");
  assert_at(report, "kernels.1.line", "7");
  assert_at(report, "kernels.1.shared_bytes", "0");
  assert_at(report, "kernels.2.name", "plain");
  assert_at(report, "kernels.2.stack_bytes", "200");
  assert_at(report, "kernels.2.spill_bytes", "0");
  assert_contains(dump(report), "twin(int)");
  assert_contains(dump(report), "twin(float *)");
}

static const struct {
  const char *name, *flags;
  bool spills;
} pressures[] = {
    {"with room", "'-DHOW='", false},
    {"in the kernel", "'-DHOW=','-maxrregcount=24'", true},
    {"in a function that it calls", "'-DHOW=__noinline__','--maxrregcount','24'", true},
};

TEST_TABLE(compile_spills, pressures) {
  json_t *report = compile("#define EACH _Pragma(\"unroll\") for (int i = 0; i < 64; i++)\n"
                           "__device__ HOW float f(float *x) {\n"
                           "  float v[64], s = 0; EACH v[i] = x[i]; __syncthreads();\n"
                           "  EACH s = s * v[63 - i] + v[i]; return s; }\n"
                           "__global__ void heavy(float *x) { *x = f(x); }\n" EMPTY,
                           FORMAT("'flags':[%s]", row->flags));
  assert_int_equal(number_at(report, "kernels.0.spill_bytes") > 0, row->spills);
  assert_int_equal(has_finding(report, "spills"), row->spills);
  assert_at(report, "kernels.1.spill_bytes", "0");
}

TEST(compile_instantiates_templates) {
  const char *source = "template <class T, int N> __global__ void t(T *x) { __shared__ T s[N]; s[*x] = 1; "
                       "__syncthreads(); *x = s[1]; }\n";
  json_t *unused = compile(source, "");
  assert_at(unused, "verdict", "incomplete");
  assert_at(finding_of(unused, "template-kernel"), "line", "1");
  assert_at(compile(source, "'kernel':'t<short, 8>'"), "kernels.0.shared_bytes", "16");
  json_t *launched =
      call_on("cuda_compile", source, "int n = 3; int x[1]; t<int, n><<<1, 1>>>(x);", "'set':{'n':5}");
  assert_at(launched, "kernels.0.name", "t<int, 5>");
  assert_contains(text_at(compile(source, "'kernel':'t'"), "error"), "give every template argument");
  assert_contains(text_at(compile(source, "'kernel':'u'"), "error"), "its kernels are: t");
}

TEST(compile_goes_on_without_a_faulty_script) {
  json_t *report = compile(EMPTY "/* launch\nint n = ;\n*/", "");
  assert_at(report, "kernels.0.name", "k");
  assert_contains(text_at(finding_of(report, "launch-script"), "message"), "source.cu:3:9");
}

TEST(compile_for_every_target) {
  json_t *targets = at(call("cuda_gpu_list", ""), "toolkit.targets"), *target;
  require(json_array_size(targets) > 4, "too few targets: %s", dump(targets));
  size_t index;
  json_array_foreach(targets, index, target) {
    const char *name = json_string_value(target);
    json_t *report = call_on("cuda_compile", "static_assert(__CUDA_ARCH__ == 10 * WANTED);" EMPTY, NULL,
                             FORMAT("'target':'%s','set':{'WANTED':%s}", name, name + strlen("sm_")));
    assert_at(report, "verdict", "pass");
    assert_at(report, "target", name);
  }
  const char *unknown[] = {"sm_30", "sm_80a", "sm_999"};
  for (size_t i = 0; i < COUNT_OF(unknown); i++)
    assert_contains(
        text_at(call_on("cuda_compile", EMPTY, NULL, FORMAT("'target':'%s'", unknown[i])), "error"),
        "sm_86, ");
}

static const struct {
  const char *name, *source, *arguments, *target, *verdict;
} targets[] = {
    {"a product", EMPTY, "'target':'RTX 4090'", "sm_89", "pass"},
    {"-arch", EMPTY, "'flags':['-arch','sm_80']", "sm_80", "pass"},
    {"a suffix", TCGEN05, "'target':'sm_100a'", "sm_100a", "pass"},
    {"a product's suffix", TCGEN05, "'target':'B200'", "sm_100a", "pass"},
    {"the wrong product", WGMMA, "'target':'B200'", "sm_100", "fail"},
    {"tcgen05", TCGEN05, "", "sm_100a", "pass"},
    {"wgmma", WGMMA, "", "sm_90a", "pass"},
    {"wgmma beside setmaxnreg", WGMMA "__global__ void r() {" ASM("setmaxnreg.dec.sync.aligned.u32 40;") "}",
     "", "sm_90a", "pass"},
};

TEST_TABLE(compile_target, targets) {
  if (!str_starts(row->target, "sm_8")) skip_before_cuda(str_starts(row->target, "sm_10") ? 12080 : 12000);
  json_t *report = call_on("cuda_compile", row->source, NULL, row->arguments);
  assert_at(report, "target", row->target);
  assert_at(report, "verdict", row->verdict);
  if (!*row->arguments) assert_contains(text_at(finding_of(report, "target"), "message"), row->target);
}

TEST(compile_applies_flags) {
  const char *source =
      "static_assert(A == 2 && B == 1 && __cplusplus > 202000);\n#ifdef C\n#error\n#endif\n" EMPTY;
  assert_at(compile(source, "'flags':['-DA=1','-D','A=3 "
                            "-1','--define-macro=B','-DC','-UC','-std=c++20','-O3','-lineinfo','--use_fast_"
                            "math','-Xptxas','-v','-G']"),
            "verdict", "pass");
}

static const struct {
  const char *name, *advice;
} refused_flags[] = {
    {"-ccbin=/bin/sh", "not allowed"},
    {"-include x.h", "not allowed"},
    {"-o", "not allowed"},
    {"-G=1", "not allowed"},
    {"", "not allowed"},
    {"-Xptxas=-o=x", "takes one of"},
    {"-std=c++98", "takes one of"},
    {"-I", "needs a value"},
    {"-maxrregcount=x", "takes a number"},
    {"-DA=1 -DB=2", "one flag an item"},
    {"-Ia -O3", "one flag an item"},
    {"-DA=1\\n#error", "on one line"},
};

TEST_TABLE(compile_refuses_flag, refused_flags) {
  assert_contains(text_at(compile(EMPTY, FORMAT("'flags':['%s']", row->name)), "error"), row->advice);
}

TEST(compile_places_errors_in_headers) {
  const char *header =
      scratch_file("places/inner (1): é.h", "#pragma once\n__device__ int f() {\nreturn g; }\n");
  scratch_file("places/outer.h", "#include \"inner (1): é.h\"\n");
  json_t *report =
      compile_file(scratch_file("places/k.cu", "#include \"outer.h\"\n#include \"./inner (1): é.h\"\n"), "");
  assert_at(report, "findings.0.file", header);
  assert_at(report, "findings.0.line", "3");
  assert_at(report, "findings.1", "(absent)");
}

static const struct {
  const char *name, *include;
} inclusions[] = {
    {"beside", "#include \"size.h\""},
    {"nested", "#include \"outer.h\""},
    {"by -I", "#include <size.h>"},
    {"by a macro", "#define NAME \"size.h\"\n#include NAME"},
};

TEST_TABLE(compile_sees_a_changed_header, inclusions) {
  scratch_file("cache/outer.h", "#include \"size.h\"");
  const char *path = scratch_file("cache/k.cu", FORMAT("%s\n" SHARED("SIZE"), row->include));
  const char *flags = strchr(row->include, '<') ? FORMAT("'-I%s'", scratch_file("cache", NULL)) : "";
  for (int size = 2; size <= 3; size++) {
    scratch_file("cache/size.h", FORMAT("#define SIZE %d", size));
    assert_int_equal(number_at(compile_file(path, flags), "kernels.0.shared_bytes"), 4 * size);
  }
}

TEST(compile_sees_a_header_appear) {
  const char *path = scratch_file("appear/k.cu", "#if __has_include(\"new.h\")\n" EMPTY "#endif\n");
  assert_at(compile_file(path, ""), "kernels", "[]");
  scratch_file("appear/new.h", "");
  assert_at(compile_file(path, ""), "kernels.0.name", "k");
}

TEST(compile_sees_a_header_beside_a_links_target) {
  const char *link = scratch_file("link.cu", NULL);
  assert_int_equal(symlink(scratch_file("real/k.cu", "#include \"size.h\"\n" SHARED("SIZE")), link), 0);
  for (int size = 2; size <= 3; size++) {
    scratch_file("real/size.h", FORMAT("#define SIZE %d", size));
    assert_int_equal(number_at(compile_file(link, ""), "kernels.0.shared_bytes"), 4 * size);
  }
}

TEST(compile_needs_one_source) {
  assert_contains(text_at(call("cuda_compile", ""), "error"), "send `file`");
  assert_contains(text_at(compile(EMPTY, "'file':'k.cu'"), "error"), "not both");
  assert_contains(text_at(compile_file("absent.cu", ""), "error"), "absent.cu: No such file");
  assert_contains(text_at(compile_file("tests", ""), "error"), "not a regular file");
}
