// Texture objects, from the script to the texels that a kernel gets.
#include "tests/support/call.h"

#define AT "int i = blockIdx.x, j = threadIdx.x, at = i * blockDim.x + j; "
#define KERNEL(type, body) "__global__ void k(" type " *y, cudaTextureObject_t t) {\n" AT body "\n}\n"
#define COPY KERNEL("float", "y[at] = tex2D<float>(t, j, i);")
#define IMAGE(width) "int h = 5, w = " #width "; float x[h][w] = random(); float y[h][w];\n"
#define BOTH_WAYS                                                                                            \
  "__global__ void k(float *y, cudaTextureObject_t a, cudaTextureObject_t b) {\n" AT                         \
  "y[j] = tex1Dfetch<float>(a, j) + tex1D<float>(b, j + 1);\n}\n"
#define LINE "float x[33] = random(); float y[33];\n"
#define WRITE_THEN_READ COPY "__global__ void twice(float *x) {" AT "x[at] *= 2; }\n"

static const struct {
  const char *name, *source, *launch, *arguments;
} right[] = {
    {"aligned rows", COPY,
     IMAGE(64) "cudaTextureObject_t t = texture(x); k<<<h, w>>>(y, t); expect y[i][j] = x[i][j];"},
    {"odd rows", COPY, IMAGE(13) "k<<<h, w>>>(y, texture(x)); expect y[i][j] = x[i][j];"},
    {"what earlier launches wrote", WRITE_THEN_READ,
     IMAGE(13) "auto t = texture(x); k<<<h, w>>>(y, t); twice<<<h, w>>>(x); k<<<h, w>>>(y, t); expect "
               "y[i][j] = 2 * x[i][j];"},
    {"a struct's members",
     "struct Job { int shift; cudaTextureObject_t t[2]; float *y; };\n"
     "__global__ void k(Job job) {" AT "job.y[at] = tex2D<float>(job.t[j % 2], j + job.shift, i); }",
     IMAGE(13) "float z[h][w] = -1; Job job = {2, {texture(x), texture(z)}, y}; k<<<h, w>>>(job);"
               "expect y[i][j] = j % 2 ? -1 : x[i][min(j + 2, w - 1)];"},
    {"fetches outside give zero", KERNEL("int", "y[j] = tex1Dfetch<int>(t, j - 2);"),
     "int x[200000] = i + 1; int y[9]; k<<<1, 9>>>(y, texture(x)); expect y[i] = max(i - 1, 0);",
     "'flags': ['-G']"},
    {"fetches from rows", KERNEL("float", "y[at] = tex1Dfetch<float>(t, at);"),
     IMAGE(13) "k<<<h, w>>>(y, texture(x)); expect y[i][j] = x[i][j];"},
    {"each kernel gets the kind that it reads",
     KERNEL("float",
            "y[j] = tex1D<float>(t, j + 1);") "__global__ void add(float *y, cudaTextureObject_t t) {" AT
                                              "y[j] += tex1Dfetch<float>(t, j); }",
     LINE "auto t = texture(x); k<<<1, 33>>>(y, t); add<<<1, 33>>>(y, t); expect y[i] = x[i] + x[min(i + 1, "
          "32)];"},
    {"both kinds in one kernel", BOTH_WAYS,
     LINE "k<<<1, 33>>>(y, texture(x), texture(x, point)); expect y[i] = x[i] + x[min(i + 1, 32)];"},
    {"filtering around the edge", KERNEL("float", "y[j] = tex1D<float>(t, (j + 1) / 32.f);"),
     "float x[32] = random(); float y[32]; k<<<1, 32>>>(y, texture(x, linear, normalized, wrap)); expect "
     "y[i] = (x[i] + x[(i + 1) % 32]) / 2;"},
    {"filtered bytes are fractions", KERNEL("float4", "y[at] = tex2D<float4>(t, j + .5f, i + .5f);"),
     "uchar4 x[3][5] = random(0, 256); float4 y[3][5]; k<<<3, 5>>>(y, texture(x, linear)); expect y[i][j].z "
     "= x[i][j].z / 255.0;"},
    {"the size",
     KERNEL("int", "asm(\"txq.width.b32 %0, [%2]; txq.height.b32 %1, [%2];\" : \"=r\"(y[0]), \"=r\"(y[1]) : "
                   "\"l\"(t));"),
     "float x[5][13] = 0; int y[2]; k<<<1, 1>>>(y, texture(x)); expect y[i] = i ? 5 : 13;"},
};

TEST_TABLE(a_texture_reads_its_buffer, right) {
  assert_at(call_on("cuda_run", row->source, row->launch, row->arguments ? row->arguments : ""), "verdict",
            "pass");
}

