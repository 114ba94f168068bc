#include "engine/gpu/machine.h"

#include "engine/arch/arch.h"
#include "engine/workers/worker.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { GUARD_BYTES = 256 << 10, MOST_ERROR_BYTES = 64 << 10 };

// Unmapped addresses on each side of an isolated region. It is no power of two, so that an index that has
// wrapped does not land on the neighbour.
static const size_t MOAT_BYTES = 37ULL << 30;

static CUmemAllocationProp placement;
static size_t granule_bytes; // 0 if the GPU cannot map memory at chosen addresses.

static bool refuse_memory(Task *task, size_t bytes) {
  size_t available = 0, total = 0;
  driver.cuMemGetInfo(&available, &total);
  return FAIL(
      task,
      "the GPU is out of memory: %s more was needed, and %s of %s is free. A buffer takes twice its size, "
      "and an expect 8 bytes a value; use smaller sizes, through `set`",
      str_bytes(task->arena, bytes), str_bytes(task->arena, available), str_bytes(task->arena, total));
}

static CUresult map_isolated(Region *region) {
  CUmemGenericAllocationHandle memory;
  CUresult result = driver.cuMemCreate(&memory, region->bytes, &placement, 0);
  if (result != CUDA_SUCCESS) return result;
  CUdeviceptr moat;
  if ((result = driver.cuMemAddressReserve(&moat, region->bytes + 2 * MOAT_BYTES, 0, 0, 0)) == CUDA_SUCCESS) {
    region->start = moat + MOAT_BYTES;
    result = driver.cuMemMap(region->start, region->bytes, 0, memory, 0);
  }
  driver.cuMemRelease(memory); // The mapping keeps it.
  CUmemAccessDesc access = {placement.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  return result == CUDA_SUCCESS ? driver.cuMemSetAccess(region->start, region->bytes, &access, 1) : result;
}

static bool obtain(Task *task, Region made, Region *region) {
  CUresult result = made.isolated ? map_isolated(&made) : driver.cuMemAlloc(&made.start, made.bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return refuse_memory(task, made.bytes);
  if (result == CUDA_SUCCESS) *region = made;
  return driver_check(task, result, "allocating memory");
}

static bool allocate(Task *task, size_t bytes, bool isolated, Region *region) {
  isolated &= granule_bytes != 0;
  return obtain(task, (Region){.bytes = roundup(bytes, isolated ? granule_bytes : 4), .isolated = isolated},
                region);
}

static bool allocate_exactly(Task *task, size_t bytes, bool isolated, Region *region) {
  (void)isolated;
  return obtain(task, (Region){.bytes = MAX(bytes, 1)}, region);
}

static void release(Region region) {
  if (!region.isolated) {
    driver.cuMemFree(region.start);
    return;
  }
  driver.cuCtxSynchronize(); // Unlike freeing, unmapping does not wait for work that uses the memory.
  driver.cuMemUnmap(region.start, region.bytes);
  driver.cuMemAddressFree(region.start - MOAT_BYTES, region.bytes + 2 * MOAT_BYTES);
}

static bool set(Task *task, Address to, uint32_t word, size_t bytes) {
  return !bytes || DRIVER(task, cuMemsetD32, to, word, bytes / 4);
}

static bool set_bytes(Task *task, Address to, uint8_t byte, size_t bytes) {
  return !bytes || DRIVER(task, cuMemsetD8, to, byte, bytes);
}

static bool copy(Task *task, Address to, Address from, size_t bytes) {
  return DRIVER(task, cuMemcpyDtoD, to, from, bytes);
}

static bool write_memory(Task *task, Address to, const void *from, size_t bytes) {
  return !bytes || DRIVER(task, cuMemcpyHtoD, to, from, bytes);
}

static bool read_memory(Task *task, void *to, Address from, size_t bytes) {
  return DRIVER(task, cuMemcpyDtoH, to, from, bytes);
}

static bool load(Task *task, Code code, Module **module) {
  if (DRIVER(task, cuModuleLoadData, (CUmodule *)module, code.cubin.data)) return true;
  int version = 0;
  driver.cuDriverGetVersion(&version);
  return FAIL_AS(
      task, FAILURE_ENVIRONMENT,
      "%s. This driver runs code from CUDA %d at most: if NVRTC is newer, update the driver or point "
      "CUDA_MCP_TOOLKIT at an older toolkit",
      task->failure.message, version / 1000);
}

static void unload(Module *module) { driver.cuModuleUnload((CUmodule)module); }

static bool find_variable(Module *module, const char *symbol, Region *variable) {
  *variable = (Region){0};
  return driver.cuModuleGetGlobal(&variable->start, &variable->bytes, (CUmodule)module, symbol) ==
         CUDA_SUCCESS;
}

static CUarray_format array_format(Format format) {
  static const CUarray_format formats[FORMAT_F64 + 1] = {
      [FORMAT_U8] = CU_AD_FORMAT_UNSIGNED_INT8,   [FORMAT_U16] = CU_AD_FORMAT_UNSIGNED_INT16,
      [FORMAT_U32] = CU_AD_FORMAT_UNSIGNED_INT32, [FORMAT_I8] = CU_AD_FORMAT_SIGNED_INT8,
      [FORMAT_I16] = CU_AD_FORMAT_SIGNED_INT16,   [FORMAT_I32] = CU_AD_FORMAT_SIGNED_INT32,
      [FORMAT_F16] = CU_AD_FORMAT_HALF,           [FORMAT_F32] = CU_AD_FORMAT_FLOAT};
  return formats[format];
}

static size_t row_bytes_of(const PlanTexture *plan) { return plan->width * texel_bytes(plan); }

static size_t pitch_of(const PlanTexture *plan) {
  size_t alignment =
      (size_t)driver_attribute(placement.location.id, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT);
  return roundup(row_bytes_of(plan), alignment);
}

static bool open_texture(Task *task, Texture *texture) {
  const PlanTexture *plan = &texture->plan;
  size_t pitch = pitch_of(plan);
  if (plan->height > 1 && pitch != row_bytes_of(plan) &&
      !allocate(task, pitch * plan->height, false, &texture->copy))
    return false;
  Address texels = texture->copy.start ? texture->copy.start : texture->buffer;
  CUarray_format format = array_format(plan->format);
  CUDA_RESOURCE_DESC resource =
      plan->sampling & SAMPLING_FETCHED
          ? (CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_LINEAR,
                                 .res.linear = {texels, format, plan->channels, row_bytes_of(plan)}}
          : (CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_PITCH2D, .res.pitch2D = {texels, format, plan->channels,
                                                                           plan->width, plan->height, pitch}};
  CUaddress_mode border = plan->sampling & SAMPLING_WRAP ? CU_TR_ADDRESS_MODE_WRAP : CU_TR_ADDRESS_MODE_CLAMP;
  bool is_linear = plan->sampling & SAMPLING_LINEAR;
  CUDA_TEXTURE_DESC reading = {
      {border, border, border},
      is_linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
      (is_linear ? 0 : CU_TRSF_READ_AS_INTEGER) |
          (plan->sampling & SAMPLING_NORMALIZED ? CU_TRSF_NORMALIZED_COORDINATES : 0)};
  return DRIVER(task, cuTexObjectCreate, (CUtexObject *)&texture->handle, &resource, &reading, NULL);
}

static void close_texture(const Texture *texture) {
  if (texture->handle) driver.cuTexObjectDestroy(texture->handle);
  if (texture->copy.start) release(texture->copy);
}

static bool refresh_texture(Task *task, const Texture *texture) {
  const PlanTexture *plan = &texture->plan;
  CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                        .srcDevice = texture->buffer,
                        .srcPitch = row_bytes_of(plan),
                        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                        .dstDevice = texture->copy.start,
                        .dstPitch = pitch_of(plan),
                        .WidthInBytes = row_bytes_of(plan),
                        .Height = plan->height};
  return DRIVER(task, cuMemcpy2DUnaligned, &rows);
}

static CUtensorMapDataType tensor_type(Format format) {
  static const CUtensorMapDataType types[] = {
      [FORMAT_U16] = CU_TENSOR_MAP_DATA_TYPE_UINT16,  [FORMAT_I16] = CU_TENSOR_MAP_DATA_TYPE_UINT16,
      [FORMAT_U32] = CU_TENSOR_MAP_DATA_TYPE_UINT32,  [FORMAT_I32] = CU_TENSOR_MAP_DATA_TYPE_INT32,
      [FORMAT_U64] = CU_TENSOR_MAP_DATA_TYPE_UINT64,  [FORMAT_I64] = CU_TENSOR_MAP_DATA_TYPE_INT64,
      [FORMAT_F16] = CU_TENSOR_MAP_DATA_TYPE_FLOAT16, [FORMAT_BF16] = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
      [FORMAT_F32] = CU_TENSOR_MAP_DATA_TYPE_FLOAT32, [FORMAT_F64] = CU_TENSOR_MAP_DATA_TYPE_FLOAT64};
  return format_bytes(format) == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : types[format];
}

static bool encode_tensor_map(Task *task, const PlanTensorMap *map, Address buffer, void *encoded) {
  static const cuuint32_t every_element[MOST_TENSOR_RANK] = {1, 1, 1, 1, 1};
  if (!driver.cuTensorMapEncodeTiled)
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "tensor maps need a driver for CUDA 12 or later");
  CUtensorMapSwizzle swizzle = map->swizzle_bytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
                               : map->swizzle_bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                               : map->swizzle_bytes       ? CU_TENSOR_MAP_SWIZZLE_32B
                                                          : CU_TENSOR_MAP_SWIZZLE_NONE;
  void *start = (void *)(uintptr_t)(buffer + (Address)map->offset); // NOLINT(performance-no-int-to-ptr)
  return DRIVER(task, cuTensorMapEncodeTiled, encoded, tensor_type(map->format), map->rank, start,
                map->extents, map->stride_bytes + 1, map->box, every_element, CU_TENSOR_MAP_INTERLEAVE_NONE,
                swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

static const char *take_stream(Arena *arena, FILE *stream, size_t most_bytes, uint64_t *all_bytes) {
  fflush(stream);
  int fd = fileno(stream);
  off_t size = MAX(lseek(fd, 0, SEEK_END), 0);
  *all_bytes = (uint64_t)size;
  size_t kept = MIN(most_bytes, *all_bytes);
  char *text = arena_alloc(arena, kept + 1);
  if (pread(fd, text, kept, 0) < 0 || ftruncate(fd, 0)) return "";
  for (char *at = text; (at = memchr(at, 0, kept - (size_t)(at - text)));) *at = ' ';
  return text;
}

static const char *take_output(Arena *arena, size_t most_bytes, uint64_t *all_bytes) {
  return take_stream(arena, stdout, most_bytes, all_bytes);
}

// path:line: function: block: [1,0,0], thread: [2,0,0] Assertion `x > 0` failed.
void gpu_read_assertion(Arena *arena, const char *errors, Fault *fault) {
  Strings lines = str_split(arena, errors, '\n');
  FOR_EACH (line, lines) {
    const char *block = strstr(*line, ": block: ["), *thread = strstr(*line, "thread: [");
    const char *condition = strstr(*line, " Assertion `"), *end = strrchr(*line, '`');
    if (!block || !thread || !condition) continue;
    condition += strlen(" Assertion `");
    block += strlen(": block: ["), thread += strlen("thread: [");
    fault->message = str_printf(arena, "assert(%.*s) failed in thread (%.*s) of block (%.*s)",
                                (int)MAX(end - condition, 0), condition, (int)strcspn(thread, "]"), thread,
                                (int)strcspn(block, "]"), block);
    for (const char *colon = strchr(*line, ':'); colon && !fault->path; colon = strchr(colon + 1, ':')) {
      char *after;
      fault->line = (int)strtol(colon + 1, &after, 10);
      if (fault->line > 0 && str_starts(after, ": "))
        fault->path = str_copy(arena, *line, (size_t)(colon - *line));
    }
    return;
  }
}

static FaultKind kind_of(CUresult result) {
  switch (result) {
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE: return FAULT_ADDRESS;
  case CUDA_ERROR_MISALIGNED_ADDRESS: return FAULT_MISALIGNED;
  case CUDA_ERROR_ASSERT: return FAULT_ASSERTION;
  case CUDA_ERROR_LAUNCH_FAILED: return FAULT_TRAP;
  case CUDA_ERROR_HARDWARE_STACK_ERROR: return FAULT_STACK;
  case CUDA_ERROR_LAUNCH_TIMEOUT: return FAULT_WATCHDOG;
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_INVALID_PC: return FAULT_OTHER;
  default: return FAULT_NONE;
  }
}

static bool note_fault(Task *task, CUresult result, Fault *fault) {
  if (!kind_of(result)) return driver_check(task, result, "running a kernel");
  worker_retire(); // Only a new process recovers from a fault.
  *fault = (Fault){kind_of(result), driver_error_text(task->arena, result)};
  if (fault->kind == FAULT_ASSERTION)
    gpu_read_assertion(task->arena, take_stream(task->arena, stderr, MOST_ERROR_BYTES, &(uint64_t){0}),
                       fault);
  return true;
}

static bool finish(Task *task, Fault *fault) { return note_fault(task, driver.cuCtxSynchronize(), fault); }

// A cooperative launch leaves the grid's barrier with its stream, where a later plain launch would find it,
// and pass when it should trap. So these have a stream of their own, which keeps in order with the default
// one.
static CUstream cooperative_stream(void) {
  static CUstream stream;
  if (!stream) driver.cuStreamCreate(&stream, CU_STREAM_DEFAULT);
  return stream;
}

static CUresult start(CUfunction function, const LaunchShape *shape, void **arguments) {
  CUresult result = CUDA_SUCCESS;
  if (shape->shared_bytes)
    result = driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       (int)shape->shared_bytes);
  if (result == CUDA_SUCCESS && volume_of(shape->cluster) > MOST_PORTABLE_CLUSTER)
    result = driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  CUlaunchAttribute attributes[3];
  CUlaunchConfig config = {shape->grid[0],
                           shape->grid[1],
                           shape->grid[2],
                           shape->block[0],
                           shape->block[1],
                           shape->block[2],
                           (unsigned)shape->shared_bytes,
                           shape->is_cooperative ? cooperative_stream() : NULL,
                           attributes};
  if (shape->is_cooperative)
    attributes[config.numAttrs++] =
        (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
  if (*shape->cluster)
    attributes[config.numAttrs++] =
        (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                            .value.clusterDim = {shape->cluster[0], shape->cluster[1], shape->cluster[2]}};
  if (shape->has_carveout)
    attributes[config.numAttrs++] = (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                                        .value.sharedMemCarveout = (unsigned)shape->carveout};
  return result == CUDA_SUCCESS ? driver.cuLaunchKernelEx(&config, function, arguments, NULL) : result;
}

static Fault explain_refusal(Arena *arena, CUfunction function, const LaunchShape *shape, CUresult result) {
  int most_threads = MOST_BLOCK_THREADS, threads = (int)volume_of(shape->block), blocks = 0;
  driver.cuFuncGetAttribute(&most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  if (threads > most_threads)
    return (Fault){
        FAULT_REFUSED,
        str_printf(arena, "its __launch_bounds__ or its registers allow %d threads a block", most_threads)};
  if (result != CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
    return (Fault){FAULT_REFUSED, driver_error_text(arena, result)};
  driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, shape->shared_bytes);
  int sms = driver_attribute(placement.location.id, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  return fault_not_resident(arena, shape, (uint64_t)blocks * (uint64_t)sms);
}

static bool launch(Task *task, const Call *call, Fault *fault) {
  CUfunction function;
  CUresult result = driver.cuModuleGetFunction(&function, (CUmodule)call->module, call->symbol);
  if (result != CUDA_SUCCESS) return note_fault(task, result, fault);
  result = start(function, &call->shape, call->arguments);
  if (result == CUDA_SUCCESS || kind_of(result)) return note_fault(task, result, fault);
  *fault = explain_refusal(task->arena, function, &call->shape, result);
  return true;
}

static bool capture(int fd) {
  int memory = memfd_create("kernel output", MFD_CLOEXEC);
  bool ok = memory >= 0 && fcntl(memory, F_SETFL, O_APPEND) == 0 && dup2(memory, fd) >= 0;
  if (memory >= 0) close(memory);
  return ok;
}

const Machine *gpu_machine(Task *task, const Gpu *gpu, CUdevice device) {
  static Machine machine = {.guard_bytes = GUARD_BYTES,
                            .allocate = allocate,
                            .release = release,
                            .set = set,
                            .set_bytes = set_bytes,
                            .copy = copy,
                            .write = write_memory,
                            .read = read_memory,
                            .load = load,
                            .unload = unload,
                            .find_variable = find_variable,
                            .open_texture = open_texture,
                            .close_texture = close_texture,
                            .refresh_texture = refresh_texture,
                            .launch = launch,
                            .finish = finish,
                            .take_output = take_output,
                            .encode_tensor_map = encode_tensor_map};
  machine.resident_blocks = (uint32_t)(gpu->sms * gpu->sm_threads / ENGINE_BLOCK_THREADS);
  placement = (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                    .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device}};
  if (driver_attribute(device, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED))
    driver.cuMemGetAllocationGranularity(&granule_bytes, &placement, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  if (capture(STDOUT_FILENO) && capture(STDERR_FILENO)) return &machine;
  task_record_failure(task, FAILURE_ENVIRONMENT, "cannot capture what kernels print: %m");
  return NULL;
}

Machine gpu_bare_machine(const Machine *machine, bool leaves_unwritten) {
  Machine bare = *machine;
  bare.guard_bytes = 0, bare.allocate = allocate_exactly, bare.leaves_unwritten = leaves_unwritten;
  return bare;
}
