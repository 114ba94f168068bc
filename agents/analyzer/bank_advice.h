// Finds a padding or a swizzle that removes bank conflicts, by replaying the recorded addresses.
#pragma once

#include "agents/analyzer/study.h"

typedef enum { REMEDY_NONE, REMEDY_PADDING, REMEDY_SWIZZLE } RemedyKind;

typedef struct {
  RemedyKind kind;
  uint64_t start, pitch;    // Of the array, and of its rows.
  uint32_t unit;            // The padding of a row; or the bytes that a swizzle moves together.
  unsigned row_shift, mask; // A swizzle's unit is XORed with these bits of its row.
  double wavefronts;        // Of one launch, afterwards.
  uint64_t added_bytes;
} Remedy;

// An array in shared memory: a variable, or a part of one that no access shares with the rest.
typedef struct {
  LIST(const SiteTally *) sites;
  const AccessUse *use; // The one that wastes most, with its site.
  const SiteTally *worst;
  uint64_t start, end;
  double wavefronts, ideal;
  Remedy padding, swizzle; // The best of each, if it is worth having.
} SharedArray;

typedef LIST(SharedArray) SharedArrays;

// Those that have conflicts.
SharedArrays find_bank_remedies(Arena *arena, const Study *study);
size_t shared_element_bytes(const SharedArray *array);
WarpRequest remedied_request(const Remedy *remedy, WarpRequest request);
// "declare tile as tile[32][33]"
const char *remedy_text(Arena *arena, const SharedArray *array, const Remedy *remedy);
