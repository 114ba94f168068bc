// cuda_compile's listings, output files, tables of targets and fixes.
#include "engine/base/files.h"
#include "engine/base/toolkit.h"
#include "engine/compiler/nvcc.h"
#include "tests/support/call.h"
#include "tests/support/client.h"

static const char TWO_KERNELS[] = "#include <cuda_fp16.h>\n"
                                  "__device__ __noinline__ float root(float x) { return sqrtf(x); }\n"
                                  "__global__ void first(float *x, half *h) {\n"
                                  "  float a = __half2float(h[threadIdx.x]);\n"
                                  "  __syncthreads();\n"
                                  "  x[1] = root(a);\n"
                                  "}\n"
                                  "__global__ void second(int *x) {\n"
                                  "  atomicXor(x, *x);\n"
                                  "}\n";

static json_t *compile(const char *source, const char *arguments) {
  return call_on("cuda_compile", source, NULL, arguments);
}

static const struct {
  const char *name, *arguments, *kernel, *present, *absent;
} listings[] = {
    {"the first kernel", "'show':'ptx'", "first", "// source.cu:5: __syncthreads();\n  bar.sync 0;", "xor"},
    {"its callees", "'show':'ptx'", "first", "sqrt.rn.f32", ".loc "},
    {"a named kernel", "'show':'ptx','kernel':'second'", "second", "atom.global.xor", "bar.sync"},
    {"inlined code at its caller's line", "'show':'ptx','lines':4", "first", "cvt.f32.f16", "bar.sync"},
    {"the kernel that has the lines", "'show':'ptx','lines':'source.cu:8-10'", "second", "xor", "cvt.f32"},
    {"SASS", "'show':'sass'", "first", "MUFU.RSQ", "XOR"},
    {"SASS of a line", "'show':'sass','lines':'5'", "first", "BAR.SYNC", "STG"},
    {"SASS for debugging", "'show':'sass','lines':'2','flags':['-G']", "first", "CALL", "BAR.SYNC"},
};

TEST_TABLE(show_gives, listings) {
  if (strstr(row->arguments, "sass") && !toolkit_find()->nvdisasm) skip();
  json_t *report = compile(TWO_KERNELS, FORMAT("'target':'sm_80',%s", row->arguments));
  assert_at(report, "listing.kernel", row->kernel);
  assert_contains(text_at(report, "listing.text"), row->present);
  assert_lacks(text_at(report, "listing.text"), row->absent);
}

TEST(long_listing_is_cut_at_a_line) {
  json_t *arguments = json("{'show':'ptx','target':'sm_80'}");
  json_object_set_new(arguments, "source",
                      json_string("__global__ void k(float *x) {\n#pragma unroll\n"
                                  "for (int i = 0; i < 500; i++) x[i] *= x[i + 1]; }"));
  const char *text = call_for_text("cuda_compile", arguments);
  assert_contains(text, ";\n(cut here; `lines`");
  assert_between(strlen(text), 9000, 10000);
}

static const struct {
  const char *name, *arguments, *message;
} refusals[] = {
    {"lines alone", "'lines':'3'", "goes with `show`"},
    {"lines backwards", "'show':'ptx','lines':'9-3'", "12-20"},
    {"lines of another file", "'show':'ptx','lines':'absent.h:3'", "12-20"},
    {"a listing of two targets", "'show':'ptx','target':'sm_80,sm_86'", "one `target`"},
    {"a cubin of two targets", "'output':'k.cubin','target':'sm_80,sm_86'", ".fatbin"},
    {"a source as output", "'output':'k.cu'", "must end in"},
    {"an output elsewhere", "'output':'../k.ptx'", "workspace"},
    {"an unknown target among others", "'target':'sm_80,banana'", "banana"},
    {"a target that is too old", "'target':'sm_20'", "It knows sm_"},
};

TEST_TABLE(compile_refuses, refusals) {
  assert_contains(text_at(compile(TWO_KERNELS, row->arguments), "error"), row->message);
}

TEST(sass_has_lines_or_says_that_it_has_none) {
  if (!toolkit_find()->nvdisasm) skip();
  json_t *report = compile(TWO_KERNELS, "'target':'sm_90','show':'sass','lines':5");
  assert_contains(dump(report), toolkit_find()->version < 12000 ? "leave out `lines`" : "BAR.SYNC");
}

