// Files as people write them: with host code, and headers that NVRTC cannot take.
#include "engine/base/toolkit.h"
#include "engine/compiler/nvcc.h"
#include "tests/support/call.h"
#include "tests/support/client.h"

#define MAIN "\nint main() { return 0; }\n"

// The kernels' names, in order.
static const char *kernels_of(const json_t *report) {
  Text names = {test_arena};
  size_t index;
  json_t *kernel;
  require(at(report, "kernels"), "it did not compile:\n%s", dump(report));
  json_array_foreach(at(report, "kernels"), index, kernel)
      text_item(&names, "; ", "%s", text_at(kernel, "name"));
  return text_string(&names);
}

static const struct {
  const char *name, *source, *kernels;
} files[] = {
    {"a whole program",
     "#include <iostream>\n#include <vector>\n#include <cuda_runtime.h>\nusing namespace std;\n#define "
     "CHECK(x) do { if (x) exit(1); } while (0)\n"
     "vector<float> data(100);\nstatic int verbose = 0;\nconst char *title = \"{\";\nvoid report(const "
     "vector<float> &);\n"
     "__global__ void k(float *y) { y[threadIdx.x] = 1; }\nint main() { float *y; CHECK(cudaMalloc(&y, 4)); "
     "k<<<1, 1>>>(y); cout << '}' << endl; }",
     "k"},
    {"a PyTorch extension",
     "#include <torch/extension.h>\n__global__ void k(torch::PackedTensorAccessor32<float, 2, "
     "torch::RestrictPtrTraits> y, const at::Half *x, half *z) {\n"
     "  CUDA_KERNEL_LOOP(i, y.size(0)) { y[i][0] = x[i] * 2; z[i] = __float2half(1); } }\n"
     "#define BIND(name) torch::Tensor name##_cuda(torch::Tensor x) { return x; "
     "}\nBIND(one)\nBIND(two)\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def(\"one\", &one_cuda); }",
     "k"},
    {"a struct with host and device members",
     "#include <string>\n#define HD __host__ __device__\nstruct Point { float x; Point() = default; HD "
     "Point(float v) : x{v} {} explicit Point(const std::string &s) : x{stof(s)} {}\n"
     " private: void print() const { puts(\"x\"); } public: HD float operator()(int) const { return x; } "
     "friend std::ostream &operator<<(std::ostream &, Point); };\n"
     "HD Point operator+(Point a, Point b) { return a.x + b.x; }\n__global__ void k(Point *p) { p[0] = p[1] "
     "+ p[2](0); }" MAIN,
     "k"},
    {"host types that device code does not need",
     "#include <map>\n#include <cublas_v2.h>\nstruct Model { std::map<int, int> layers; cublasHandle_t "
     "handle; };\ntypedef std::map<int, Model> Zoo;\nconst cublasOperation_t OP = CUBLAS_OP_N;\n"
     "enum Mode { FAST = 2 };\ntypedef struct { int n; } Size;\nconstexpr int twice(int v) { return 2 * v; "
     "}\nstatic_assert(sizeof(Model) > 1);\n__global__ void k(int *y, Size s) { __shared__ int "
     "t[twice(FAST)]; t[s.n] = 1; *y = t[1]; }" MAIN,
     "k"},
    {"the standard library in device code",
     "#include <algorithm>\n#include <cmath>\n#include <cstdint>\n#include <limits>\n#include "
     "<type_traits>\n#include <array>\n"
     "template <class T> __device__ std::enable_if_t<std::is_floating_point_v<T>, T> lowest() { return "
     "std::numeric_limits<T>::lowest(); }\n"
     "__global__ void k(float *y, std::uint8_t n) { std::array<float, 2> a{y[1], y[2]}; std::swap(a[0], "
     "a[1]); *y = std::max(std::sqrt(a[0]), lowest<float>()) + std::clamp(1.f * n, 0.f, 1.f) + std::min({1, "
     "2}); }",
     "k"},
    {"all of CUB",
     "#include <cub/cub.cuh>\n__global__ void k(int *y) { using Sum = cub::WarpReduce<int>; __shared__ "
     "Sum::TempStorage s; *y = Sum(s).Sum(*y); }",
     "k"},
    {"cuda.h",
     "#include <cuda.h>\n#if CUDA_VERSION >= 11000\n__global__ void k(const __grid_constant__ CUtensorMap "
     "map, CUdeviceptr p) {}\n#endif",
     "k"},
    {"namespaces that are opened",
     "#include <mma.h>\n#include <chrono>\nusing namespace nvcuda;\nusing namespace std::chrono;\nnamespace "
     "fs = std::filesystem;\n__global__ void k(half *x) { wmma::fragment<wmma::accumulator, 16, 16, 16, "
     "half> c; wmma::fill_fragment(c, *x); }" MAIN,
     "k"},
    {"headers for other systems",
     "#if defined(_WIN32)\n#include <windows.h>\n#elif defined(__linux__)\n#include "
     "<sys/time.h>\n#else\n#error unsupported\n#endif\n#include <GL/glew.h>\n__global__ void k() {}" MAIN,
     "k"},
    {"a brace in each arm of an #if",
     "#ifdef WIDE\nvoid run(long n) {\n#else\nvoid run(int n) {\n#endif\n  launch(n);\n#ifdef "
     "WIDE\n}\n#else\n}\n#endif\n#if 0\nit's { broken\n#endif\n__global__ void k() {}" MAIN,
     "k"},
    {"macros that make kernels and launchers",
     "#define BEGIN namespace app {\n#define END }\nBEGIN\nint counter;\n#define OP(name, sign) __global__ "
     "void name(int *y) { *y sign 1; } \\\n  void run_##name(int *y) { name<<<1, 1>>>(y); }\nOP(up, "
     "+=)\nOP(down, -=)\nEND" MAIN,
     "app::up; app::down"},
    {"device lambdas and pragmas in host code",
     "#include <thrust/device_vector.h>\nvoid fill(thrust::device_vector<int> &v) {\n#pragma omp parallel "
     "for\n  for (int i = 0; i < 2; i++) thrust::for_each(v.begin(), v.end(), [] __device__(int &x) { x = 1; "
     "}); }\n"
     "extern \"C\" { void start(void); __global__ void k() {} }\ntemplate <class T> void launch(T) "
     "{}\ntemplate void launch<int>(int);",
     "k"},
    {"overloads in namespaces",
     "namespace a { namespace { __global__ void k(int *) {} }\n__global__ void j(int *) {}\n__global__ void "
     "j(float *) {} }" MAIN,
     "a::k; a::j; a::j"},
    {"constant launches",
     "#define TILE 8\ntemplate <class T, int N> __global__ void k(T *) {}\nint main() { k<float, TILE><<<1, "
     "1>>>(0); auto f = &k<int, (2 > 1)>; }",
     "k<float, 8>; k<int, 1>"},
    {"local constants",
     "template <class T, unsigned N> __global__ void k(T *) {}\nvoid run(int n) { using Real = double; const "
     "unsigned A = 4; if (n) { constexpr auto B = A * 2; k<Real, B + 1><<<1, 1>>>(0); } else { const int B = "
     "1; k<Real, B><<<1, 1>>>(0); } }",
     "k<double, 1u>; k<double, 9u>"},
    {"launchers that are templates or macros",
     "template <class T, int N> __global__ void k(T *) {}\ntemplate <class T, int N = 3> void run(T *y) { "
     "k<T, N * 2><<<1, 1>>>(y); }\n#define RUN(n) run<int, n + 1>(0)\n"
     "template <class T> struct Solver { void go(); };\ntemplate <class T> void Solver<T>::go() { run<T>(0); "
     "}\ntemplate struct Solver<char>;\nint main() { RUN(4); }",
     "k<char, 6>; k<int, 10>"},
    {"names that a macro pastes together",
     "template <int N> __global__ void sum_f32_kernel() {}\n#define RUN(type, n) "
     "sum_##type##_kernel<(n)><<<1, 1>>>()\n#define BOTH(type) RUN(type, 1); RUN(type, 2)\nint main() { "
     "BOTH(f32); }",
     "sum_f32_kernel<1>; sum_f32_kernel<2>"},
    {"launches that cannot be instances",
     "template <int N> __global__ void k() {}\nint main(int n, char **) {\n#ifdef BIG\nk<BIG><<<1, "
     "1>>>();\n#endif\nk<2><<<1, 1>>>(); }",
     "k<2>"},
    {"PyTorch's dispatch",
     "#include <torch/extension.h>\ntemplate <class T> __global__ void k(T *) {}\nvoid run(torch::Tensor x) "
     "{ AT_DISPATCH_FLOATING_TYPES(x.type(), \"k\", ([&] { k<scalar_t><<<1, 1>>>(x.data_ptr<scalar_t>()); "
     "})); }",
     "k<float>"},
    {"defaults and explicit instances",
     "template <int N = 5> __global__ void j() {}\ntemplate <class T> __global__ void k(T) {}\ntemplate "
     "__global__ void k<short>(short);\nint main() { j<<<1, 1>>>(); }",
     "j<5>; k<short>"},
    {"a macro that configures a header",
     "#define NDEBUG\n#define __CUDA_NO_HALF_OPERATORS__\n#include <cuda_fp16.h>\n__device__ int "
     "operator+(const half &, const half &) { return 1; }\n__global__ void k(int *y, half x) { *y = x + x; "
     "}" MAIN,
     "k"},
};

