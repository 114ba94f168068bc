#include "agents/debugger/error_advice.h"

static const char BUILD_FOR_GPU[] =
    "build with -arch for this GPU, which cuda_gpu_list names; for PyTorch, install a build for a CUDA that "
    "knows it, and set TORCH_CUDA_ARCH_LIST for extensions";
static const char NEWER_DRIVER[] = "update the driver, or use a toolkit or PyTorch build no newer than the "
                                   "CUDA version that nvidia-smi shows";
static const char EARLIER_FAULT[] =
    "check cudaDeviceSynchronize() just before the call: if that fails, explain its error instead";

const ErrorAdvice error_advice[] = {
    {"cudaErrorIllegalAddress", RULE_OUT_OF_BOUNDS,
     "a kernel used an address that is not mapped. Likely causes: an index with no `i < n` guard; a 32-bit "
     "index that overflowed; a host, freed or null pointer, or another GPU's; a shared array larger than the "
     "launch gave",
     "check the last block's indices, and where each pointer argument was allocated", true},
    {"cudaErrorMisalignedAddress", RULE_MISALIGNED,
     "a kernel's address was not a multiple of the access's size. Likely causes: a cast to float4, int4 or "
     "half2 at an offset or row length that does not divide; a sliced tensor; arrays of several types cut "
     "from one shared buffer",
     "use the wide type only where the pointer and the row length allow it, and put the widest type first in "
     "a shared buffer",
     true},
    {"cudaErrorAssert", RULE_ASSERTION,
     "an assert in a kernel was false; its file, line and thread were printed on standard error before this. "
     "Likely causes in PyTorch: a label, token or gather index outside its range",
     "send the `Assertion ... failed` line as `error`; in PyTorch, run the same input on the CPU, which "
     "names the index",
     true},
    {"cudaErrorLaunchFailure", RULE_CRASH,
     "a kernel stopped with an exception. Likely causes: __trap(); a bad pointer or shared-memory index; a "
     "misused mbarrier or asynchronous copy; grid.sync() in a launch that is not cooperative; the shared "
     "memory of a cluster's block that has ended",
     "look for those in the kernel; if sound kernels fail too, look for Xid lines in dmesg", true},
    {"cudaErrorIllegalInstruction", RULE_CRASH,
     "a kernel ran an instruction that is not valid, or not with those operands. Likely causes: a lane "
     "missing from its own _sync mask; a bad barrier count, tensor map or matrix descriptor; a wild function "
     "pointer",
     "check the masks and counts of warp and barrier operations first", true},
    {"cudaErrorInvalidAddressSpace", RULE_OUT_OF_BOUNDS,
     "an instruction got a pointer into memory that it cannot work on. Likely causes: an atomic, or a wmma "
     "load or store, on a local variable",
     "keep that data in global or shared memory", true},
    {"cudaErrorInvalidPc", RULE_CRASH,
     "a kernel jumped to where there is no code. Likely causes: a function pointer taken on the host; a "
     "virtual call on an object that was copied from the host",
     "take the pointer, or construct the object, in device code", true},
    {"cudaErrorHardwareStackError", RULE_OUT_OF_BOUNDS,
     "a thread's call stack overflowed or was damaged. Likely causes: deep recursion; a write past a local "
     "array",
     "check local arrays' indices, or raise cudaLimitStackSize with cudaDeviceSetLimit", true},
    {"cudaErrorLaunchTimeout", RULE_TIMEOUT,
     "the GPU drives a display, and its watchdog stopped a kernel that ran for seconds. Likely causes: an "
     "endless loop; a barrier that some threads never reach; too much work in one launch",
     "check that every loop ends; then split the work over shorter launches", true},
    {"cudaErrorTensorMemoryLeak", RULE_CRASH,
     "a block ended with tensor memory still allocated. Likely causes: an early return, or a count of "
     "columns that differs from the allocation's",
     "have one warp run tcgen05.dealloc for each tcgen05.alloc, on every path", true},
    {"cudaErrorLaunchOutOfResources", RULE_LAUNCH_CONFIG,
     "the kernel did not start, since a block needs more than an SM has. Likely causes: threads times "
     "registers is over 65,536, which -G makes likelier; through the driver's API, arguments that do not "
     "match the kernel's",
     "use fewer threads a block, or mark the kernel __launch_bounds__(threads); cuda_compile shows its "
     "registers"},
    {"cudaErrorInvalidConfiguration", RULE_LAUNCH_CONFIG,
     "the kernel did not start, since no GPU takes that shape. Likely causes: a grid of 0 blocks, from an "
     "empty input or a division that rounds down; over 1,024 threads a block, or 64 in z; over 65,535 blocks "
     "in y or z; grid and block swapped",
     "print the grid and the block at the launch, and skip the launch when there is no work"},
    {"cudaErrorInvalidValue", RULE_API_ERROR,
     "a call refused one of its arguments. Likely causes at a launch: over 48 KB of dynamic shared memory "
     "without opting in; a shape that is empty, too large, or over the kernel's __launch_bounds__. At a copy "
     "or memset: a size past the allocation, a wrong direction, a null pointer",
     "check each call's result to find which; for shared memory, set "
     "cudaFuncAttributeMaxDynamicSharedMemorySize with cudaFuncSetAttribute"},
    {"cudaErrorCooperativeLaunchTooLarge", RULE_LAUNCH_CONFIG,
     "a cooperative grid must be on the GPU all at once, and this one does not fit. Likely causes: a grid "
     "sized by the data",
     "launch at most cudaOccupancyMaxActiveBlocksPerMultiprocessor times the SMs, and loop with a stride of "
     "the grid"},
    {"cudaErrorInvalidClusterSize", RULE_LAUNCH_CONFIG,
     "the launch's cluster was refused. Likely causes: a grid that is not a multiple of it; over 8 blocks "
     "without opting in; a size other than the kernel's __cluster_dims__",
     "round the grid up to the cluster, and keep a cluster to 8 blocks"},
    {"cudaErrorMemoryAllocation", RULE_API_ERROR,
     "an allocation did not fit. Likely causes: another process on the GPU; buffers, or tensors with their "
     "graphs, kept from each step; a size that overflowed or was negative; large local arrays, which are "
     "reserved for every resident thread",
     "print the size, see in nvidia-smi who holds the memory, and use smaller batches"},
    {"cudaErrorNoKernelImageForDevice", RULE_TARGET,
     "the program has neither machine code for this GPU nor PTX that it can take. Likely causes: a GPU newer "
     "or older than the build's -arch; a target such as sm_90a, which runs on that architecture alone",
     BUILD_FOR_GPU},
    {"cudaErrorInvalidDeviceFunction", RULE_TARGET,
     "the kernel was not found for this GPU. Likely causes: a build for another architecture; objects from "
     "different toolkits; a pointer that is not a __global__ function's",
     BUILD_FOR_GPU},
    {"cudaErrorInvalidKernelImage", RULE_TARGET,
     "the driver cannot read the module. Likely causes: a compiler newer than the driver; a file that is cut "
     "short, or is no cubin, fatbin or PTX",
     NEWER_DRIVER},
    {"cudaErrorUnsupportedPtxVersion", RULE_TARGET,
     "the driver had to compile PTX from a toolkit newer than itself. Likely causes: a build with no machine "
     "code for this GPU",
     "build with -arch for this GPU, so that no PTX is needed, or update the driver"},
    {"cudaErrorInvalidPtx", RULE_COMPILE_ERROR,
     "the driver could not assemble the PTX. Likely causes: a slip in inline assembly; an instruction that "
     "this GPU lacks; over 48 KB of static shared memory",
     "send the source or the PTX to cuda_compile, with this GPU as `target`, for the assembler's message"},
    {"cudaErrorSymbolNotFound", RULE_API_ERROR,
     "the module has no kernel or variable of that name. Likely causes: C++ name mangling; a template that "
     "was not instantiated; no code for this GPU",
     "declare it extern \"C\", or ask for the mangled name"},
    {"cudaErrorInvalidSymbol", RULE_API_ERROR,
     "a symbol call was not given a __device__ or __constant__ variable. Likely causes: its address or its "
     "name in quotes; no code for this GPU",
     "pass the variable itself, as in cudaMemcpyToSymbol(table, host, bytes)"},
    {"cudaErrorInvalidResourceHandle", RULE_API_ERROR,
     "a stream, event or other handle is not valid here. Likely causes: it was destroyed or never made; it "
     "belongs to another GPU; an event was timed before it was recorded",
     "call cudaSetDevice for the handle's GPU first, and check its lifetime"},
    {"cudaErrorDeviceUninitialized", RULE_API_ERROR,
     "this thread has no current context, or a dead one. Likely causes: a driver call from a new thread",
     "call cudaSetDevice, or cuCtxSetCurrent, in each thread"},
    {"cudaErrorCudartUnloading", RULE_API_ERROR,
     "CUDA was called while the process was ending. Likely causes: a static object's destructor that frees "
     "GPU memory",
     "free it before main returns"},
    {"cudaErrorNotReady", RULE_API_ERROR,
     "the stream or event has not finished, which is no fault. Likely causes: a query, or "
     "cudaEventElapsedTime, before a wait",
     "call cudaEventSynchronize first, or treat it as \"not yet\""},
    {"cudaErrorStreamCaptureUnsupported", RULE_API_ERROR,
     "a call cannot be recorded in a CUDA graph. Likely causes: a synchronization or cudaMalloc during "
     "capture; in PyTorch, .item() or a shape that depends on data",
     "move it out of the capture, and run the code once before capturing"},
    {"cudaErrorStreamCaptureInvalidated", RULE_API_ERROR,
     "an earlier call spoiled a graph's capture. Likely causes: a synchronization or an allocation whose "
     "error was not checked",
     "find the first error since the capture began"},
    {"cudaErrorInvalidDevice", RULE_ENVIRONMENT,
     "there is no GPU of that index. Likely causes: CUDA_VISIBLE_DEVICES, which numbers those it shows from "
     "0; more ranks than GPUs",
     "compare the index with cudaGetDeviceCount"},
    {"cudaErrorNoDevice", RULE_ENVIRONMENT,
     "the driver shows this process no GPU. Likely causes: CUDA_VISIBLE_DEVICES; a container started without "
     "--gpus; a kernel module that is not loaded",
     "see whether nvidia-smi works in the same place, and call cuda_gpu_list"},
    {"cudaErrorInsufficientDriver", RULE_ENVIRONMENT,
     "the driver is older than the program's CUDA runtime, or absent. Likely causes: a new toolkit or "
     "PyTorch on an old driver; a container started without --gpus",
     NEWER_DRIVER},
    {"cudaErrorCallRequiresNewerDriver", RULE_ENVIRONMENT,
     "the driver lacks this call. Likely causes: a toolkit of a later minor version", NEWER_DRIVER},
    {"cudaErrorStubLibrary", RULE_ENVIRONMENT,
     "the libcuda that was loaded is the toolkit's stand-in for linking. Likely causes: lib64/stubs in "
     "LD_LIBRARY_PATH or the rpath",
     "take that folder out"},
    {"cudaErrorInitializationError", RULE_ENVIRONMENT,
     "CUDA could not start in this process. Likely causes: a fork after CUDA was used, as in a data loader's "
     "worker; through the driver's API, no cuInit",
     "start child processes with spawn, or fork before the first CUDA call"},
    {"cudaErrorDevicesUnavailable", RULE_ENVIRONMENT,
     "the GPU takes no more processes. Likely causes: exclusive compute mode, with another process on it; no "
     "memory left for a context",
     "see in nvidia-smi who holds it"},
    {"cudaErrorSystemNotReady", RULE_ENVIRONMENT,
     "a service that the GPUs need is not running. Likely causes: on a machine with NVSwitch, "
     "nvidia-fabricmanager is stopped, or not of the driver's version",
     "install the matching version and start it"},
    {"cudaErrorSystemDriverMismatch", RULE_ENVIRONMENT,
     "libcuda and the kernel's module are of different versions. Likely causes: an update with no reboot; a "
     "container with a libcuda of its own",
     "reboot, or take the container's compat folder out of LD_LIBRARY_PATH"},
    {"cudaErrorCompatNotSupportedOnDevice", RULE_ENVIRONMENT,
     "the forward-compatibility libcuda was loaded for a GPU that it does not serve, such as a GeForce. "
     "Likely causes: a container newer than the driver; an update with no reboot",
     NEWER_DRIVER},
    {"cudaErrorECCUncorrectable", RULE_ENVIRONMENT,
     "the GPU's memory lost data, which is no fault of the kernel's. Likely causes: failing hardware",
     "tell the machine's owner, with the output of nvidia-smi -q -d ECC, and use another GPU"},
    {"cudaErrorUnknown", RULE_ENVIRONMENT,
     "the driver failed and does not say why. Likely causes: a suspend and resume; a GPU that dropped off "
     "the bus; a container that lacks /dev/nvidia-uvm",
     "see whether nvidia-smi works, look for Xid lines in dmesg, and reboot"},
    {"CUBLAS_STATUS_NOT_INITIALIZED", RULE_API_ERROR,
     "cuBLAS has no working handle. Likely causes: cublasCreate was not called, or failed for lack of GPU "
     "memory or after an earlier kernel's fault",
     EARLIER_FAULT},
    {"CUBLAS_STATUS_ALLOC_FAILED", RULE_API_ERROR,
     "cuBLAS could not allocate its own memory. Likely causes: a full GPU; an earlier kernel's fault, such "
     "as an index out of range",
     EARLIER_FAULT},
    {"CUBLAS_STATUS_INVALID_VALUE", RULE_API_ERROR,
     "cuBLAS refused an argument. Likely causes: a leading dimension under the matrix's rows, since cuBLAS "
     "is column-major; a negative size; libcublas and libcublasLt of different toolkits",
     "for row-major C = A * B, pass B first, with n, m, k and the leading dimensions n, k, n"},
    {"CUBLAS_STATUS_EXECUTION_FAILED", RULE_API_ERROR,
     "a kernel of cuBLAS did not run. Likely causes: an earlier kernel's fault; a host pointer, or a matrix "
     "smaller than its sizes say; a cuBLAS older than the GPU",
     EARLIER_FAULT},
    {"CUBLAS_STATUS_INTERNAL_ERROR", RULE_API_ERROR,
     "a copy or other step inside cuBLAS failed. Likely causes: an earlier kernel's fault; memory that was "
     "freed while in use",
     EARLIER_FAULT},
    {"CUBLAS_STATUS_MAPPING_ERROR", RULE_API_ERROR,
     "cuBLAS could not reach GPU memory. Likely causes: an earlier kernel's fault; a bad pointer in a copy",
     EARLIER_FAULT},
    {"CUBLAS_STATUS_NOT_SUPPORTED", RULE_API_ERROR,
     "cuBLAS has no kernel for this call. Likely causes: a mix of data and compute types that it lacks; for "
     "FP8 or int8, the layout, or sizes and pointers that are not aligned",
     "compare the types with the function's table in the cuBLAS manual, and pad sizes to multiples of 16"},
    {"CUBLAS_STATUS_ARCH_MISMATCH", RULE_TARGET,
     "this GPU lacks what the call needs. Likely causes: a type that is newer than the GPU",
     "use float, or a newer GPU"},
    {"NVRTC_ERROR_COMPILATION", RULE_COMPILE_ERROR,
     "NVRTC found an error in the source. Likely causes: host code, or a standard header, neither of which "
     "it takes",
     "send the text of nvrtcGetProgramLog as `error`, or the source to cuda_compile"},
    {"NVRTC_ERROR_INVALID_OPTION", RULE_TARGET,
     "NVRTC refused an option. Likely causes: a --gpu-architecture that is newer or older than this NVRTC "
     "knows",
     "read nvrtcGetProgramLog, and use a toolkit that knows the GPU"},
};

const size_t error_advice_count = COUNT_OF(error_advice);

const ErrorAdvice *error_advice_for(const char *name) {
  for (size_t i = 0; i < error_advice_count; i++)
    if (str_equal(error_advice[i].name, name)) return &error_advice[i];
  return NULL;
}
