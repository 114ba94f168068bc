#include "engine/compiler/headers.h"

#include "engine/base/files.h"
#include "engine/base/toolkit.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

static const char C_HEADERS[] =
    "assert.h float.h inttypes.h limits.h math.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h "
    "time.h "
    "cassert cfloat cinttypes climits cmath cstddef cstdint cstdio cstdlib cstring ctime";
// Those of which device code can use a part.
static const char CPP_HEADERS[] = "algorithm array bit complex concepts functional initializer_list limits "
                                  "numbers numeric optional ratio span tuple type_traits utility";
static const char HOST_HEADERS[] = "iostream iomanip fstream sstream string vector map set unordered_map "
                                   "chrono random memory thread stdexcept unistd.h sys/* "
                                   "torch/* ATen/* c10/* pybind11/* thrust/* cublas* cudnn* cufft* cusparse* "
                                   "cusolver* curand.h nccl.h nvtx3/* nvToolsExt.h cuda_profiler_api.h";
// NVRTC has what these declare built in, or a stand-in has it.
static const char RUNTIME_HEADERS[] =
    "cuda.h cuda_runtime.h cuda_runtime_api.h cudaTypedefs.h device_launch_parameters.h device_functions.h "
    "device_atomic_functions.h "
    "vector_types.h vector_functions.h builtin_types.h math_functions.h texture_types.h sm_*_intrinsics.h "
    "cub/cub.cuh";
// The toolkit's headers that NVRTC takes.
static const char DEVICE_HEADERS[] =
    "cuda/* nv/* cub/block/* cub/warp/* cub/thread/* cub/util_*.cuh cub/config.cuh cub/version.cuh "
    "cooperative_groups* cuda_fp*.h cuda_bf16.h mma.h "
    "cuda_pipeline*.h cuda_awbarrier*.h curand_kernel.h curand_*_kernel.h math_constants.h cuComplex.h "
    "cuda_device_runtime_api.h";

// A header, or a family of them, is needed if the code that is kept has one of these names.
static const struct {
  const char *headers, *names,
      *implied; // `implied` is included for those names when another header may have brought it.
} needs[] = {
    {"cuda_fp16.h", "half half2 __half* *2half* __h[a-z]* nv_half* __nv_half* CUDART_*_FP16", "cuda_fp16.h"},
    {"cuda_bf16.h", "*bfloat16* CUDART_*_BF16", "cuda_bf16.h"},
    {"cuda_fp8.h", "__nv_fp8* __nv_cvt_* __NV_E* __NV_SAT*", "cuda_fp8.h"},
    {"mma.h", "nvcuda", "mma.h"},
    {"cooperative_groups.h", "cooperative_groups", "cooperative_groups.h"},
    {"cooperative_groups/*", "cooperative_groups"},
    {"curand_*", "curand*", "curand_kernel.h"},
    {"math_constants.h", "CUDART_PI* CUDART_INF* CUDART_NAN* CUDART_*_F CUDART_SQRT* CUDART_L*",
     "math_constants.h"},
    {"cuComplex.h", "cu*Complex* cuC[a-z]* cufft*", "cuComplex.h"},
    {"cub/*", "cub:: CUB_*"},
    {"", "cuda[A-Z]* CUDART_VERSION", "cuda_runtime.h"},
    {"cuda.h", "CU[a-z]* CUDA_VERSION cuuint* cufft*", "kernels/standins/driver.h"},
    {"torch/*", "torch:: at:: c10:: C10_* CUDA_KERNEL_LOOP* gpuAtomic* TORCH_*", "kernels/standins/torch.h"},
};

// The part of cuda::std that stands in for each part of std.
static const struct {
  const char *header, *names;
} standard[] = {
    {"limits", "numeric_limits"},
    {"type_traits",
     "is_* enable_if* conditional* remove_* add_* decay* make_signed* make_unsigned* common_type* "
     "underlying_type* *_constant true_type false_type void_t invoke_result* "
     "conjunction* disjunction* negation* alignment_of* aligned_storage* extent* rank* type_identity*"},
    {"utility", "pair make_pair declval exchange *_sequence index_sequence_for"},
    {"tuple", "tuple make_tuple tie get tuple_size* tuple_element* apply ignore"},
    {"array", "array to_array size data begin end"},
    {"complex", "complex conj real imag polar arg"},
    {"functional", "plus minus multiplies divides less greater less_equal greater_equal equal_to "
                   "not_equal_to negate bit_and bit_or bit_xor invoke"},
    {"bit", "bit_cast bit_ceil bit_floor bit_width popcount count[lr]_* rot[lr] has_single_bit"},
    {"numeric", "gcd lcm accumulate iota midpoint inner_product"},
    {"cstddef", "byte max_align_t"},
    {"concepts", "integral floating_point signed_integral unsigned_integral same_as convertible_to"},
    {"numbers", "numbers"},
    {"optional", "optional nullopt"},
    {"span", "span"},
    {"ratio", "ratio"},
};

