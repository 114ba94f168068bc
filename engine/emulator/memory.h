// The emulator's global memory. An address's top bits choose an allocation, so none can reach the host's.
#pragma once

#include "engine/base/task.h"
#include "kernels/engine/arguments.h"

enum { WINDOW_SHIFT = 40, WINDOW_COUNT = 1 << 16, MOST_THREADS = 16 };

// Each window holds one thing, from its middle, so that a stray index of either sign stays inside it.
typedef enum {
  WINDOW_NULL,
  WINDOW_SHARED,
  WINDOW_LOCAL,
  WINDOW_PARAMETERS,
  WINDOW_CODE,
  WINDOW_FIRST_FREE
} Window;

static inline Address window_start(uint64_t window) { return (2 * window + 1) << (WINDOW_SHIFT - 1); }

typedef enum {
  MEMORY_ENGINE, // Out of the reach of a user's kernel.
  MEMORY_BUFFER,
  MEMORY_VARIABLE,
  MEMORY_CONSTANT,
  MEMORY_HEAP,
} MemoryKind;

typedef uint64_t Bitmap; // One bit for each byte.

// What one thread has done to an allocation in this launch.
typedef struct {
  Bitmap *read, *written;
  bool has_read, has_written;
} Touches;

typedef struct {
  Address start;
  uint64_t bytes;
  uint8_t *host;
  MemoryKind kind;
  char name[96];
  size_t element_bytes;
  const char *symbol; // Of a module's variable.
  int buffer;         // Its index among the problem's, or -1.
  bool starts_unset;
  Bitmap *unknown; // What a block that was not run might have written; NULL for nothing.

  // These are set for each launch.
  bool is_readable, is_writable, may_be_written, notes_reads, notes_writes;
  Touches touches[MOST_THREADS + 1]; // The last is for atomics, which happen in a fixed order.
} Allocation;

extern Allocation *memory_windows[WINDOW_COUNT];

// Zeroed. NULL on failure. With WINDOW_NULL it takes the first free window.
Allocation *memory_allocate(Task *task, uint64_t bytes, MemoryKind kind, Window window);
void memory_release(Allocation *allocation);
// The first allocation after `previous`, or the first of all; NULL after the last.
Allocation *memory_next(const Allocation *previous);
#define FOR_ALLOCATIONS(each) for (Allocation *each = NULL; (each = memory_next(each));)

// The allocation of the address's window, or NULL. The address may lie outside it.
static inline Allocation *memory_near(Address address) {
  return address >> WINDOW_SHIFT < WINDOW_COUNT ? memory_windows[address >> WINDOW_SHIFT] : NULL;
}

// For the engine's own addresses, which are valid.
static inline void *memory_host(Address address) {
  const Allocation *allocation = memory_windows[address >> WINDOW_SHIFT];
  return allocation->host + (address - allocation->start);
}

static inline size_t bitmap_words(const Allocation *allocation) { return allocation->bytes / 64 + 1; }
// Zeroed, and freed with the allocation if it is stored there.
Bitmap *bitmap_new(const Allocation *allocation);
void bitmap_set(Bitmap *bitmap, uint64_t first, uint64_t count);
void bitmap_clear(Bitmap *bitmap, uint64_t first, uint64_t count);
bool bitmap_any(const Bitmap *bitmap, uint64_t first, uint64_t count);

static inline bool memory_is_unknown(const Allocation *allocation, uint64_t offset, uint64_t bytes) {
  return allocation->unknown && bitmap_any(allocation->unknown, offset, bytes);
}

void memory_forget_touches(Allocation *allocation);
// Whether one thread wrote a byte that another touched, so that the result depended on their timing.
bool memory_was_contested(const Allocation *allocation);
// Makes all of it unknown, apart from what this launch wrote if `trusts_writes`.
void memory_make_unknown(Allocation *allocation, bool trusts_writes);
// Bytes that were copied are unknown where their source is.
void memory_copy_knowledge(Address to, Address from, uint64_t bytes);
