// A warp's accesses to memory: where they land, and whether they may.
#pragma once

#include "engine/emulator/warp.h"

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC } AccessKind;
typedef enum { ORDER_WEAK, ORDER_VOLATILE, ORDER_RELAXED, ORDER_ACQUIRE, ORDER_RELEASE, ORDER_BOTH } Order;
typedef enum { SCOPE_BLOCK, SCOPE_CLUSTER, SCOPE_GPU, SCOPE_SYSTEM } MemoryScope;

typedef enum {
  ACTION_ADD,
  ACTION_MINIMUM,
  ACTION_MAXIMUM,
  ACTION_AND,
  ACTION_OR,
  ACTION_XOR,
  ACTION_INCREMENT,
  ACTION_DECREMENT,
  ACTION_EXCHANGE,
  ACTION_COMPARE_AND_SWAP
} Action;

// Where an access's data is.
typedef enum {
  PAYLOAD_REGISTERS, // In the lane's own outputs, or in its inputs after the address.
  PAYLOAD_SQUARES,   // Each eight lanes give the lines of a matrix that fills one of those rows.
  PAYLOAD_COPY,      // In the asynchronous copy that follows the warp's last.
  PAYLOAD_NONE,
} Payload;

// The `flags` of an operation that accesses memory.
typedef union {
  uint32_t flags;
  struct {
    uint8_t space;      // Space
    uint8_t order : 3;  // Order
    uint8_t scope : 2;  // MemoryScope
    bool is_narrow : 1; // Its addresses have 32 bits.

    uint8_t type;   // PtxType, for an atomic.
    uint8_t action; // Action
  };
} AccessForm;

typedef struct {
  const Op *op;
  AccessKind kind;
  Space space;
  Mask lanes;
  uint32_t bytes;        // For each lane: a power of two up to 32, and also the alignment.
  const void *addresses; // A row, to which `offset` is added.
  bool is_narrow;
  int64_t offset;
  Payload payload;
  Mask refused; // By the observer. These lanes read zeros, and what they write is lost.
} Access;

// For an operation whose `flags` are an AccessForm, and whose `immediate` is added to that input.
static inline Access access_of(const Op *op, const Warp *warp, AccessKind kind, size_t address_input,
                               uint32_t bytes) {
  AccessForm form = {op->flags};
  return (Access){
      op,           kind, form.space, warp->active, bytes, input(op, warp, address_input), form.is_narrow,
      op->immediate};
}

static inline Address access_address(const Access *access, unsigned lane) {
  if (access->is_narrow) return ((const uint32_t *)access->addresses)[lane] + (uint32_t)access->offset;
  return ((const uint64_t *)access->addresses)[lane] + (uint64_t)access->offset;
}

static inline const Shadow *access_address_shadows(const Warp *warp, const Access *access) {
  bool is_source = access->kind == ACCESS_READ && !access->op->outputs; // Of an asynchronous copy.
  return input_shadows(access->op, warp, is_source);
}

// The stretch of memory that an address lies in or near.
typedef struct {
  Address start;
  uint64_t bytes; // 0 if the access may not touch it.
  uint8_t *base;
  Allocation *allocation; // For global memory.
  Space space;
} Stretch;

static inline Stretch stretch_near(const Warp *warp, Space space, AccessKind kind, Address address) {
  uint64_t window = address >> WINDOW_SHIFT;
  Address start = 0;
  if (space == SPACE_GENERIC && window - WINDOW_SHARED <= WINDOW_LOCAL - WINDOW_SHARED) {
    space = window == WINDOW_SHARED ? SPACE_SHARED : SPACE_LOCAL;
    start = window_start(window);
  }
  const Block *block = warp->block;
  if (space == SPACE_SHARED)
    return (Stretch){start + block->shared_start, block->shared_bytes, block->shared + block->shared_start,
                     NULL, space};
  if (space == SPACE_LOCAL)
    return (Stretch){start, stack_end(warp->frame), (uint8_t *)warp->stack, NULL, space};
  Allocation *allocation = memory_near(address);
  if (!allocation || !(kind == ACCESS_READ ? allocation->is_readable : allocation->is_writable))
    return (Stretch){0};
  return (Stretch){allocation->start, allocation->bytes, allocation->host, allocation, SPACE_GLOBAL};
}

typedef enum { PATTERN_UNUSUAL, PATTERN_SAME, PATTERN_CONSECUTIVE, PATTERN_SCATTERED } AccessPattern;

// Where the active lanes' accesses lie, all inside one stretch of memory.
typedef struct {
  _Alignas(ROW_ALIGNMENT) uint32_t offsets[WARP_THREADS];
  uint8_t *base;
  uint32_t first; // The first active lane's offset.
  Space space;
  AccessPattern pattern;
  Allocation *allocation; // For global memory.
} Footprint;

typedef struct {
  uint8_t *host;
  Space space; // Global, shared or local. In local memory each further word lies ROW_BYTES on.
} Place;

// Checks one lane's access and notes it. A bad one is a fault, and does not return.
Place access_place(Warp *warp, const Access *access, unsigned lane);
// Makes the access a lane at a time, between memory and `access->bytes` for each lane in `data`.
void access_each_lane(Warp *warp, const Access *access, uint8_t *data);

// Keeps the books for an access to global memory: who touched what, and what is unknown.
void access_note(Warp *warp, Allocation *allocation, AccessKind kind, uint64_t offset, uint64_t bytes);
// The bitmap that access_note would mark, if that is all that it would do; or NULL.
Bitmap *access_plain_bitmap(Warp *warp, Allocation *allocation, AccessKind kind);
static inline bool access_needs_note(const Allocation *allocation, AccessKind kind) {
  return kind == ACCESS_READ ? allocation->notes_reads : allocation->notes_writes;
}

// The warp reads what another may be about to write.
void access_poll(Warp *warp, bool is_global);
static inline void access_changed(Warp *warp, bool is_global) {
  warp->idle_polls = 0;
  if (is_global) warp->block->idle_polls = 0;
}
