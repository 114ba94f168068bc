#include "engine/emulator/decode/passes.h"

typedef struct {
  unsigned writes, reads;
  const Op *writer, *last_reader; // So far, in the order of the text.
  Term same_as;
} Usage;

static bool is_move(const Decoder *decoder, const Op *op) {
  return op->run == decoder->vector->operations[OP_MOVE_32] ||
         op->run == decoder->vector->operations[OP_MOVE_64];
}

static bool has_reader(const Op *op, const Usage *usages) {
  for (size_t i = 0; i < op->outputs; i++)
    if (usages[op->slots[i]].reads) return true;
  return false;
}

// The compiler loads a call's result straight after it, whether or not it is wanted.
static bool discards_result(const Decoder *decoder, const Op *call, const Usage *usages) {
  const Op *op = call + 1;
  for (; op <= LIST_LAST(decoder->ops) && op->site->instruction->opcode &&
         str_starts(op->site->instruction->opcode, "ld.param");
       op++)
    if (has_reader(op, usages)) return false;
  return op > call + 1;
}

// `red` is an `atom` with no outputs, and the kernel cannot learn from it what other blocks did.
static void drop_unread_results(Decoder *decoder, Op *op, const Usage *usages) {
  bool is_read = has_reader(op, usages);
  if (!is_read) op->slots += op->outputs, op->site->widths += op->outputs, op->outputs = 0;
  decoder->image->listens |= is_read && may_be_global(op->site->address.space);
}

// A register that is set once, by a copy, can stand aside for its source, unless it may be read while the two
// differ. They never do if the source is set once too, just before, with no read of the copy between.
static bool is_needless_copy(const Decoder *decoder, const Op *op, const Op *block_start,
                             const Usage *usages) {
  // With shadows, a register that is read before it is set must still be seen to be.
  if (!is_move(decoder, op) || usages[*op->slots].writes != 1 || decoder->image->has_shadows) return false;
  if (op->slots[1] < 0) return true;
  const Usage *source = &usages[op->slots[1]];
  return source->writes == 1 && source->writer >= block_start && !usages[*op->slots].last_reader;
}

void simplify(Decoder *decoder) {
  Usage *usages = NEW_ARRAY(decoder->scratch, Usage, decoder->registers.count);
  FOR_EACH (op, decoder->ops)
    for (size_t i = 0; i < (size_t)op->outputs + op->inputs; i++)
      if (op->slots[i] > 0)
        (*(i < op->outputs ? &usages[op->slots[i]].writes : &usages[op->slots[i]].reads))++;
  const Op *block_start = decoder->ops.items;
  FOR_EACH (op, decoder->ops) {
    if (op->site->address.use == USE_ATOMIC) drop_unread_results(decoder, op, usages);
    if (op->control == CONTROL_CALL) op->site->discards = discards_result(decoder, op, usages);
    if (is_needless_copy(decoder, op, block_start, usages)) {
      Term source = op->slots[1];
      usages[*op->slots].same_as = source > 0 && usages[source].same_as ? usages[source].same_as : source;
      op->run = NULL;
    }
    for (size_t i = 0; i < (size_t)op->outputs + op->inputs; i++)
      if (op->slots[i] > 0)
        *(i < op->outputs ? &usages[op->slots[i]].writer : &usages[op->slots[i]].last_reader) = op;
    if (op->control && op->control <= CONTROL_EXIT) block_start = op + 1;
  }
  FOR_EACH (op, decoder->ops) {
    for (Slot *slot = (Slot *)op->slots + op->outputs; slot < op->slots + op->outputs + op->inputs; slot++)
      if (*slot > 0 && usages[*slot].same_as) *slot = usages[*slot].same_as;
    Term *base = &op->site->address.base;
    if (*base > 0 && usages[*base].same_as) *base = usages[*base].same_as;
  }
}
