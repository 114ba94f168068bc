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

// A shell pattern for a part of the message. The first that fits is taken.
typedef struct {
  const char *pattern, *fix;
} KnownError;

static const KnownError known_errors[] = {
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

// These come from a build of the user's own, or have another cure there.
static const KnownError build_errors[] = {
    {"Unsupported gpu architecture",
     "this nvcc does not know that GPU. Blackwell needs CUDA 12.8 or later, and CUDA 13 has nothing before "
     "sm_75; `nvcc --list-gpu-arch` lists those it knows. PyTorch takes them from TORCH_CUDA_ARCH_LIST"},
    {"is not defined for option 'gpu-",
     "ptxas is older than the target: look for an old toolkit earlier on PATH"},
    {"unsupported GNU version", "give nvcc an older g++ with -ccbin, or use a newer toolkit"},
    {"Cannot find compiler 'cl.exe'",
     "run nvcc from Visual Studio's developer prompt, or name cl.exe's folder with -ccbin"},
    {"Unknown option", "pass the host compiler's options through -Xcompiler, as in -Xcompiler -fPIC"},
    {"cuda*.h: No such file",
     "compile the file with nvcc, or give the host compiler the toolkit's include folder with -I"},
    {"Undefined reference to '",
     "device code uses a function or variable that no object defines: compile every file with -rdc=true and "
     "link them all; a template's body must be in its header"},
    {"Unresolved extern function",
     "the __device__ function is in another file: compile both with -rdc=true, or move its body to a header"},
    {"Multiple definition of '",
     "a header defines it for every file that includes it: mark it inline or static"},
    {"undefined reference to ?__cudaRegisterLinkedBinary",
     "objects made with -rdc=true need a device link: link with nvcc, or add the object from nvcc -dlink"},
    {"undefined reference to ?cublas", "link with -lcublas, after the objects"},
    {"undefined reference to ?cu[A-Z]", "that is the driver's API: link with -lcuda, after the objects"},
    {"undefined reference to *cuda[A-Z]", "link with nvcc, or with -lcudart after the objects"},
    {"undefined reference to", "link the object or library that defines it. A template needs its body in the "
                               "header, and `extern \"C\"` must be on both sides or neither"},
    {"cannot find -lcuda", "give the toolkit's lib64 with -L; libcuda itself comes with the driver, and has "
                           "a stand-in for linking in lib64/stubs"},
    {"expected primary-expression before *<",
     "the host compiler was given a <<<...>>> launch: name the file .cu, and compile it with nvcc"},
    {"calling a __device__ function*from a __host__",
     "call it from a kernel, or mark it __host__ __device__"},
    {"calling a constexpr __host__ function",
     "compile with --expt-relaxed-constexpr, or use its twin in cuda::std"},
    {"requires separate compilation mode", "a launch from device code needs -rdc=true"},
    {"call must be configured", "a kernel is launched, not called: kernel<<<blocks, threads>>>(arguments)"},
    {"function call cannot be configured", "only a __global__ function can be launched"},
    {"--extended-lambda", "compile with --extended-lambda"},
};

// cuda_compile's findings leave these to the compiler's own words.
static const KnownError plain_errors[] = {
    {"identifier \"*\" is undefined",
     "check its spelling and scope, that its header is included, and that the target has it"},
    {"expected a \"*\"", "look at the end of the line before, and at the brackets; a name that is not a type "
                         "here reads the same way"},
    {"is incompatible with parameter of type",
     "compare the argument with the parameter's type, const and pointer depth included"},
    {"no instance of *matches the argument list", "compare the arguments' types with each overload's; a "
                                                  "template argument that cannot be deduced must be given"},
    {"\" has no member", "check its spelling, and that the header, the C++ standard and the target have it"},
    {"too * arguments in function call", "compare the call with the declaration"},
};

static const char *fix_from(Arena *arena, const KnownError *known, size_t count, const char *message) {
  for (size_t i = 0; i < count; i++)
    if (fnmatch(str_printf(arena, "*%s*", known[i].pattern), message, 0) == 0) return known[i].fix;
  return NULL;
}

const char *known_error_fix(Arena *arena, const char *message) {
  static const char REQUIRES[] = "requires .target ";
  const char *target = strstr(message, REQUIRES);
  if (target)
    return str_printf(arena, "send a `target` of %.*s or later, or put the code under #if __CUDA_ARCH__",
                      (int)strcspn(target + strlen(REQUIRES), " "), target + strlen(REQUIRES));
  return fix_from(arena, known_errors, COUNT_OF(known_errors), message);
}

const char *known_build_error_fix(Arena *arena, const char *message) {
  const char *fix = fix_from(arena, build_errors, COUNT_OF(build_errors), message);
  if (fix) return fix;
  if (!(fix = known_error_fix(arena, message)))
    return fix_from(arena, plain_errors, COUNT_OF(plain_errors), message);
  return strstr(fix, "`target`") ? str_printf(arena, "%s. In your own build, `target` is nvcc's -arch", fix)
                                 : fix;
}
