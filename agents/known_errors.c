#include "agents/known_errors.h"

#include <fnmatch.h>

static const char HOST_CODE_FIX[] =
    "keep only device code in this file: mark helpers __device__, and leave main() and "
    "launches to the launch script";
static const char STDINT_FIX[] = "#include <cstdint>";
static const char SPELLING_FIX[] = "check the spelling; a new instruction needs a toolkit as new (wgmma and "
                                   "TMA need CUDA 12.0, and tcgen05 12.8)";
static const char SYNC_FIX[] = "since Volta these take a mask of lanes: __shfl_down_sync(0xffffffff, ...), "
                               "__ballot_sync, __any_sync, __all_sync";

// Shell patterns for a part of the message. The first that fits is taken.
static const struct {
  const char *pattern, *fix;
} known_errors[] = {
    {"host functions are not allowed", HOST_CODE_FIX},
    {"host variables are not allowed", HOST_CODE_FIX},
    {"calling a __host__ function", "mark the function __device__, or __host__ __device__"},
    {"is undefined in device code",
     "make it constexpr, __constant__ or __device__, or pass it as an argument"},
    {"identifier \"half\"", "#include <cuda_fp16.h>"},
    {"identifier \"half2\"", "#include <cuda_fp16.h>"},
    {"identifier \"__half", "#include <cuda_fp16.h>"},
    {"identifier \"__nv_bfloat16", "#include <cuda_bf16.h>"},
    {"identifier \"__nv_fp8", "#include <cuda_fp8.h>"},
    {"identifier \"__pipeline_", "#include <cuda_pipeline.h>"},
    {"identifier \"curand", "#include <curand_kernel.h>"},
    {"identifier \"CUDART_", "#include <math_constants.h>"},
    {"identifier \"FLT_M", "#include <cfloat>"},
    {"int8_t\" is undefined", STDINT_FIX},
    {"int16_t\" is undefined", STDINT_FIX},
    {"int32_t\" is undefined", STDINT_FIX},
    {"int64_t\" is undefined", STDINT_FIX},
    {"cooperative_groups\" has no member \"reduce\"", "#include <cooperative_groups/reduce.h>"},
    {"cooperative_groups\" has no member \"*clusive_scan\"", "#include <cooperative_groups/scan.h>"},
    {"cooperative_groups\" has no member \"memcpy_async\"", "#include <cooperative_groups/memcpy_async.h>"},
    {"cooperative_groups\" has no member \"*cluster*\"", "clusters need a `target` of sm_90 or later"},
    {"__cluster_dims__ is not supported", "clusters need a `target` of sm_90 or later"},
    {"identifier \"__reduce_*_sync\"",
     "it needs a `target` of sm_80 or later; before that, loop over __shfl_xor_sync"},
    {"identifier \"__shfl\"", SYNC_FIX},
    {"identifier \"__shfl_[dux]*[npr]\"", SYNC_FIX},
    {"identifier \"__ballot\"", SYNC_FIX},
    {"identifier \"__a[ln][ly]\"", SYNC_FIX},
    {"without '.sync'", SYNC_FIX},
    {"texture is not a template",
     "CUDA 12 removed texture references: pass a cudaTextureObject_t, and read it with tex2D<float>(...)"},
    {"incomplete type \"nvcuda::wmma::fragment",
     "wmma has no such shape, type and layout on this target: half takes 16x16x16, 32x8x16 "
     "or 8x32x16; bfloat16 and tf32 (16x16x8) need sm_80; an accumulator has no layout"},
    {"no instance of overloaded function \"atomic",
     "both arguments must be of one supported type: 64-bit integers are unsigned long long; "
     "float has only atomicAdd and atomicExch, so build others on atomicCAS"},
    {"more than one conversion function from \"*half\"",
     "convert explicitly, with __half2float or __float2half"},
    {"more than one operator *half", "convert explicitly, with __half2float or __float2half"},
    {"more than one operator *bfloat16", "convert explicitly, with __bfloat162float or __float2bfloat16"},
    {"expression must have a constant value",
     "an array's size and a template's arguments must be constexpr; for a size that is known only at the "
     "launch, use `extern __shared__`"},
    {"initializer not allowed for __shared__",
     "shared memory starts unset: have the threads store to it, then call __syncthreads()"},
    {"dynamic initialization is not supported",
     "give it a constant value and an empty constructor, or fill it from a kernel"},
    {"must have a void return type", "return results through a pointer parameter"},
    {"declaration is incompatible with previous",
     "all `extern __shared__` arrays of one name must have one type: declare unsigned char, and "
     "reinterpret_cast it"},
    {"asm operand type size",
     "use \"h\" for 16 bits, \"r\" for 32, \"l\" for 64, \"f\" for float and \"d\" for double; a shared "
     "address is (unsigned)__cvta_generic_to_shared(p)"},
    {" open source file", "add its folder to `flags` with -I; headers for host code cannot be used"},
    {": No such file or directory", "add its folder to `flags` with -I"},
    {"too much shared data", "static shared memory is limited to 48 KB: declare it `extern __shared__`, and "
                             "give its size in the launch"},
    {"too much global constant data",
     "__constant__ memory is limited to 64 KB: make the table `__device__ const`"},
    {"parameter space", "pass large structs and arrays through a pointer"},
    {"'wgmma*not supported on .target", "only Hopper has wgmma: send `target` sm_90a. Blackwell has tcgen05 "
                                        "(sm_100a) or mma.sync (sm_120) instead"},
    {"'tcgen05*not supported on .target", "only data-centre Blackwell has tcgen05: send `target` sm_100a. "
                                          "Hopper has wgmma (sm_90a), and every GPU since Ampere mma.sync"},
    {"'setmaxnreg*not supported on .target", "send a `target` with the suffix a: sm_90a, sm_100a or sm_120a"},
    {"Unknown modifier", SPELLING_FIX},
    {"Not a name of any known instruction", SPELLING_FIX},
    {"not supported on .target", "send a `target` that has this instruction"},
    {"higher than default SM version", "send a `target` that is no older than the PTX's `.target`, or none"},
    {"Unsupported .version", "lower the PTX's `.version`, or use a newer CUDA toolkit"},
    {"incompatible redefinition of macro", "the source's own #define wins over -D; `set` replaces it"},
    {"Unresolved extern function", "define the function in this file, or in a header that it includes"},
    {"undefined reference to `main'", "an executable needs main(); an `output` that ends in .o does not"},
    {"undefined reference to",
     "write an `output` that ends in .o, and link it with the other files yourself"},
    {"cannot find -l", "install that library"},
};

const char *known_error_fix(Arena *arena, const char *message) {
  static const char REQUIRES[] = "requires .target ";
  const char *target = strstr(message, REQUIRES);
  if (target)
    return str_printf(arena, "send a `target` of %.*s or later, or put the code under #if __CUDA_ARCH__",
                      (int)strcspn(target + strlen(REQUIRES), " "), target + strlen(REQUIRES));
  for (size_t i = 0; i < COUNT_OF(known_errors); i++)
    if (fnmatch(str_printf(arena, "*%s*", known_errors[i].pattern), message, 0) == 0)
      return known_errors[i].fix;
  return NULL;
}