static const struct {
  const char *name, *source, *launch, *advice;
} refused[] = {
    {"a buffer for a texture", COPY, IMAGE(8) "k<<<h, w>>>(y, x);", "write `texture(x)`"},
    {"a texture for a buffer", COPY, IMAGE(8) "k<<<h, w>>>(texture(x), 0);",
     "is a texture, but float * is needed"},
    {"no buffer", COPY, "auto t = texture();", "over a whole buffer"},
    {"part of a buffer", COPY, IMAGE(8) "auto t = texture(x + 1);", "over a whole buffer"},
    {"three dimensions", COPY, "float x[2][2][2]; auto t = texture(x);", "1 or 2 dimensions"},
    {"three channels", COPY, "float3 x[2]; auto t = texture(x);", "cannot hold float3"},
    {"doubles", COPY, "double x[2]; auto t = texture(x);", "cannot hold double"},
    {"filtered words", COPY, "int x[2]; auto t = texture(x, linear);", "cannot be filtered"},
    {"wrapped texel coordinates", COPY, "int x[2]; auto t = texture(x, wrap);", "`wrap` needs `normalized`"},
    {"an unknown option", COPY, "int x[2]; auto t = texture(x, mirror);", "options are"},
    {"too many rows", COPY, "float x[70000][1], y[1]; k<<<1, 1>>>(y, texture(x));",
     "too large for a texture"},
    {"one kind for both", BOTH_WAYS, LINE "k<<<1, 33>>>(y, texture(x), texture(x));",
     "write `texture(x, point)`"},
    {"arithmetic", COPY, "int x[2]; auto t = texture(x) + 1;", "is not a number"},
};

TEST_TABLE(a_faulty_texture_is_explained, refused) {
  assert_contains(text_at(call_on("cuda_run", row->source, row->launch, ""), "error"), row->advice);
}

TEST(the_emulator_names_a_misused_texture) {
  json_t *report = call_on("cuda_run", COPY, IMAGE(8) "k<<<h, w>>>(y, 77);", "'device': 'emulator'");
  assert_contains(text_at(report, "findings.0.message"), "0x4d, which is no texture object");
  report = call_on("cuda_run", BOTH_WAYS, LINE "k<<<1, 33>>>(y, texture(x, point), texture(x));",
                   "'device': 'emulator'");
  assert_contains(text_at(report, "findings.0.message"), "over x, which is not for tex1Dfetch");
  assert_at(report, "findings.0.line", "2");
}

TEST(texels_that_a_skipped_block_might_have_written_give_no_finding) {
  const char *source = COPY "__global__ void slow(float *x) {" AT
                            "float s = 0; for (int n = 0; n < 200000; n++) s = s / 2 + 1; x[at] = s; }";
  const char *launch = "float x[4000][32] = 0; float y[4000][32]; slow<<<4000, 32>>>(x); k<<<4000, 32>>>(y, "
                       "texture(x)); expect y[i][j] = 2;";
  json_t *report = call_on("cuda_run", source, launch, "'device': 'emulator', 'timeout_s': 4");
  assert_at(report, "verdict", "incomplete");
  finding_of(report, "sampled");
}

// Adds up hashes of what one instruction gives at coordinates inside, outside, on the steps of the weights,
// and at the values in `odd`.
static const char SAMPLER[] =
    "__device__ unsigned mix(unsigned h) { h *= 0x9e3779b1; h ^= h >> 15; h *= 0x85ebca6b; return h ^ h >> "
    "13; }\n"
    "__device__ float coordinate(unsigned h, int extent, bool is_normalized) {\n"
    "  const float odd[] = {NAN, INFINITY, -INFINITY, 1e30f, -1e-30f, -1e-40f, -0.f, 1};\n"
    "  float x = __fmul_rn(int(mix(h) % (extent * 1024u)) - extent * 256, h & 1 ? 1 / 512.f : 1 / 509.f);\n"
    "  return h % 61 < 2 ? odd[h >> 8 & 7] : is_normalized ? __fdiv_rn(x, extent) : x;\n"
    "}\n"
    "__global__ void k(unsigned *sum, cudaTextureObject_t t, int w, int h, bool is_normalized) {\n"
    "  unsigned i = blockIdx.x * blockDim.x + threadIdx.x + 1, a = 0, b = 0, c = 0, d = 0;\n"
    "  float x = coordinate(mix(i), w, is_normalized), y = coordinate(mix(~i), h, is_normalized);\n"
    "  asm(FORM : \"+r\"(a), \"+r\"(b), \"+r\"(c), \"+r\"(d) : \"l\"(t), \"f\"(x), \"f\"(y), \"r\"(int(x)), "
    "\"r\"(int(y)));\n"
    "  atomicAdd(sum, mix(mix(mix(mix(i + a) + b) + c) + d));\n"
    "}\n";

