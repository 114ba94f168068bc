// Memory that is freed all at once, and growable lists inside it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ArenaChunk ArenaChunk;

// A zeroed Arena is empty and ready. One thread uses it at a time.
typedef struct {
  ArenaChunk *chunks;
  char *next;
  size_t left;
} Arena;

typedef struct {
  const uint8_t *data;
  size_t size;
} Bytes;

// Zeroed, aligned for any scalar, and valid until arena_free. Aborts when memory runs out.
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
// Takes over all of `other`'s memory, and leaves it empty.
void arena_adopt(Arena *arena, Arena *other);
void arena_free(Arena *arena);

// `alignment` is a power of two.
static inline void *arena_alloc_aligned(Arena *arena, size_t size, size_t alignment) {
  char *start = arena_alloc(arena, size + alignment);
  return start + (-(uintptr_t)start & (alignment - 1));
}

#define NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_alloc(arena, (count) * sizeof(type)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// A zeroed list is empty. Pushing may move its items.
#define LIST(type)                                                                                           \
  struct {                                                                                                   \
    type *items;                                                                                             \
    size_t count, capacity;                                                                                  \
  }

void *list_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#define LIST_PUSH(arena, list, ...)                                                                          \
  do {                                                                                                       \
    __typeof__(*(list)->items) pushed_ = __VA_ARGS__;                                                        \
    (list)->items = list_make_room(arena, (list)->items, (list)->count, &(list)->capacity, sizeof pushed_);  \
    (list)->items[(list)->count++] = pushed_;                                                                \
  } while (0)

#define LIST_LAST(list) (&(list).items[(list).count - 1])

#define FOR_EACH(item, list)                                                                                 \
  for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)

typedef LIST(const char *) Strings;
