// A Patricia tree, whose join returns one of its arguments wherever it can.
#include "engine/emulator/inspect/knowledge.h"

#include <string.h>

struct Knowledge {
  uint32_t key; // For a fork, the bits above `bit`, which all its keys share.
  uint32_t bit; // 0 for a leaf.
  const Knowledge *sides[2];
  Stamps stamps[]; // A leaf's.
};

static Knowledge *new_node(KnowledgeStore *store, const Knowledge *node) {
  size_t bytes = sizeof *node + (node->bit ? 0 : sizeof(Stamps));
  store->bytes += bytes;
  return memcpy(arena_alloc(&store->arena, bytes), node, sizeof *node);
}

const Knowledge *knowledge_of(KnowledgeStore *store, uint32_t key, const Stamps *stamps) {
  Knowledge *leaf = new_node(store, &(Knowledge){key});
  *leaf->stamps = *stamps;
  return leaf;
}

static uint32_t bits_above(uint32_t key, uint32_t bit) { return key & ~(2 * bit - 1); }

static const Knowledge *join_leaves(KnowledgeStore *store, const Knowledge *a, const Knowledge *b) {
  Stamps both = *a->stamps;
  stamps_raise(&both, b->stamps);
  if (memcmp(&both, b->stamps, sizeof both) == 0) return b;
  return memcmp(&both, a->stamps, sizeof both) == 0 ? a : knowledge_of(store, a->key, &both);
}

static bool has_sides(const Knowledge *node, const Knowledge *fork) {
  return node->sides[0] == fork->sides[0] && node->sides[1] == fork->sides[1];
}

const Knowledge *knowledge_join(KnowledgeStore *store, const Knowledge *a, const Knowledge *b) {
  if (!a || !b || a == b) return a ? a : b;
  if (a->bit < b->bit) return knowledge_join(store, b, a);
  if (!a->bit && a->key == b->key) return join_leaves(store, a, b);
  if (!a->bit || bits_above(b->key, a->bit) != a->key) {
    uint32_t bit = 1U << (31 - __builtin_clz(a->key ^ b->key));
    return new_node(store,
                    &(Knowledge){bits_above(a->key, bit), bit, {a->key & bit ? b : a, a->key & bit ? a : b}});
  }
  Knowledge fork = *a;
  for (size_t side = 0; side < 2; side++)
    if (a->bit == b->bit || side == !!(b->key & a->bit))
      fork.sides[side] = knowledge_join(store, a->sides[side], a->bit == b->bit ? b->sides[side] : b);
  return has_sides(b, &fork) ? b : has_sides(a, &fork) ? a : new_node(store, &fork);
}

Stamp knowledge_stamp(const Knowledge *knowledge, uint32_t key, unsigned index) {
  while (knowledge && knowledge->bit) knowledge = knowledge->sides[!!(key & knowledge->bit)];
  return knowledge && knowledge->key == key ? knowledge->stamps->of[index] : 0;
}