// NVRTC has these outside any namespace, with or without an f at the end.
static const char C_FUNCTIONS[] =
    "abs fabs labs llabs sqrt cbrt exp exp2 expm1 log log2 log10 log1p pow sin cos tan asin acos atan atan2 "
    "sinh cosh tanh asinh acosh atanh erf erfc tgamma lgamma floor "
    "ceil trunc round lround llround rint lrint nearbyint fmod remainder fmin fmax fdim fma hypot copysign "
    "ldexp frexp modf scalbn nextafter isnan isinf isfinite signbit "
    "printf memcpy memset malloc free clock";

static bool matches(const char *name, const char *patterns) {
  char pattern[64];
  for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
    length = strcspn(patterns, " ");
    if (*patterns != '*' && *patterns != *name) continue;
    *(char *)mempcpy(pattern, patterns, length) = 0;
    if (fnmatch(pattern, name, 0) == 0) return true;
  }
  return false;
}

bool headers_depend_on(const char *macro) {
  return matches(
      macro,
      "NDEBUG __CUDA_* CUDA_NO_* _CG_* _CCCL_* CCCL_* _LIBCUDACXX_* LIBCUDACXX_* CUB_* THRUST_* QUALIFIERS");
}

bool headers_are_for_host(const Source *source) {
  FOR_EACH (include, source->includes)
    if (include->target < 0 && matches(include->name, HOST_HEADERS)) return true;
  return false;
}

bool headers_provide_namespace(const Source *source, const Token *name) {
  FOR_EACH (declaration, source->outline.declarations)
    if (declaration->kind == DECLARED_NAMESPACE && token_is(name, declaration->name)) return true;
  const Name *matrices = names_find(&source->names, "wmma");
  if (token_is(name, "nvcuda")) return matrices && matrices->is_used;
  return token_is_in(name, "std cooperative_groups cg wmma cub cuda ptx experimental") &&
         !token_is(name - 2, "std");
}

typedef struct {
  Arena *arena;
  Source *source;
  Strings used, included;
  Text declarations;
} Chooser;

static bool uses(const Chooser *chooser, const char *patterns) {
  FOR_EACH (name, chooser->used)
    if (matches(*name, patterns)) return true;
  return false;
}

static bool is_in_toolkit(Arena *arena, const char *header) {
  const char *include = toolkit_find()->include;
  return file_is_regular(path_join(arena, include, header)) ||
         file_is_regular(str_printf(arena, "%s/cccl/%s", include, header));
}

static bool is_needless(const Chooser *chooser, const char *header) {
  for (size_t i = 0; chooser->source->has_host_code && i < COUNT_OF(needs); i++)
    if (matches(header, needs[i].headers)) return !uses(chooser, needs[i].names);
  return false;
}

// cub::BlockRadixSort is in cub/block/block_radix_sort.cuh. All of CUB would take seconds, and has host code.
static void include_parts_of_cub(Chooser *chooser) {
  static const char *const basics[] = {"cub/util_ptx.cuh", "cub/util_type.cuh",
                                       "cub/thread/thread_operators.cuh"};
  Arena *arena = chooser->arena;
  for (size_t i = 0; i < COUNT_OF(basics); i++) strings_intern(arena, &chooser->included, basics[i]);
  FOR_EACH (name, chooser->used) {
    if (!matches(*name, "Block[A-Z]* Warp[A-Z]* Thread[A-Z]* LoadDirect* StoreDirect*")) continue;
    Text file = {arena};
    for (const char *at = *name; *at; at++)
      text_printf(&file, "%s%c", at > *name && isupper((unsigned char)*at) ? "_" : "", tolower(*at));
    const char *header = strstr(*name, "Direct")
                             ? (**name == 'L' ? "cub/block/block_load.cuh" : "cub/block/block_store.cuh")
                             : str_printf(arena, "cub/%.*s/%s.cuh", (int)strcspn(text_string(&file), "_"),
                                          text_string(&file), text_string(&file));
    if (is_in_toolkit(arena, header)) strings_intern(arena, &chooser->included, header);
  }
}