TEST(several_targets_give_a_table) {
  const char *source = "__global__ void k(int *x) { int unused;\n__shared__ int s[__CUDA_ARCH__];\n"
                       "s[*x] = 1; __syncthreads();\n*x = __reduce_add_sync(~0u, s[1]); }";
  json_t *report = compile(source, "'target':['sm_75','A100','sm_80','sm_90']");
  assert_at(report, "verdict", "fail");
  assert_at(report, "summary", "source.cu compiles for sm_80, sm_90, but not for sm_75");
  assert_at(report, "targets.0.compiles", "false");
  assert_at(report, "kernels.0.target", "sm_80");
  assert_at(report, "kernels.0.shared_bytes", "3200");
  assert_at(report, "kernels.1.shared_bytes", "3600");
  assert_at(report, "findings.0.line", "4");
  assert_contains(text_at(report, "findings.0.message"), "for sm_75: ");
  assert_at(report, "findings.2", "(absent)");

  assert_at(compile(source, "'target':'sm_80,sm_80'"), "target", "sm_80");

  json_t *arguments = json("{'target':'sm_75, sm_90'}");
  json_object_set_new(arguments, "source", json_string(source));
  const char *text = call_for_text("cuda_compile", arguments);
  assert_contains(text, "  sm_75    does not compile\n  sm_90 ");
  assert_contains(text, " 3600 ");
}

TEST(overloads_have_their_own_lines) {
  json_t *report = compile("__global__ void k(int *whole) {}\n\n__global__ void\nk(float *real) {}\n"
                           "#define MAKE(name) __global__ void name##_made() {}\nMAKE(a)\n",
                           "'target':'sm_80'");
  assert_at(report, "kernels.0.signature", "k(int *whole)");
  assert_at(report, "kernels.0.line", "1");
  assert_at(report, "kernels.1.signature", "k(float *real)");
  assert_at(report, "kernels.1.line", "4");
  assert_at(report, "kernels.2.line", "6");
}

// Runs cuda-mcp compile in a workspace whose name a shell would expand.
static const char *command(const char *source, const char *arguments, int expected_status) {
  scratch_file("w $HOME \"x\"/own.h", "#define FACTOR 2\n");
  scratch_file("w $HOME \"x\"/k.cu", source);
  int status;
  const char *output =
      shell(FORMAT("cd '%s' && '%s' compile k.cu %s 2>&1", scratch_file("w $HOME \"x\"", NULL),
                   path_real(test_arena, program_path()), arguments),
            &status);
  require(status == expected_status, "status %d: %s", status, output);
  return output;
}

static Bytes written(const char *name) {
  Bytes bytes;
  assert_true(
      file_read(new_task(), scratch_file(FORMAT("w $HOME \"x\"/%s", name), NULL), name, SIZE_MAX, &bytes));
  return bytes;
}

static bool written_has(const char *name, const char *part) {
  Bytes bytes = written(name);
  return memmem(bytes.data, bytes.size, part, strlen(part));
}

// After the file's own 16 bytes, each image has a header that gives its kind, its sizes and its architecture.
static const char *images_in(const char *name) {
  struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t unused[3], capability;
  } header;
  Bytes bytes = written(name);
  Text text = {test_arena};
  for (size_t at = 16; at + sizeof header <= bytes.size; at += header.header_bytes + header.bytes) {
    memcpy(&header, bytes.data + at, sizeof header);
    text_item(&text, ", ", "%s %u", header.kind == 1 ? "PTX" : "cubin", header.capability);
  }
  return text_string(&text);
}

TEST(output_writes_device_code) {
  command(TWO_KERNELS, "--target sm_80 --output out/k.ptx", 0);
  assert_true(written_has("out/k.ptx", ".target sm_80"));
  assert_contains(command(TWO_KERNELS, "--target sm_86 --output out/k.ptx", 2), "overwrite");
  command(TWO_KERNELS, "--target sm_86 --output out/k.ptx --overwrite", 0);
  assert_true(written_has("out/k.ptx", ".target sm_86"));
  command("broken", "--target sm_80 --output out/k.ptx --overwrite", 1);
  assert_true(written_has("out/k.ptx", ".target sm_86"));
  command(TWO_KERNELS, "--target sm_80 --output k.cubin", 0);
  assert_true(written_has("k.cubin", "\177ELF"));
}

TEST(output_packs_a_fat_binary) {
  if (!toolkit_find()->fatbinary) skip();
  assert_contains(command(TWO_KERNELS, "--target sm_80,sm_86 --output k.fatbin", 0), "wrote k.fatbin");
  assert_true(written_has("k.fatbin", "\x50\xed\x55\xba"));
  assert_string_equal(images_in("k.fatbin"), "cubin 80, cubin 86, PTX 86");
}

