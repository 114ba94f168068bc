// Records in an arena, found by a pair of numbers.
#pragma once

#include "engine/base/arena.h"

// Start one as `Table table = {arena}`. It needs no freeing.
typedef struct {
  Arena *arena;
  struct htab *entries;
} Table;

// NULL if there is none.
void *table_find(const Table *table, uint64_t first, uint64_t second);
// A new one is zeroed.
void *table_get(Table *table, uint64_t first, uint64_t second, size_t record_bytes);
#define TABLE_GET(table, first, second, type) ((type *)table_get(table, first, second, sizeof(type)))
