#include "engine/emulator/heap.h"

#include <stdlib.h>
#include <sys/param.h>

// The driver's default size. The records are kept apart, where a kernel's overrun cannot reach them.
enum { HEAP_BYTES = 8 << 20, UNIT_BYTES = 16, UNITS = HEAP_BYTES / UNIT_BYTES };

static Allocation *heap;
static uint32_t *lengths; // In units, at the first unit of each piece that is in use.
static uint32_t rover;

bool heap_open(Task *task) {
  if (heap) return true;
  if (!(heap = memory_allocate(task, HEAP_BYTES, MEMORY_HEAP, WINDOW_NULL))) return false;
  strcpy(heap->name, "the heap");
  memset(heap->host, 0xff, HEAP_BYTES);
  heap->starts_unset = true;
  if (!(lengths = calloc(UNITS, sizeof *lengths))) abort();
  rover = 0;
  return true;
}

void heap_close(void) {
  memory_release(heap), free(lengths);
  heap = NULL, lengths = NULL;
}

static Address allocate_from(uint32_t first, uint32_t units) {
  for (uint32_t at = first; at < UNITS;) {
    if (lengths[at]) {
      first = at += lengths[at];
    } else if (++at - first == units) {
      lengths[first] = units, rover = at;
      return heap->start + (Address)first * UNIT_BYTES;
    }
  }
  return 0;
}

Address heap_allocate(uint64_t bytes) {
  if (bytes > HEAP_BYTES) return 0;
  uint32_t units = (uint32_t)howmany(MAX(bytes, 1), UNIT_BYTES);
  Address address = allocate_from(rover, units);
  return address ? address : allocate_from(0, units);
}

bool heap_free(Address address) {
  uint64_t offset = heap ? address - heap->start : HEAP_BYTES;
  if (offset >= HEAP_BYTES || offset % UNIT_BYTES || !lengths[offset / UNIT_BYTES]) return !address;
  lengths[offset / UNIT_BYTES] = 0;
  return true;
}
