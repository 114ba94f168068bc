#include "engine/emulator/heap.h"

#include <stdlib.h>
#include <sys/param.h>

// The driver's default size. The records are kept apart, where a kernel's overrun cannot reach them.
enum { HEAP_BYTES = 8 << 20, UNIT_BYTES = 16, UNITS = HEAP_BYTES / UNIT_BYTES };

static Allocation *heap;
static uint32_t *lengths; // In units, at the first unit of each piece that is in use.
static uint32_t *owners;  // For each unit, the first of the latest piece that had it, plus 1.
static uint32_t *sizes;   // The bytes that were asked for, at the first unit.
static uint32_t rover;

bool heap_open(Task *task) {
  if (heap) return true;
  if (!(heap = memory_allocate(task, HEAP_BYTES, MEMORY_HEAP, WINDOW_NULL))) return false;
  strcpy(heap->name, "the heap");
  memset(heap->host, 0xff, HEAP_BYTES);
  heap->starts_unset = true;
  if (!(lengths = calloc(UNITS, 3 * sizeof *lengths))) abort();
  owners = lengths + UNITS, sizes = owners + UNITS, rover = 0;
  return true;
}

void heap_close(void) {
  memory_release(heap), free(lengths);
  heap = NULL, lengths = NULL;
}

// Each piece ends with a unit that is nobody's, so that an overrun does not land in the next.
static Address allocate_from(uint32_t first, uint32_t bytes) {
  uint32_t units = howmany(bytes, UNIT_BYTES) + 1;
  for (uint32_t at = first; at < UNITS;) {
    if (lengths[at]) {
      first = at += lengths[at];
    } else if (++at - first == units) {
      lengths[first] = units, sizes[first] = bytes, rover = at;
      while (at-- > first) owners[at] = first + 1;
      return heap->start + (Address)first * UNIT_BYTES;
    }
  }
  return 0;
}

Address heap_allocate(uint64_t bytes) {
  if (bytes > HEAP_BYTES) return 0;
  Address address = allocate_from(rover, (uint32_t)bytes);
  return address ? address : allocate_from(0, (uint32_t)bytes);
}

bool heap_find_piece(const Allocation *allocation, uint64_t offset, HeapPiece *piece) {
  if (allocation != heap) return false;
  uint32_t owner = owners[offset / UNIT_BYTES];
  *piece = owner ? (HeapPiece){(owner - 1) * UNIT_BYTES, sizes[owner - 1], !lengths[owner - 1]}
                 : (HeapPiece){(uint32_t)offset};
  return true;
}

bool heap_free(Address address) {
  uint64_t offset = heap ? address - heap->start : HEAP_BYTES;
  if (offset >= HEAP_BYTES || offset % UNIT_BYTES || !lengths[offset / UNIT_BYTES]) return !address;
  lengths[offset / UNIT_BYTES] = 0;
  return true;
}
