#include "engine/emulator/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <uv.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

Allocation *memory_windows[WINDOW_COUNT];

static size_t window_end; // Past the last that was ever used.
static uint64_t allocated_bytes;

// Beyond this the system would swap, or kill the worker.
static uint64_t memory_limit(void) {
  static uint64_t limit;
  if (!limit) limit = MIN(uv_get_total_memory(), uv_get_constrained_memory() - 1) / 2;
  return limit;
}

static uint8_t *zeroed_pages(uint64_t bytes) {
  if (bytes < HUGE_PAGE_BYTES) return calloc(1, MAX(bytes, 1));
  uint8_t *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return NULL;
  madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}

Allocation *memory_allocate(Task *task, uint64_t bytes, MemoryKind kind, Window window) {
  size_t index = window ? window : WINDOW_FIRST_FREE;
  while (index < WINDOW_COUNT && memory_windows[index]) index++;
  bool fits = index < WINDOW_COUNT && bytes <= MIN(memory_limit() - allocated_bytes, window_start(0));
  Allocation *allocation = fits ? malloc(sizeof *allocation) : NULL;
  uint8_t *host = allocation ? zeroed_pages(bytes) : NULL;
  if (!host) {
    free(allocation);
    task_record_failure(
        task, FAILURE_REQUEST,
        "the emulator is out of memory: %s more was needed, and %s is free of the %s that it allows itself, "
        "half of the machine's. A buffer takes twice its size, and an expect 8 bytes a value; use smaller "
        "sizes, through `set`",
        str_bytes(task->arena, bytes), str_bytes(task->arena, memory_limit() - allocated_bytes),
        str_bytes(task->arena, memory_limit()));
    return NULL;
  }
  *allocation = (Allocation){window_start(index), bytes, host, kind, "a buffer", 1, .buffer = -1};
  allocated_bytes += bytes;
  window_end = MAX(window_end, index + 1);
  return memory_windows[index] = allocation;
}

void memory_release(Allocation *allocation) {
  if (!allocation) return;
  memory_windows[allocation->start >> WINDOW_SHIFT] = NULL;
  allocated_bytes -= allocation->bytes;
  if (allocation->bytes < HUGE_PAGE_BYTES)
    free(allocation->host);
  else
    munmap(allocation->host, allocation->bytes);
  for (size_t i = 0; i < COUNT_OF(allocation->touches); i++)
    free(allocation->touches[i].read), free(allocation->touches[i].written);
  free(allocation->unknown);
  free(allocation);
}

Allocation *memory_next(const Allocation *previous) {
  for (size_t index = previous ? (previous->start >> WINDOW_SHIFT) + 1 : 0; index < window_end; index++)
    if (memory_windows[index]) return memory_windows[index];
  return NULL;
}

Bitmap *bitmap_new(const Allocation *allocation) {
  Bitmap *bitmap = calloc(bitmap_words(allocation), sizeof *bitmap);
  if (!bitmap) abort();
  return bitmap;
}

// The bits of [first, end) that lie in the word of `first`.
static Bitmap bits_from(uint64_t first, uint64_t end) {
  return (end - first < 64 ? (1ULL << (end - first)) - 1 : ~0ULL) << first % 64;
}

#define FOR_WORDS(at, first, count) for (uint64_t at = (first); at < (first) + (count); at = (at | 63) + 1)

void bitmap_set(Bitmap *bitmap, uint64_t first, uint64_t count) {
  FOR_WORDS (at, first, count) bitmap[at / 64] |= bits_from(at, first + count);
}

void bitmap_clear(Bitmap *bitmap, uint64_t first, uint64_t count) {
  FOR_WORDS (at, first, count) bitmap[at / 64] &= ~bits_from(at, first + count);
}

bool bitmap_any(const Bitmap *bitmap, uint64_t first, uint64_t count) {
  FOR_WORDS (at, first, count)
    if (bitmap[at / 64] & bits_from(at, first + count)) return true;
  return false;
}

void memory_forget_touches(Allocation *allocation) {
  size_t bytes = bitmap_words(allocation) * sizeof(Bitmap);
  for (Touches *touches = allocation->touches; touches <= allocation->touches + MOST_THREADS; touches++) {
    if (touches->has_read) memset(touches->read, 0, bytes);
    if (touches->has_written) memset(touches->written, 0, bytes);
    touches->has_read = touches->has_written = false;
  }
}

bool memory_was_contested(const Allocation *allocation) {
  enum { STRIP_WORDS = 512 };
  size_t writers = 0, users = 0;
  for (const Touches *touches = allocation->touches; touches <= allocation->touches + MOST_THREADS; touches++)
    writers += touches->has_written, users += touches->has_written || touches->has_read;
  if (writers && !allocation->may_be_written) return true; // Its reads were not noted.
  for (size_t first = 0; writers && users > 1 && first < bitmap_words(allocation); first += STRIP_WORDS) {
    static const Bitmap nothing[STRIP_WORDS];
    size_t count = MIN(STRIP_WORDS, bitmap_words(allocation) - first);
    Bitmap any_read[STRIP_WORDS] = {0}, any_written[STRIP_WORDS] = {0}, contested = 0;
    for (const Touches *touches = allocation->touches; touches <= allocation->touches + MOST_THREADS;
         touches++) {
      if (!touches->has_read && !touches->has_written) continue;
      const Bitmap *read = touches->has_read ? touches->read + first : nothing;
      const Bitmap *written = touches->has_written ? touches->written + first : nothing;
      for (size_t i = 0; i < count; i++) {
        contested |= (written[i] & any_read[i]) | ((read[i] | written[i]) & any_written[i]);
        any_read[i] |= read[i], any_written[i] |= written[i];
      }
    }
    if (contested) return true;
  }
  return false;
}

void memory_make_unknown(Allocation *allocation, bool trusts_writes) {
  if (!allocation->unknown) allocation->unknown = bitmap_new(allocation);
  memset(allocation->unknown, 0xff, bitmap_words(allocation) * sizeof(Bitmap));
  for (const Touches *touches = allocation->touches;
       trusts_writes && touches < allocation->touches + MOST_THREADS; touches++)
    for (size_t i = 0; touches->has_written && i < bitmap_words(allocation); i++)
      allocation->unknown[i] &= ~touches->written[i];
}

void memory_copy_knowledge(Address to, Address from, uint64_t bytes) {
  Allocation *target = memory_near(to);
  const Allocation *source = memory_near(from);
  if (bytes == target->bytes) free(target->unknown), target->unknown = NULL;
  if (target->unknown) bitmap_clear(target->unknown, to - target->start, bytes);
  for (uint64_t i = 0; source->unknown && i < bytes; i++) {
    if (!memory_is_unknown(source, from - source->start + i, 1)) continue;
    if (!target->unknown) target->unknown = bitmap_new(target);
    bitmap_set(target->unknown, to - target->start + i, 1);
  }
}
