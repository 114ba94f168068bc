#include "engine/base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ArenaChunk {
  ArenaChunk *previous;
  max_align_t data[];
};

// AddressSanitizer sees an overrun only when each allocation is its own.
#ifdef __SANITIZE_ADDRESS__
enum { CHUNK_BYTES = 0 };
#else
enum { CHUNK_BYTES = 32 << 10 };
#endif

static void *add_chunk(Arena *arena, size_t size) {
  ArenaChunk *chunk = size < SIZE_MAX / 2 ? calloc(1, sizeof *chunk + size) : NULL;
  if (!chunk) {
    fprintf(stderr, "cuda-mcp: out of memory (%zu bytes)\n", size);
    abort();
  }
  chunk->previous = arena->chunks;
  arena->chunks = chunk;
  return chunk->data;
}

void *arena_alloc(Arena *arena, size_t size) {
  if (size + 1 > CHUNK_BYTES / 4) return add_chunk(arena, size);
  size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
  if (size >= arena->left) {
    arena->next = add_chunk(arena, CHUNK_BYTES);
    arena->left = CHUNK_BYTES;
  }
  void *memory = arena->next;
  arena->next += size;
  arena->left -= size;
  return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
  void *copy = arena_alloc(arena, size);
  return size ? memcpy(copy, data, size) : copy;
}

void arena_adopt(Arena *arena, Arena *other) {
  ArenaChunk **end = &other->chunks;
  while (*end) end = &(*end)->previous;
  *end = arena->chunks;
  arena->chunks = other->chunks;
  *other = (Arena){0};
}

void arena_free(Arena *arena) {
  for (ArenaChunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
    previous = chunk->previous;
    free(chunk);
  }
  *arena = (Arena){0};
}

void *list_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size) {
  if (count < *capacity) return items;
  *capacity = count ? 2 * count : 4;
  void *larger = arena_alloc(arena, *capacity * item_size);
  return count ? memcpy(larger, items, count * item_size) : larger;
}