static void stand_in_for_std(Chooser *chooser) {
  Arena *arena = chooser->arena;
  bool is_open = false; // After `using namespace std`.
  FOR_EACH (file, chooser->source->files)
    FOR_EACH (item, file->items)
      is_open |= item->head.end - item->head.first == 3 && token_is(item->head.first + 1, "namespace") &&
                 token_is(item->head.first + 2, "std");
  FOR_EACH (each, chooser->used) {
    const Name *name = names_find(&chooser->source->names, *each);
    if (!name) continue;
    if (!name->is_std &&
        !(is_open && matches(*each, "numeric_limits is_same* enable_if* conditional* swap make_pair")))
      continue;
    size_t row = 0;
    while (row < COUNT_OF(standard) && !matches(*each, standard[row].names)) row++;
    if (row < COUNT_OF(standard)) {
      strings_intern(arena, &chooser->included, str_printf(arena, "cuda/std/%s", standard[row].header));
      text_printf(&chooser->declarations,
                  str_equal(*each, "numbers") ? "namespace %s = ::cuda::std::numbers;\n"
                                              : "using ::cuda::std::%s;\n",
                  *each);
    } else if (str_is_in(*each, C_FUNCTIONS) ||
               (str_ends(*each, "f") && word_is_in(*each, name->length - 1, C_FUNCTIONS))) {
      text_printf(&chooser->declarations, "using ::%s;\n", *each);
    } else if (str_is_in(*each, "min max clamp swap")) {
      strings_intern(arena, &chooser->included, "kernels/standins/algorithm.h");
    }
  }
}

// Returns whether the header may have brought others with it that are now missing.
static bool choose_for(Chooser *chooser, Include *include) {
  const Source *source = chooser->source;
  const char *name = include->name;
  bool is_for_device = matches(name, DEVICE_HEADERS);
  if (include->is_in_use && !matches(name, C_HEADERS)) return false;
  if (is_for_device && !is_needless(chooser, name) && source->files.items[include->file].is_needed) {
    // One in an #if may not suit the target.
    include->fate =
        include->is_conditional || !is_in_toolkit(chooser->arena, name) ? INCLUDE_KEPT : INCLUDE_HOISTED;
    if (include->fate == INCLUDE_HOISTED) strings_intern(chooser->arena, &chooser->included, name);
    return false;
  }
  if (str_equal(name, "cub/cub.cuh") && uses(chooser, "cub:: CUB_*")) include_parts_of_cub(chooser);
  bool is_plain = matches(name, C_HEADERS) || matches(name, CPP_HEADERS) || matches(name, RUNTIME_HEADERS);
  // With no host code, a header that is not known is probably a slip, which the compiler will name.
  include->fate = is_plain || source->has_host_code ? INCLUDE_DROPPED : INCLUDE_KEPT;
  if (include->fate == INCLUDE_DROPPED && !is_plain && !is_for_device &&
      !is_in_toolkit(chooser->arena, name) && !matches(name, HOST_HEADERS))
    include->fate = INCLUDE_MISSING;
  return include->fate != INCLUDE_KEPT && (!is_plain || matches(name, "cub/* cuda.h cudaTypedefs.h"));
}

static int by_text(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void headers_choose(Arena *arena, Source *source) {
  Chooser chooser = {arena, source, .declarations = {arena}};
  // The source's own names hide the headers'.
  FOR_NAMES (name, &source->names) {
    if (!name->is_used || (!name->is_std && (name->parts.count || name->macros.count))) continue;
    LIST_PUSH(arena, &chooser.used, str_copy(arena, name->start, name->length));
    if (name->is_scope) LIST_PUSH(arena, &chooser.used, str_printf(arena, "%s::", *LIST_LAST(chooser.used)));
  }
  if (chooser.used.count) qsort(chooser.used.items, chooser.used.count, sizeof(const char *), by_text);
  bool may_lack_others = false, has_any = false;
  FOR_EACH (include, source->includes) {
    if (include->target < 0) may_lack_others |= choose_for(&chooser, include), has_any = true;
    if (include->target >= 0 && !source->files.items[include->target].is_needed)
      include->fate = INCLUDE_DROPPED;
  }
  Text prelude = {arena};
  if (has_any) text_add(&prelude, "#include \"kernels/standins/c_library.h\"\n");
  for (size_t i = 0; i < COUNT_OF(needs); i++)
    if (needs[i].implied && (may_lack_others || !*needs[i].headers) && uses(&chooser, needs[i].names) &&
        strings_find(chooser.included, needs[i].implied) < 0)
      LIST_PUSH(arena, &chooser.included, needs[i].implied);
  stand_in_for_std(&chooser);
  FOR_EACH (header, chooser.included)
    text_printf(&prelude, str_starts(*header, "kernels/") ? "#include \"%s\"\n" : "#include <%s>\n", *header);
  // nvcc's host compiler defines these, and portable code stops without them.
  FOR_EACH (name, chooser.used)
    if (str_is_in(*name, "__linux__ __linux __unix__ __unix")) text_printf(&prelude, "#define %s 1\n", *name);
  text_printf(&prelude, "namespace std {\n%s}\n", text_string(&chooser.declarations));
  source->prelude = prelude.data;
}
