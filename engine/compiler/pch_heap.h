// Keeps the memory in which NVRTC holds a precompiled header from one compile to the next.
#pragma once

#include <stddef.h>

enum { PCH_HEAP_BYTES = 1 << 30 }; // Only what is used takes memory.

// Before NVRTC's first compile.
void pch_heap_reserve(void);
// Once a precompiled header has been made, whose file has that size.
void pch_heap_keep(size_t header_bytes);
