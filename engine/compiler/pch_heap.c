// For each compile NVRTC maps the header's file over its heap, in thousands of private pieces, and at the end
// maps fresh memory over them. Getting and dropping those pages is 40% of an edit's time. So this file stands
// in for mmap, and gives the heap the same contents by writing over pages that stay.
#include "engine/compiler/pch_heap.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static struct {
  bool is_reserved, is_kept;
  char *start;
  size_t used; // NVRTC maps a piece before it writes there, so all beyond this is zero.
} heap;

void pch_heap_reserve(void) {
  char size[16];
  snprintf(size, sizeof size, "%d", PCH_HEAP_BYTES);
  heap.is_reserved = setenv("NVRTC_PCH_HEAP_SIZE", size, true) == 0;
}

static void clear(void) {
  memset(heap.start, 0, heap.used);
  heap.used = 0;
}

void pch_heap_keep(size_t header_bytes) {
  if (!heap.start) return;
  madvise(heap.start, PCH_HEAP_BYTES, MADV_HUGEPAGE);
  heap.used = MIN(header_bytes, PCH_HEAP_BYTES);
  clear(); // So that the first edit finds the pages there too.
  heap.is_kept = true;
}

static bool read_in_place(char *address, size_t size, int fd, off_t offset) {
  size_t at = (uintptr_t)address - (uintptr_t)heap.start;
  if (at >= PCH_HEAP_BYTES || size > PCH_HEAP_BYTES - at) return false;
  heap.used = MAX(heap.used, at + size);
  return pread(fd, address, size, offset) == (ssize_t)size;
}

// The C library's own is reached by its other name, mmap64.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): mman.h abbreviates.
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
  bool replaces = heap.is_reserved && protection == (PROT_READ | PROT_WRITE) &&
                  (flags & ~MAP_ANONYMOUS) == (MAP_PRIVATE | MAP_FIXED);
  bool is_of_file = !(flags & MAP_ANONYMOUS);
  if (replaces && is_of_file && heap.is_kept && read_in_place(address, size, fd, offset)) return address;
  if (replaces && !is_of_file && size == PCH_HEAP_BYTES) {
    if (heap.is_kept && address == heap.start) return clear(), address;
    heap.start = address, heap.is_kept = false;
  }
  return mmap64(address, size, protection, flags, fd, offset);
}