TEST_TABLE(nvrtc_compiles, files) {
  json_t *report = call_on("cuda_compile", row->source, NULL, "");
  assert_string_equal(kernels_of(report), row->kernels);
  // An early CUB includes the standard library, and so goes through nvcc.
  if (toolkit_find()->version >= 12080 || !strstr(row->source, "cub::"))
    assert_false(has_finding(report, "compiler"));
  assert_at(report, "verdict", "pass");
}

static const struct {
  const char *name, *source, *text;
} errors[] = {
    {"an error after host code",
     "#include <vector>\nvoid f() {\n  std::vector<int> v; }\n__global__ void k() { nope(); }" MAIN, "nope"},
    {"an error in a device function that nothing calls",
     "#include <vector>\n\n\n__device__ int f() { return nope; }" MAIN, "nope"},
    {"a call of a host function",
     "\nint helper() { return 1; }\n\n__global__ void k(int *y) { *y = helper(); }", "helper"},
    {"a host variable", "int total;\n\n\n__global__ void k() { total++; }", "total"},
    {"a host array", "const int table[] = {1, 2};\n\n\n__global__ void k(int *y) { *y = table[*y]; }" MAIN,
     "table"},
    {"a semicolon that is missing before a kernel", "void f() {}\n\nconst int n = 5\n__global__ void k() {}",
     "expected"},
    {"an instance that is launched",
     "template <int N> __global__ void k() {\n\n\n static_assert(N > 4, \"small\"); }\nint main() { "
     "k<2><<<1, 1>>>(); }",
     "small"},
};

