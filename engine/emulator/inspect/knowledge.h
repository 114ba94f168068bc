// Which of other threads' accesses a thread is known to come after: a sparse vector clock that is never
// changed, so that passing one on costs nothing, and joining two costs only as much as they differ.
#pragma once

#include "engine/arch/arch.h"

// A block's own time. Accesses are before the stamps that are greater than theirs.
typedef uint32_t Stamp;

// For each lane of a warp, or for each warp of a block.
typedef struct {
  Stamp of[WARP_THREADS];
} Stamps;

static inline void stamps_raise(Stamps *stamps, const Stamps *other) {
  for (size_t i = 0; i < WARP_THREADS; i++)
    stamps->of[i] = stamps->of[i] > other->of[i] ? stamps->of[i] : other->of[i];
}

typedef struct Knowledge Knowledge; // NULL is none.

typedef struct {
  Arena arena;
  uint64_t bytes;
} KnowledgeStore;

const Knowledge *knowledge_of(KnowledgeStore *store, uint32_t key, const Stamps *stamps);
const Knowledge *knowledge_join(KnowledgeStore *store, const Knowledge *a, const Knowledge *b);
// 0 if it has nothing under that key.
Stamp knowledge_stamp(const Knowledge *knowledge, uint32_t key, unsigned index);
