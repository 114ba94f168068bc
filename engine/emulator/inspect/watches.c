#include "engine/emulator/inspect/watches.h"

#include <stdlib.h>

enum { WORD_SHIFT = 2 };

static void *zeroed(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) abort();
  return memory;
}

static size_t cell_count(const Watch *watch) { return (watch->bytes >> watch->cell_shift) + 1; }

Watch *watch_of_allocation(Inspector *inspector, const Allocation *allocation) {
  if (inspector->last_watched == allocation) return inspector->last_watch;
  if (allocation->kind == MEMORY_CONSTANT) return NULL;
  Watch *watch = TABLE_GET(&inspector->watches, allocation->start, allocation->bytes, Watch);
  if (!watch->bytes) {
    *watch = (Watch){allocation->bytes, WORD_SHIFT, .fresh = allocation->starts_unset ? UNSET_WORD : 0};
    LIST_PUSH(&inspector->arena, &inspector->all_watches, watch);
  }
  inspector->last_watched = allocation;
  return inspector->last_watch = watch;
}

Record *watch_plane(Watch *watch, Plane plane) {
  if (!watch->planes[plane]) watch->planes[plane] = zeroed(cell_count(watch), sizeof(Record));
  return watch->planes[plane];
}

Shadow *watch_shadows(Watch *watch) {
  if (!watch->shadows) watch->shadows = zeroed(watch->bytes / 4 + 1, sizeof(Shadow));
  return watch->shadows;
}

void watch_refine(Watch *watch, uint32_t bytes) {
  Watch coarse = *watch;
  watch->cell_shift = (unsigned)__builtin_ctz(bytes);
  for (Plane plane = 0; plane < PLANE_COUNT; plane++) {
    if (!coarse.planes[plane]) continue;
    watch->planes[plane] = NULL;
    Record *fine = watch_plane(watch, plane);
    for (size_t cell = 0; cell < cell_count(watch); cell++) {
      Record record = coarse.planes[plane][cell >> (coarse.cell_shift - watch->cell_shift)];
      if (record.when) fine[cell] = record;
    }
    free(coarse.planes[plane]);
  }
}

void watch_forget_accesses(Watch *watch) {
  for (Plane plane = 0; plane < PLANE_COUNT; plane++) free(watch->planes[plane]), watch->planes[plane] = NULL;
  watch->cell_shift = WORD_SHIFT, watch->last_written = 0;
}

void watch_free(Watch *watch) {
  watch_forget_accesses(watch);
  free(watch->shadows);
}

void watch_mark_set(Watch *watch, uint64_t offset, uint64_t bytes) {
  if (!offset && bytes == watch->bytes) {
    watch_free(watch);
    watch->shadows = NULL, watch->fresh = 0;
    return;
  }
  for (uint64_t at = offset; at < offset + bytes && (watch->fresh || watch->shadows); at++) {
    Shadow left = watch_shadow(watch, at) & ~(1U << (UNSET_SHIFT + at % 4));
    watch_shadows(watch)[at / 4] = (left & UNSET_BITS ? left : 0) ^ watch->fresh;
  }
}
