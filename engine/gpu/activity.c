#include "engine/gpu/activity.h"

#include "engine/gpu/cupti_library.h"

#include <pthread.h>
#include <stdlib.h>

enum { RECORD_BUFFER_BYTES = 256 << 10 };

// This kind times a launch as Nsight Compute does. CONCURRENT_KERNEL reads about 1.4 us less, and adds code
// to each block, which a kernel of many short ones pays for.
static const CUpti_ActivityKind KERNELS = CUPTI_ACTIVITY_KIND_KERNEL;

// CUPTI may deliver records on a thread of its own.
static struct {
  pthread_mutex_t lock;
  Arena arena;
  Activities all;
} records = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool has_kernels, has_memsets;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = malloc(RECORD_BUFFER_BYTES);
  *size = *buffer ? RECORD_BUFFER_BYTES : 0;
  *most_records = 0;
}

// Later versions of the records only add fields.
static void keep_record(const CUpti_Activity *record) {
  const CUpti_ActivityKernel9 *kernel = (const CUpti_ActivityKernel9 *)record;
  const CUpti_ActivityMemset4 *fill = (const CUpti_ActivityMemset4 *)record;
  if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
    LIST_PUSH(&records.arena, &records.all, {ACTIVITY_MEMSET, fill->start, fill->end});
  if (record->kind != KERNELS || !kernel->name) return;
  bool is_mark = str_equal(kernel->name, "cuda_mcp_mark");
  if (is_mark || !str_starts(kernel->name, "cuda_mcp_"))
    LIST_PUSH(&records.arena, &records.all,
              {is_mark ? ACTIVITY_MARK : ACTIVITY_USERS, kernel->start, kernel->end});
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
  (void)context, (void)stream, (void)size;
  pthread_mutex_lock(&records.lock);
  for (CUpti_Activity *record = NULL;
       cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
    keep_record(record);
  pthread_mutex_unlock(&records.lock);
  free(buffer);
}

bool activity_start(Task *task, bool with_memsets) {
  return cupti_load(task) && CUPTI(task, cuptiActivityRegisterCallbacks, give_buffer, take_buffer) &&
         (has_kernels = CUPTI(task, cuptiActivityEnable, KERNELS)) &&
         (!with_memsets || (has_memsets = CUPTI(task, cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMSET)));
}

static int by_start(const void *left, const void *right) {
  const Activity *a = left, *b = right;
  return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

Activities activity_take(Arena *arena) {
  cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  pthread_mutex_lock(&records.lock);
  Activities taken = records.all;
  records.all = (Activities){0};
  arena_adopt(arena, &records.arena);
  pthread_mutex_unlock(&records.lock);
  if (taken.count) qsort(taken.items, taken.count, sizeof *taken.items, by_start);
  return taken;
}

void activity_stop(void) {
  Arena rest = {0};
  if (has_kernels) activity_take(&rest), cupti.cuptiActivityDisable(KERNELS);
  if (has_memsets) cupti.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_MEMSET);
  has_kernels = has_memsets = false;
  arena_free(&rest);
}
