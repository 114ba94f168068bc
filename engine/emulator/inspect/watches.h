// The checkers' memory for each stretch of global or shared memory.
#pragma once

#include "engine/emulator/inspect/state.h"

// NULL for memory that no kernel can write.
Watch *watch_of_allocation(Inspector *inspector, const Allocation *allocation);
// These make the array if it is not there. Pages that are never touched take no memory.
Record *watch_plane(Watch *watch, Plane plane);
Shadow *watch_shadows(Watch *watch);
// Makes its cells no larger than an access of so many bytes.
void watch_refine(Watch *watch, uint32_t bytes);
void watch_forget_accesses(Watch *watch);
void watch_free(Watch *watch);

static inline Shadow watch_shadow(const Watch *watch, uint64_t offset) {
  return (watch->shadows ? watch->shadows[offset / 4] : 0) ^ watch->fresh;
}

// Says that the host has given these bytes values.
void watch_mark_set(Watch *watch, uint64_t offset, uint64_t bytes);