TEST_TABLE(the_users_line_is_named_for, errors) {
  json_t *report = call_on("cuda_compile", row->source, NULL, "");
  assert_at(report, "verdict", "fail");
  assert_at(report, "findings.0.line", "4");
  assert_contains(text_at(report, "findings.0.message"), row->text);
}

TEST(a_host_name_in_device_code_gets_advice) {
  json_t *report = call_on(
      "cuda_compile", "int helper() { return 1; }\n__global__ void k(int *y) { *y = helper(); }", NULL, "");
  assert_contains(text_at(report, "findings.0.fix"), "mark it __device__");
}

TEST(a_template_that_only_running_code_could_instantiate_is_listed) {
  json_t *report = call_on(
      "cuda_compile",
      "template <class T> __global__ void k(T *) {}\nint main() { float *y; k<<<1, 1>>>(y); }", NULL, "");
  assert_at(report, "verdict", "incomplete");
  assert_contains(text_at(finding_of(report, "template-kernel"), "fix"), "\"k<...>\"");
}

TEST(a_script_can_name_what_only_host_code_uses) {
  const char *source = "#include <iostream>\nconst int COUNT = 40;\nusing Real = float;\n__global__ void "
                       "k(float *y) { y[threadIdx.x] = 2; }\nint main() { Real *y; k<<<1, COUNT>>>(y); }";
  json_t *report = call_on("cuda_run", source, "Real y[COUNT]; k<<<1, COUNT>>>(y); expect y[i] = 2;",
                           "'set': {'COUNT': 50}");
  assert_at(report, "verdict", "pass");
  assert_at(report, "checks.0.checked", "50");
}

