// Orders basic blocks so that running the earliest lanes first makes diverged lanes meet as soon as they can:
// a topological order in which each loop stands together, before whatever follows it.
#include "engine/emulator/decode/passes.h"

#include <sys/param.h>

typedef struct {
  int region; // The loop that is being ordered, of those that it is in.
  int visited, lowest;
  bool is_on_stack;
} Node;

typedef struct {
  Decoder *decoder;
  Node *nodes;
  size_t node_count;
  int regions, clock;
  BlockOrder stack, order;
} Sorter;

typedef LIST(BlockOrder) Components;

static void successors_of(const Sorter *sorter, int block, int successors[2]) {
  successors[0] = sorter->decoder->blocks.items[block].taken;
  successors[1] = sorter->decoder->blocks.items[block].untaken;
}

// Tarjan's algorithm. Components come out last first, and each has the block that it is entered by at its
// end.
static void find_components(Sorter *sorter, int block, int region, Components *components) {
  Arena *arena = sorter->decoder->scratch;
  Node *node = &sorter->nodes[block];
  *node = (Node){region, ++sorter->clock, .is_on_stack = true};
  node->lowest = node->visited;
  LIST_PUSH(arena, &sorter->stack, block);
  int successors[2];
  successors_of(sorter, block, successors);
  for (size_t i = 0; i < 2; i++) {
    if ((size_t)successors[i] >= sorter->node_count) continue;
    const Node *next = &sorter->nodes[successors[i]];
    if (next->region != region) continue;
    if (!next->visited) find_components(sorter, successors[i], region, components);
    if (next->is_on_stack) node->lowest = MIN(node->lowest, next->lowest);
  }
  if (node->lowest != node->visited) return;
  BlockOrder component = {0};
  while (node->is_on_stack) {
    int member = sorter->stack.items[--sorter->stack.count];
    sorter->nodes[member].is_on_stack = false;
    LIST_PUSH(arena, &component, member);
  }
  LIST_PUSH(arena, components, component);
}

// Lanes that go round early must wait for the rest, so every way back passes one block at the loop's end.
static void add_latch(Sorter *sorter, size_t first, int header) {
  Decoder *decoder = sorter->decoder;
  bool is_needed = false;
  for (size_t i = first; i + 1 < sorter->order.count; i++) {
    const BasicBlock *block = &decoder->blocks.items[sorter->order.items[i]];
    is_needed |= block->taken == header || block->untaken == header;
  }
  if (!is_needed) return;
  int latch = new_block(decoder);
  for (size_t i = first; i < sorter->order.count; i++) {
    BasicBlock *block = &decoder->blocks.items[sorter->order.items[i]];
    if (block->taken == header || block->untaken == header)
      decoder->instruction = decoder->ops.items[block->end - 1].site->instruction;
    if (block->taken == header) block->taken = latch;
    if (block->untaken == header) block->untaken = latch;
  }
  begin_block(decoder, latch);
  emit_branch(decoder, 0, false, header, NO_BLOCK);
  LIST_PUSH(decoder->scratch, &sorter->order, latch);
}

// Places the header, then the blocks of the region that it leads to.
static void place_from(Sorter *sorter, int header, int region) {
  LIST_PUSH(sorter->decoder->scratch, &sorter->order, header);
  sorter->nodes[header].region = -1;
  Components components = {0};
  int successors[2];
  successors_of(sorter, header, successors);
  for (size_t i = 0; i < 2; i++)
    if ((size_t)successors[i] < sorter->node_count && sorter->nodes[successors[i]].region == region &&
        !sorter->nodes[successors[i]].visited)
      find_components(sorter, successors[i], region, &components);
  while (components.count--) {
    BlockOrder component = components.items[components.count];
    int inner = ++sorter->regions;
    size_t first = sorter->order.count;
    FOR_EACH (block, component) sorter->nodes[*block] = (Node){inner};
    place_from(sorter, *LIST_LAST(component), inner);
    add_latch(sorter, first, *LIST_LAST(component));
  }
}

static void mark_endless(Decoder *decoder, BlockOrder order) {
  bool *can_exit = NEW_ARRAY(decoder->scratch, bool, decoder->blocks.count);
  FOR_EACH (index, order) {
    const BasicBlock *block = &decoder->blocks.items[*index];
    can_exit[*index] = block->taken == NO_BLOCK;
    for (size_t i = block->first; i < block->end; i++)
      can_exit[*index] |= decoder->ops.items[i].site->may_exit;
  }
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (size_t i = order.count; i-- > 0;) {
      const BasicBlock *block = &decoder->blocks.items[order.items[i]];
      if (!can_exit[order.items[i]] &&
          (can_exit[block->taken] || (block->untaken != NO_BLOCK && can_exit[block->untaken])))
        has_grown = can_exit[order.items[i]] = true;
    }
  }
  FOR_EACH (index, order)
    for (size_t i = decoder->blocks.items[*index].first; i < decoder->blocks.items[*index].end; i++)
      decoder->ops.items[i].site->never_exits = !can_exit[*index];
}

BlockOrder order_blocks(Decoder *decoder) {
  Sorter sorter = {decoder, NEW_ARRAY(decoder->scratch, Node, decoder->blocks.count), decoder->blocks.count};
  place_from(&sorter, 0, 0);
  mark_endless(decoder, sorter.order);
  return sorter.order;
}
