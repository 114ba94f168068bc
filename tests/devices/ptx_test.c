// cuda_run on PTX, written by hand and by a compiler.
#include "engine/compiler/compile.h"
#include "tests/support/call.h"

#define BY_HAND "tests/cases/ptx/by_hand.ptx"
#define HEAD ".version 7.0\n.target sm_70\n.address_size 64\n"

TEST(ptx_written_by_hand_runs) {
  assert_at(call("cuda_run", "'file': '" BY_HAND "'"), "verdict", "pass");
  assert_at(call_on("cuda_run", read_file(BY_HAND), NULL, "'set': {'n': 77}"), "checks.0.checked", "77");
  json_t *report = call_on("cuda_run", replaced(read_file(BY_HAND), "sub.f32", "add.f32"), NULL, "");
  assert_contains(text_at(finding_of(report, "wrong-result"), "message"), "100 of 300");
}

TEST(a_fault_in_ptx_is_at_its_own_line) {
  const char *launch = "float2 x[8] = 0; float y[8]; combine<<<1, 8>>>(y, (char *)x + 4, 7, 1);";
  json_t *report = call_on("cuda_run", read_file(BY_HAND), launch, "");
  json_t *finding = finding_of(report, "misaligned");
  assert_at(finding, "file", "source.ptx");
  assert_at(finding, "line", "38");
}

static const char *compiled(const char *source, const char *option) {
  Unit unit = {0};
  LIST_PUSH(test_arena, &unit.files, {"kernels.cu", source});
  LIST_PUSH(test_arena, &unit.options, "-arch=compute_75");
  LIST_PUSH(test_arena, &unit.options, option);
  Build build;
  require(compile_now(new_task(), &unit, &build) && build.ok, "%s does not compile", source);
  return build.ptx;
}

static const char KERNELS[] =
    "struct Job { char tag; const float *x; float2 pair; short bias; };\n"
    "namespace ns { template <class T, int N> __global__ void fill(T *y, int v) { y[threadIdx.x] = N * v; }\n"
    "template __global__ void fill<int, 2>(int *, int); template __global__ void fill<int, 3>(int *, int); "
    "}\n"
    "__device__ float calls = 1;\n"
    "__global__ void work(float *y, Job job, double d) { int i = threadIdx.x; y[i] = job.tag * job.x[i] + "
    "job.pair.y + job.bias + d + calls; }\n"
    "__global__ void look(float *y, cudaTextureObject_t t) { y[threadIdx.x] = tex1Dfetch<float>(t, "
    "threadIdx.x); }\n";

static const struct {
  const char *name, *option;
} builds[] = {{"optimised", "-lineinfo"}, {"for debugging", "-G"}};

TEST_TABLE(compiled_ptx_runs, builds) {
  const char *launch =
      "int a[4], b[4], c[4]; float x[4] = random(); float y[4], z[4];"
      "ns::fill<int, 2><<<1, 4>>>(a, -7); fill<int,3><<<1, 4>>>(b, INT_MAX / 3); "
      "_ZN2ns4fillIiLi3EEEvPT_i<<<1, 4>>>(c, 1);"
      "work<<<1, 4>>>(y, {(char)3, x, float2{0, 0.5f}, (short)-2}, 4); look<<<1, 4>>>(z, texture(x));"
      "expect a[i] = -14; expect b[i] = INT_MAX - 1; expect c[i] = 3; expect y[i] = 3 * x[i] + 3.5; expect "
      "z[i] = x[i];";
  json_t *report = call_on("cuda_run", compiled(KERNELS, row->option), launch, "");
  assert_at(report, "verdict", "pass");
  assert_at(report, "findings", "[]");
}

TEST(a_name_in_ptx_must_mean_one_kernel) {
  const char *error =
      text_at(call_on("cuda_run", compiled(KERNELS, "-w"), "int a[4]; fill<<<1, 4>>>(a, 1);", ""), "error");
  assert_contains(error, "_ZN2ns4fillIiLi2EEEvPT_i (ns::fill<int, 2>)");
}

TEST(untyped_parameters_take_the_arguments_kind) {
  const char *source =
      HEAD ".entry k(.param .b64 y, .param .b32 a, .param .b32 b) { .reg .b64 p; .reg .b32 r<2>;\n"
           "ld.param.b64 p, [y]; ld.param.b32 r0, [a]; ld.param.b32 r1, [b]; cvt.rn.f32.s32 r1, r1; "
           "st.v2.b32 [p], {r0, r1}; }";
  assert_at(
      call_on("cuda_run", source, "float y[2]; k<<<1, 1>>>(y, 1.5, -3); expect y[i] = i ? -3 : 1.5;", ""),
      "verdict", "pass");
}

TEST(old_ptx_has_the_limits_of_the_target_that_runs_it) {
  const char *source = ".version 6.0\n.target sm_50\n.address_size 64\n.entry k() { ret; }";
  assert_at(call_on("cuda_run", source, "k<<<200, 32, 60000, cooperative>>>();", ""), "verdict", "pass");
}

TEST(ptx_variables_are_filled_by_their_symbols) {
  const char *source = ".version 7.0\n.target sm_75\n.address_size 64\n.global .align 4 .u32 total[2];\n"
                       ".visible .entry k() { red.global.add.u32 [total+4], 1; ret; }\n";
  assert_at(call_on("cuda_run", source,
                    "extern int total[2] = 5; k<<<1, 32>>>(); expect total[i] = 5 + 32 * i;", ""),
            "verdict", "pass");
  assert_contains(
      text_at(call_on("cuda_run", source, "extern int total[3] = 5; k<<<1, 32>>>();", ""), "error"),
      "no variable total of 12 bytes");
}