TEST(nvcc_takes_what_nvrtc_cannot) {
  const char *source =
      "#include <cublas_v2.h>\n#include <no_such_library.h>\n#include <sys/types.h>\ntemplate <int N> "
      "__global__ void k(u_char *y) { y[threadIdx.x] = N; }\nint main() {\n#ifdef BIG\nk<BIG><<<1, "
      "1>>>(0);\n#endif\nk<3><<<1, 1>>>(0); }";
  json_t *report = call_on("cuda_compile", source, NULL, "");
  if (!nvcc_is_installed()) return assert_at(report, "findings.0.line", "4");
  assert_string_equal(kernels_of(report), "k<3>");
  assert_contains(text_at(finding_of(report, "compiler"), "message"), "u_char");
  assert_at(call_on("cuda_run", source, "unsigned char y[8]; k<7><<<1, 8>>>(y); expect y[i] = 7;", ""),
            "verdict", "pass");
}

TEST(headers_lose_their_host_code_and_a_missing_one_is_named) {
  scratch_file("project/inc/kernels.cuh",
               "#pragma once\n#include <iostream>\n#include \"log.h\"\n__global__ void k(int *y) { *y = "
               "twice(SIZE); }\ninline void run() { log(\"x\"); }\n");
  scratch_file("project/inc/log.h",
               "#ifndef LOG_H\n#define LOG_H\n#include <string>\n#define SIZE 4\ninline void "
               "log(std::string) {}\n__device__ inline int twice(int v) { return 2 * v; }\n#endif\n");
  const char *file =
      scratch_file("project/src/main.cu", "#include \"kernels.cuh\"\nint main() {\n  k<<<1, 1>>>(0); }\n");
  json_t *without = call("cuda_compile", FORMAT("'file': '%s'", file));
  assert_at(without, "verdict", "incomplete");
  assert_contains(text_at(finding_of(without, "missing-header"), "fix"), "project/inc");
  assert_string_equal(kernels_of(call("cuda_compile", FORMAT("'file': '%s', 'flags': ['-I%s']", file,
                                                             scratch_file("project/inc", NULL)))),
                      "k");
}

static const struct {
  const char *name, *database, *flags, *shared_bytes;
} databases[] = {
    {"a command",
     "[{\"directory\": \"..\", \"file\": \"src/k.cu\", \"command\": \"nvcc -Xcompiler -fPIC -I 'my $dir' "
     "\\\"-DN=(1 + 2)\\\" -c src/k.cu\"}]",
     "", "24"},
    {"arguments",
     "[{\"directory\": \"../src\", \"file\": \"other.cu\", \"arguments\": [\"nvcc\", \"-DN=9\"]}, "
     "{\"directory\": \"../src\", \"file\": \"k.cu\", \"arguments\": [\"nvcc\", \"-isystem=../my $dir\", "
     "\"-D\", \"N=4\"]}]",
     "", "32"},
    {"CMake's file of options",
     "[{\"directory\": \".\", \"file\": \"../src/near.cu\", \"command\": \"nvcc -DN=5 --options-file "
     "includes.rsp\"}]",
     "", "40"},
    {"the caller's own define",
     "[{\"directory\": \".\", \"file\": \"../src/k.cu\", \"command\": \"nvcc -DN=5 --options-file "
     "includes.rsp\"}]",
     "\"-DN=1\"", "8"},
};

