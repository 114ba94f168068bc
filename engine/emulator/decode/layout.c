// Gives each register a row. Most live within one basic block, and share a few rows that stay in the cache.
#include "engine/emulator/decode/passes.h"

enum { UNSEEN = -1, LASTING = -2, NO_ROW = -1 };

typedef struct {
  int block; // The one that it lives in, or one of the two above.
  size_t last_use;
  Slot row;
} Life;

typedef struct {
  Decoder *decoder;
  Life *lives;
  Slot *constant_rows;
  LIST(Slot) free_rows[WIDTH_COUNT];
} Placer;

#define FOR_OPS(op, decoder, block)                                                                          \
  for (Op *op = (decoder)->ops.items + (decoder)->blocks.items[block].first;                                 \
       op < (decoder)->ops.items + (decoder)->blocks.items[block].end; op++)                                 \
    if (!is_dropped(op))

static void find_lives(Placer *placer, BlockOrder order) {
  Decoder *decoder = placer->decoder;
  for (size_t i = 0; i < decoder->registers.count; i++) placer->lives[i] = (Life){UNSEEN, 0, NO_ROW};
  FOR_EACH (block, order) {
    FOR_OPS (op, decoder, *block) {
      for (size_t i = (size_t)op->outputs + op->inputs; i-- > 0;) {
        if (op->slots[i] < 0) continue;
        Life *life = &placer->lives[op->slots[i]];
        life->block = life->block == *block || (life->block == UNSEEN && i < op->outputs) ? *block : LASTING;
        life->last_use = (size_t)(op - decoder->ops.items);
      }
    }
  }
}

static Slot new_row(Function *function, Width width) {
  function->register_bytes += row_bytes(width);
  return (Slot)(function->register_bytes - row_bytes(width));
}

static Slot row_for(Placer *placer, Term term) {
  Decoder *decoder = placer->decoder;
  Width width = width_of(decoder, term);
  if (term < 0) {
    Slot *row = &placer->constant_rows[~term];
    if (!*row) *row = -(Slot)(decoder->function->constant_bytes += row_bytes(width));
    return *row;
  }
  Life *life = &placer->lives[term];
  if (life->row == NO_ROW)
    life->row = placer->free_rows[width].count
                    ? placer->free_rows[width].items[--placer->free_rows[width].count]
                    : new_row(decoder->function, width);
  return life->row;
}

// Rows are freed only after the operation, so that a temporary output never lies on an input.
static Op place(Placer *placer, const Op *op, Slot **slots) {
  Decoder *decoder = placer->decoder;
  Op placed = *op;
  placed.slots = *slots;
  size_t count = (size_t)op->outputs + op->inputs;
  for (size_t i = 0; i < count; i++) *(*slots)++ = row_for(placer, op->slots[i]);
  for (size_t i = 0; i < count; i++) {
    Life *life = op->slots[i] < 0 ? NULL : &placer->lives[op->slots[i]];
    if (!life || life->block == LASTING || life->row == NO_ROW || decoder->ops.items + life->last_use != op)
      continue;
    LIST_PUSH(decoder->scratch, &placer->free_rows[op->site->widths[i]], life->row);
    life->row = NO_ROW;
  }
  return placed;
}

static void fill_constants(const Placer *placer) {
  Decoder *decoder = placer->decoder;
  Function *function = decoder->function;
  size_t bytes = function->constant_bytes << decoder->image->has_shadows;
  function->constants = (char *)arena_alloc_aligned(decoder->arena, bytes, ROW_ALIGNMENT) + bytes;
  for (size_t i = 0; i < decoder->constants.count; i++) {
    const Constant *constant = &decoder->constants.items[i];
    char *row = function->constants + placer->constant_rows[i];
    size_t size = row_bytes(constant->width) / WARP_THREADS;
    for (size_t lane = 0; placer->constant_rows[i] && lane < WARP_THREADS; lane++) {
      memcpy(row + lane * size, &constant->bits, size);
      if (constant->object) ((Shadow *)(row - function->constant_bytes))[lane] = constant->object;
    }
  }
}

void lay_out(Decoder *decoder, BlockOrder order) {
  Function *function = decoder->function;
  Placer placer = {decoder, NEW_ARRAY(decoder->scratch, Life, decoder->registers.count),
                   NEW_ARRAY(decoder->scratch, Slot, decoder->constants.count)};
  find_lives(&placer, order);
  for (size_t i = 0; i < decoder->registers.count; i++)
    if (placer.lives[i].block == LASTING)
      placer.lives[i].row = new_row(function, decoder->registers.items[i].width);
  function->lasting_bytes = function->register_bytes;

  size_t slot_count = 0;
  FOR_EACH (op, decoder->ops) slot_count += (size_t)op->outputs + op->inputs;
  Slot *slots = NEW_ARRAY(decoder->arena, Slot, slot_count);
  Op *ops = function->ops.items =
      arena_alloc_aligned(decoder->arena, decoder->ops.count * sizeof *ops, ROW_ALIGNMENT);
  BasicBlock *placed = NEW_ARRAY(decoder->scratch, BasicBlock, decoder->blocks.count);
  FOR_EACH (block, order) {
    int64_t cost = 0;
    placed[*block].first = function->ops.count;
    FOR_OPS (op, decoder, *block) {
      op->site->op = &ops[function->ops.count];
      ops[function->ops.count++] = place(&placer, op, &slots);
      cost += op->site->cost;
    }
    placed[*block].end = function->ops.count;
    LIST_LAST(function->ops)->immediate = cost;
  }
  FOR_EACH (block, order) {
    const BasicBlock *source = &decoder->blocks.items[*block];
    Op *last = &ops[placed[*block].end - 1];
    if (source->taken != NO_BLOCK) last->taken = ops + placed[source->taken].first;
    if (source->untaken != NO_BLOCK) last->untaken = ops + placed[source->untaken].first;
  }
  fill_constants(&placer);
}
