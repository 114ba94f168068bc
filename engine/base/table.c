#include "engine/base/table.h"

#include <libiberty/hashtab.h>
#include <string.h>
#include <xxhash.h>

typedef struct {
  uint64_t first, second;
} Key; // Its record follows it.

static hashval_t hash_key(const void *key) { return (hashval_t)XXH3_64bits(key, sizeof(Key)); }
static int are_equal(const void *a, const void *b) { return memcmp(a, b, sizeof(Key)) == 0; }
static void *allocate(void *arena, size_t count, size_t size) { return arena_alloc(arena, count * size); }
static void leave(void *arena, void *memory) { (void)arena, (void)memory; }

void *table_find(const Table *table, uint64_t first, uint64_t second) {
  Key *found = table->entries ? htab_find(table->entries, &(Key){first, second}) : NULL;
  return found ? found + 1 : NULL;
}

void *table_get(Table *table, uint64_t first, uint64_t second, size_t record_bytes) {
  enum { FIRST_SIZE = 61 };
  if (!table->entries)
    table->entries =
        htab_create_alloc_ex(FIRST_SIZE, hash_key, are_equal, NULL, table->arena, allocate, leave);
  Key key = {first, second}, **slot = (Key **)htab_find_slot(table->entries, &key, INSERT);
  if (!*slot) *(*slot = arena_alloc(table->arena, sizeof key + record_bytes)) = key;
  return *slot + 1;
}