TEST_TABLE(compile_commands_gives_folders_and_defines_from, databases) {
  scratch_file("built/my $dir/size.h", "#define SIZE (2 * N)\n");
  scratch_file("built/src/k.cu", "#include <size.h>\n__global__ void k(int *y) { __shared__ volatile int "
                                 "s[SIZE]; s[*y] = 1; *y = s[1]; }\n");
  scratch_file("built/build/includes.rsp", "-I\"../my $dir\"\n");
  scratch_file("built/build/compile_commands.json", row->database);
  Client client = client_start(FORMAT("CLAUDE_PROJECT_DIR=%s", scratch_file("built", NULL)), "");
  assert_at(
      client_call(&client, "cuda_compile", json(FORMAT("{'file': 'src/k.cu', 'flags': [%s]}", row->flags))),
      "kernels.0.shared_bytes", row->shared_bytes);
  client_finish(&client);
}

TEST(macros_that_multiply_and_deep_nesting_are_read_at_once) {
  Text source = {test_arena};
  for (int level = 1; level < 60; level++)
    text_printf(&source, "#define M%d(x) M%d(x) M%d(x)\n", level, level - 1, level - 1);
  text_add(&source, "#define M0(x) void x() {}\nM59(f)\n__global__ void k() {}\nint main() {}\n");
  for (int level = 0; level < 100000; level++) text_add(&source, "struct a {");
  assert_string_equal(kernels_of(call_on("cuda_compile", source.data, NULL, "")), "k");
}

TEST(a_file_that_is_included_inside_a_declaration_is_kept_whole) {
  scratch_file("parts/values.inc", "3, FOUR,\n5");
  scratch_file("parts/body.inc", "y[threadIdx.x] = table[threadIdx.x] * SCALE;");
  scratch_file("parts/host.inc", "std::cout << 1;");
  scratch_file("parts/plain.h", "#undef DOUBLED\n");
  const char *source = "#include <iostream>\n#define DOUBLED\n#include \"plain.h\"\n#ifdef DOUBLED\n#define "
                       "SCALE 2\n#else\n#define SCALE 1\n#endif\nconst int FOUR = 4;\n"
                       "__constant__ int table[] = {\n#include \"values.inc\"\n};\n__global__ void k(int *y) "
                       "{\n#include \"body.inc\"\n}\nint main() {\n#include \"host.inc\"\n}\n"
                       "/* launch int y[3]; k<<<1, 3>>>(y); expect y[i] = 3 + i; */";
  assert_at(call("cuda_run", FORMAT("'file': '%s'", scratch_file("parts/main.cu", source))), "verdict",
            "pass");
  json_t *report =
      call("cuda_run",
           FORMAT("'file': '%s'", scratch_file("parts/main.cu", replaced(source, "body.inc", "gone.inc"))));
  assert_contains(text_at(finding_of(report, "compile-error"), "message"), "gone.inc");
}

TEST(a_kernel_that_is_not_launched_is_checked_but_not_assembled) {
  const char *source =
      "#define CHOSEN one\n__global__ void one(int *y) { *y = 1; }\nstatic __global__ void "
      "__launch_bounds__(64) other(int *y) {\n  asm volatile(\"no_such_instruction;\"); *y = 2; }";
  const char *launch = "int y[1]; CHOSEN<<<1, 1>>>(y); expect y = 1;";
  assert_at(call_on("cuda_run", source, launch, ""), "findings", "[]");
  assert_at(call_on("cuda_run", source, launch, "'kernel': 'other'"), "findings.0.line", "4");
  assert_at(call_on("cuda_run", replaced(source, "= 2", "= nope"), launch, ""), "findings.0.line", "4");
}
