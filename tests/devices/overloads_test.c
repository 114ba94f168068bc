// Which kernel a launch means. Each writes its own number.
#include "tests/support/call.h"

static const char SOURCE[] =
    "#include <cuda_fp16.h>\n"
    "constexpr int SEVEN = 7;\n"
    "__global__ void over(int *y, const float *x) { *y = 1; }\n"
    "__global__ void over(int *y, const double *x) { *y = 2; }\n"
    "__global__ void over(int *y, int a) { *y = 3; }\n"
    "__global__ void over(int *y, float a) { *y = 4; }\n"
    "__global__ void over(int *y, int a, int b, int c = 2) { *y = a + b + c; }\n"
    "template <class T> __global__ void over(int *y, const T *__restrict__ x) { *y = 10 + sizeof(T); }\n"
    "__global__ void later(int *y, int a = SEVEN, float b = 0.5f, const int *p = nullptr);\n"
    "__global__ void later(int *out, int a, float b, const int *p) { *out = a * 10 + 4 * b + !!p; }\n"
    "namespace outer::inner {\n"
    "constexpr int LIFT = 30;\n"
    "struct Pair { int a, b; };\n"
    "enum Mode { SLOW, FAST };\n"
    "__global__ void deep(int *y, int lift = LIFT, Mode mode = FAST) { *y = lift + mode; }\n"
    "__global__ void twin(int *y, Pair pair) { *y = pair.b; }\n"
    "__global__ void twin(int *y, float *x) { *y = 41; }\n"
    "__global__ void both(int *y) { *y = 51; }\n"
    "__global__ void hidden(int *y) { *y = 61; }\n"
    "}\n"
    "namespace other { __global__ void both(int *y) { *y = 52; } }\n"
    "namespace { __global__ void unnamed(int *y) { *y = 70; } }\n"
    "__global__ void hidden(int *y) { *y = 62; }\n"
    "template <class T> __global__ void size(int *y, T a, const T *x) { *y = sizeof(T); }\n"
    "template <int N, typename T, int M = 2 * N, class U = T> __global__ void mixed(int *y, T *x, U u = 1) { "
    "*y = M + sizeof(T) + 100 * sizeof u; }\n"
    "template <class T, int N> struct Row { T at[N]; };\n"
    "template <class T, int N> __global__ void rows(int *y, const Row<T, N> *x) { *y = N * 10 + sizeof(T); "
    "}\n"
    "template <bool B> struct Flag {};\ntemplate <bool B> using Alias = Flag<B>;\n"
    "template <class T, bool B> __global__ void flagged(T *y, Alias<B>) { *y = 100 + B; }\n"
    "template <class P> __global__ void any(int *y, P p) { *y = sizeof *p; }\n"
    "template <class... A> __global__ void pack(int *y, A... a) { *y = (sizeof a + ...); }\n"
    "template <int N = 9> __global__ void plain(int *y) { *y = N; }\n"
    "template <int N> __global__ void unknown(int *y) { *y = N; }\n"
    "__global__ void norm(int *y) { *y = 90; }\n"
    "#ifdef WIDE\n__global__ void armed(int *y, long long a) { *y = 81; }\n"
    "#else\n__global__ void armed(int *y, int a) { *y = 82; }\n#endif\n";

static const struct {
  const char *name, *launch;
  int result;
  const char *error;
} launches[] = {
    {"by a buffer's type", "over<<<1, 1>>>(y, d)", 2},
    {"a plain kernel before a template", "over<<<1, 1>>>(y, f)", 1},
    {"a template where nothing else fits", "over<<<1, 1>>>(y, h + 1)", 12},
    {"a template that is asked for", "over<float><<<1, 1>>>(y, f)", 14},
    {"by a tag that is an alias", "flagged<<<1, 1>>>(y, Alias<true>{})", 101},
    {"by an integer", "over<<<1, 1>>>(y, 1)", 3},
    {"by a float", "over<<<1, 1>>>(y, 1.0f)", 4},
    {"by a promotion", "over<<<1, 1>>>(y, (short)1)", 3},
    {"by the count, with a default", "over<<<1, 1>>>(y, 10, 20)", 32},
    {"a prototype's defaults", "int SEVEN = 1; later<<<1, 1>>>(y)", 72},
    {"some of the defaults", "later<<<1, 1>>>(y, 1, 1)", 14},
    {"a namespace's defaults", "outer::inner::deep<<<1, 1>>>(y)", 31},
    {"a namespace that is left out", "deep<<<1, 1>>>(y, 1)", 2},
    {"overloads in a namespace", "inner::twin<<<1, 1>>>(y, {1, 40})", 40},
    {"one of two namespaces", "other::both<<<1, 1>>>(y)", 52},
    {"the global one", "hidden<<<1, 1>>>(y)", 62},
    {"an unnamed namespace", "unnamed<<<1, 1>>>(y)", 70},
    {"deduced from the buffer", "size<<<1, 1>>>(y, 2.0, h)", 2},
    {"deduced from a cast", "size<<<1, 1>>>(y, {}, (float4 *)f)", 16},
    {"deduced from a namespace's struct", "outer::inner::Pair p[1]; size<<<1, 1>>>(y, {}, p)", 8},
    {"given, deduced and default", "mixed<3><<<1, 1>>>(y, d)", 814},
    {"deduced after a default", "mixed<3><<<1, 1>>>(y, d, 'a')", 114},
    {"deduced from a template's arguments", "Row<short, 3> r[2]; rows<<<1, 1>>>(y, r)", 32},
    {"deduced as a pointer", "any<<<1, 1>>>(y, d)", 8},
    {"a pack", "pack<<<1, 1>>>(y, 1, 2.0, f)", 20},
    {"only defaults", "plain<<<1, 1>>>(y)", 9},
    {"a name that the math library has too", "norm<<<1, 1>>>(y)", 90},
    {"one arm of an #if", "armed<<<1, 1>>>(y, 1ll)", 82},
    {"two that fit", "over<<<1, 1>>>(y, 1.0)", .error = "equally well"},
    {"two namespaces", "both<<<1, 1>>>(y)", .error = "other::both(int *y)"},
    {"none that fits", "over<<<1, 1>>>(f, 1)", .error = "over(int *y, int a): `f` holds float"},
    {"too few for the defaults", "later<<<1, 1>>>()", .error = "takes 4 arguments, but this gives 0"},
    {"nothing to deduce from", "unknown<<<1, 1>>>(y)", .error = "give every template argument"},
};

TEST_TABLE(overloads_choose, launches) {
  const char *launch =
      FORMAT("int y[1]; float f[4]; double d[4]; half h[4];\n%s;\nexpect y = %d;", row->launch, row->result);
  json_t *report = call_on("cuda_run", SOURCE, launch, "");
  if (row->error)
    require(strstr(text_at(report, "error"), row->error), "expected \"%s\" in:\n%s", row->error,
            dump(report));
  else
    assert_at(report, "verdict", "pass");
}