#define INTO " {%0, %1, %2, %3}, "
#define AT_XY INTO "[%4, {%5, %6}]"
#define FETCH "tex.1d.v4.u32.s32" INTO "[%4, {%7}];"
#define TEX_1D "tex.1d.v4.f32.f32" INTO "[%4, {%5}];"
#define TEX_2D "tex.2d.v4.u32.f32" AT_XY ";"
#define SMALL "7, w = 13"
#define WIDE_RANGE "random() * (1 << (i * w + j) * 5 % 14) / 128"
#define ODD_VALUES                                                                                           \
  "(i * w + j) % 11 == 0 ? INFINITY : (i * w + j) % 17 == 0 ? NAN : i < 2 ? -1e-40 : i < 4 ? random() * "    \
  "3e-38 : random() * 1e-5"

static const struct {
  const char *name, *form, *type, *contents, *options, *size;
  unsigned sum; // As an H100 gives it.
} recorded[] = {
    {"fetched float2", FETCH, "float2", "random()", "", "1, w = 100", 2043296557},
    {"fetched char4", FETCH, "char4", "random(-128, 128)", "", "1, w = 100", 1610361526},
    {"point float", TEX_2D, "float", ODD_VALUES, "", SMALL, 3757795102},
    {"point half2, normalized", TEX_2D, "half2", "random()", ", normalized", SMALL, 2071240504},
    {"point short, wrapped", TEX_2D, "short", "random(-32768, 32768)", ", normalized, wrap", SMALL,
     1236290607},
    {"point uint4, 1-D", TEX_1D, "uint4", "random(0, 1 << 30)", ", normalized", "1, w = 1000", 3715583810},
    {"linear float4", TEX_2D, "float4", WIDE_RANGE, ", linear", SMALL, 998996995},
    {"linear float, odd values", TEX_2D, "float", ODD_VALUES, ", linear", SMALL, 307010448},
    {"linear half, odd values", TEX_2D, "half", ODD_VALUES, ", linear", SMALL, 2853841706},
    {"linear half2, wrapped", TEX_2D, "half2", WIDE_RANGE, ", linear, normalized, wrap", SMALL, 1585335146},
    {"linear uchar4", TEX_2D, "uchar4", "random(0, 256)", ", linear", SMALL, 3143573759},
    {"linear char2", TEX_2D, "char2", "random(-128, 128)", ", linear", SMALL, 3873626376},
    {"linear ushort", TEX_2D, "ushort", "random(0, 65536)", ", linear", SMALL, 322760298},
    {"linear short4", TEX_2D, "short4", "random(-32768, 32768)", ", linear", SMALL, 1555492811},
    {"linear, long", TEX_1D, "float", "random()", ", linear, normalized", "1, w = 100003", 1804843504},
    {"linear, wide and low", TEX_2D, "float", "random()", ", linear, normalized", "9, w = 9001", 4022407201},
    {"linear, tall and narrow", TEX_2D, "float", "random()", ", linear, normalized", "9001, w = 9",
     966560499},
    {"a level", "tex.level.2d.v4.f32.f32" AT_XY ", 2.5;", "float", "random()", ", linear", SMALL, 4058810203},
    {"gradients and an offset", "tex.grad.2d.v4.f32.f32" AT_XY ", {3.0, 0.5}, {0.25, 7.0}, {-2, 3};", "float",
     "random()", ", linear", SMALL, 3811678351},
    {"integer coordinates", "tex.2d.v4.f32.s32" INTO "[%4, {%7, %8}];", "char4", "random(-128, 128)",
     ", linear", SMALL, 2043292428},
    {"half results", "tex.2d.v2.f16x2.f32 {%0, %1}, [%4, {%5, %6}];", "float4", "random()", "", SMALL,
     1724583237},
    {"gathered", "tld4.g.2d.v4.f32.f32" AT_XY ";", "float2", "random()", "", SMALL, 975207066},
    {"gathered and wrapped", "tld4.a.2d.v4.u32.f32" AT_XY ";", "uchar4", "random(0, 256)",
     ", normalized, wrap", SMALL, 1452270119},
};

TEST_TABLE(texels_are_those_of_an_h100, recorded) {
  const char *launch = FORMAT("int h = %s; %s x[h][w] = %s; unsigned sum[1] = 0;"
                              "k<<<32, 128>>>(sum, texture(x%s), w, h, %d); expect sum = %uu;",
                              row->size, row->type, row->contents, row->options,
                              !!strstr(row->options, "normalized"), row->sum);
  json_t *report = call_on("cuda_run", FORMAT("#define FORM \"%s\"\n%s", row->form, SAMPLER), launch, "");
  assert_at(report, "verdict", "pass");
}
