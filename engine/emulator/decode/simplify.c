#include "engine/emulator/decode/passes.h"

typedef struct {
  unsigned writes, reads;
  Term same_as;
} Usage;

static bool is_move(const Decoder *decoder, const Op *op) {
  return op->run == decoder->vector->operations[OP_MOVE_32] ||
         op->run == decoder->vector->operations[OP_MOVE_64];
}

// `red` is an `atom` with no outputs, and the kernel cannot learn from it what other blocks did.
static void drop_unread_results(Decoder *decoder, Op *op, const Usage *usages) {
  bool is_read = false;
  for (size_t i = 0; i < op->outputs; i++) is_read |= usages[op->slots[i]].reads > 0;
  if (!is_read) op->slots += op->outputs, op->site->widths += op->outputs, op->outputs = 0;
  decoder->image->listens |= is_read && may_be_global(op->site->address.space);
}

void simplify(Decoder *decoder) {
  Usage *usages = NEW_ARRAY(decoder->scratch, Usage, decoder->registers.count);
  FOR_EACH (op, decoder->ops)
    for (size_t i = 0; i < (size_t)op->outputs + op->inputs; i++)
      if (op->slots[i] > 0)
        (*(i < op->outputs ? &usages[op->slots[i]].writes : &usages[op->slots[i]].reads))++;
  FOR_EACH (op, decoder->ops) {
    if (op->site->address.use == USE_ATOMIC) drop_unread_results(decoder, op, usages);
    // A register that is read before it is set must still be seen to be.
    if (!is_move(decoder, op) || op->slots[1] > 0 || usages[*op->slots].writes != 1 ||
        decoder->image->has_shadows)
      continue;
    usages[*op->slots].same_as = op->slots[1];
    op->run = NULL;
  }
  FOR_EACH (op, decoder->ops) {
    for (Slot *slot = (Slot *)op->slots + op->outputs; slot < op->slots + op->outputs + op->inputs; slot++)
      if (*slot > 0 && usages[*slot].same_as) *slot = usages[*slot].same_as;
    Term *base = &op->site->address.base;
    if (*base > 0 && usages[*base].same_as) *base = usages[*base].same_as;
  }
}