TEST(output_builds_the_whole_file) {
  if (!nvcc_is_installed()) skip();
  const char *source = "#include <cstdio>\n#include <string>\n#include \"own.h\"\nconstexpr int N = 1;\n"
                       "__global__ void k(int *x) { *x = N; }\n"
                       "int main() { printf(\"%s %d\", std::string(WORD).c_str(), FACTOR * N); }\n";
  command(source, "--target sm_80 --flags '-DWORD=\"$HOME `id` \\\"\"' --set N=21 --output program", 0);
  int status;
  assert_string_equal(shell(FORMAT("'%s'", scratch_file("w $HOME \"x\"/program", NULL)), &status),
                      "$HOME `id` \" 42");
  const char *said = command(source, "--target sm_80 --flags -DWORD=absent --output k.o", 1);
  assert_contains(said, "at k.cu:6: identifier \"absent\"");
  assert_contains(command(TWO_KERNELS, "--target sm_80 --output nothing", 1), "needs main()");
  command(TWO_KERNELS, "--target sm_80,sm_86 --output k.o", 0);
  assert_true(written_has("k.o", ".nv_fatbin"));
}

#define IN_KERNEL(code) "__global__ void k(float *x, int n) { " code " }"
#define ASSEMBLY(text) IN_KERNEL("asm volatile(\"" text "\");")

static const struct {
  const char *name, *target, *source, *fix;
} fixes[] = {
    {"wgmma", "sm_90", ASSEMBLY("wgmma.fence.sync.aligned;"), "sm_90a"},
    {"cp.async", "sm_75", ASSEMBLY("cp.async.commit_group;"), "sm_80 or later"},
    {"a shuffle with no mask", "sm_80", IN_KERNEL("*x = __shfl_down(*x, 1);"), "__shfl_down_sync"},
    {"a vote with no mask", "sm_80", IN_KERNEL("*x = __any(n);"), "__any_sync"},
    {"a warp reduction", "sm_75", IN_KERNEL("*x = __reduce_add_sync(~0u, n);"), "sm_80"},
    {"atomicMax on float", "sm_80", IN_KERNEL("atomicMax(x, 1.0f);"), "atomicCAS"},
    {"a size that varies", "sm_80", IN_KERNEL("__shared__ float s[n];"), "extern __shared__"},
    {"a shared initialiser", "sm_80", IN_KERNEL("__shared__ float s = 1;"), "__syncthreads"},
    {"two types of dynamic shared memory", "sm_80",
     "extern __shared__ int s[];\n" IN_KERNEL("extern __shared__ float s[];"), "reinterpret_cast"},
    {"a kernel's result", "sm_80", "__global__ int k() { return 1; }", "pointer"},
    {"an operand's size", "sm_80", IN_KERNEL("asm volatile(\"prefetch.global.L2 [%0];\" :: \"r\"(x));"),
     "\"l\" for 64"},
    {"half with float", "sm_80", "#include <cuda_fp16.h>\n" IN_KERNEL("half h = *x; *x = h * 2.0f;"),
     "__half2float"},
    {"a shape that wmma lacks", "sm_80",
     "#include <mma.h>\n" IN_KERNEL("nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 4, 4, 4, float> c;"),
     "16x16x16"},
    {"too much constant memory", "sm_80", "__constant__ float c[20000];\n" IN_KERNEL("*x = c[n];"), "64 KB"},
    {"too many parameters", "sm_80", "struct S { int a[10000]; };\n__global__ void k(S s) {}", "pointer"},
};

TEST_TABLE(known_error, fixes) {
  if (strstr(row->source, "wgmma")) skip_before_cuda(12000);
  if (strstr(row->source, "wmma::")) skip_before_cuda(12080); // Earlier messages do not name the type.
  json_t *finding = finding_of(compile(row->source, FORMAT("'target':'%s'", row->target)), "compile-error");
  require(strstr(text_at(finding, "fix"), row->fix), "%s", dump(finding));
}

TEST(volta_runs_or_says_which_toolkit_has_it) {
  json_t *report = call_on(
      "cuda_run", "__global__ void k(int *x) { x[threadIdx.x] = __shfl_xor_sync(~0u, threadIdx.x, 1); }",
      "int x[32]; k<<<1, 32>>>(x); expect x[i] = i ^ 1;", "'target':'V100','device':'emulator'");
  if (toolkit_find()->version >= 13000)
    assert_contains(text_at(report, "error"), "CUDA 13 dropped sm_70");
  else
    assert_at(report, "verdict", "pass");
}
