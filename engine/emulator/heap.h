// The memory behind malloc in device code.
#pragma once

#include "engine/emulator/memory.h"

// Does nothing if it is there already.
bool heap_open(Task *task);
void heap_close(void);
// 0 if it is full.
Address heap_allocate(uint64_t bytes);
// False if the address is neither null nor in use.
bool heap_free(Address address);

typedef struct {
  uint32_t offset, bytes;
  bool is_freed;
} HeapPiece;

// The piece that the byte is in or just after. False if the allocation is not the heap.
bool heap_find_piece(const Allocation *allocation, uint64_t offset, HeapPiece *piece);
