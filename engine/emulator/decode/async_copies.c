// cp.async. A copy lands only when it is waited for, so that a missing wait gives a wrong result.
#include "engine/emulator/decode/instructions.h"
#include "engine/emulator/launch.h"

#include <sys/param.h>

typedef struct {
  AddressOperand from;
  uint32_t bytes;
} CopyDetail;

// Reads whole copies as one access, and the few that are cut short a byte at a time.
static void read_source(const Op *op, Warp *warp, PendingCopy *copy) {
  const CopyDetail *detail = op->detail;
  const VectorUnit *vector = warp->executor->launch->vector;
  const uint32_t *sizes = input(op, warp, 2);
  Access access = {op,
                   ACCESS_READ,
                   SPACE_GLOBAL,
                   0,
                   copy->bytes,
                   input(op, warp, 1),
                   detail->from.form.is_narrow,
                   detail->from.offset,
                   PAYLOAD_COPY};
  uint8_t *places[WARP_THREADS];
  FOR_LANES (lane, warp->active) access.lanes |= (Mask)(sizes[lane] >= copy->bytes) << lane;
  if (access.lanes) vector->locate(warp, &access, places);
  FOR_LANES (lane, access.lanes) memcpy(copy->data[lane], places[lane], copy->bytes);
  Mask short_lanes = warp->active & ~access.lanes;
  FOR_LANES (lane, short_lanes) memset(copy->data[lane], 0, copy->bytes);
  access.bytes = 1, access.payload = PAYLOAD_NONE;
  for (uint32_t at = 0; (access.lanes = short_lanes); at++, access.offset++) {
    FOR_LANES (lane, short_lanes)
      if (sizes[lane] <= at) access.lanes &= ~(1U << lane);
    if ((short_lanes = access.lanes)) vector->locate(warp, &access, places);
    FOR_LANES (lane, short_lanes) copy->data[lane][at] = *places[lane];
  }
}

static void land(Warp *warp, PendingCopy *copy, Mask lanes) {
  if (warp->observer && lanes) warp->observer->landing(warp->observer->state, warp, copy, lanes);
  FOR_LANES (lane, lanes) memcpy(warp->block->shared + copy->offsets[lane], copy->data[lane], copy->bytes);
  copy->lanes &= ~lanes;
}

static void run_copy(const Op *op, Warp *warp) {
  enum { MOST_PENDING = 1024 }; // Hardware does not hold copies back for ever either.
  if (warp->copies.count == MOST_PENDING) {
    FOR_EACH (copy, warp->copies) land(warp, copy, copy->lanes);
    warp->copies.count = 0;
  }
  warp->copies.items = list_make_room(&warp->executor->arena, warp->copies.items, warp->copies.count,
                                      &warp->copies.capacity, sizeof(PendingCopy));
  PendingCopy *copy = &warp->copies.items[warp->copies.count];
  copy->lanes = warp->active, copy->bytes = ((const CopyDetail *)op->detail)->bytes;
  read_source(op, warp, copy);
  Access access = access_of(op, warp, ACCESS_WRITE, 0, copy->bytes);
  access.payload = PAYLOAD_COPY;
  uint8_t *places[WARP_THREADS];
  warp->executor->launch->vector->locate(warp, &access, places);
  FOR_LANES (lane, warp->active) copy->offsets[lane] = (uint32_t)(places[lane] - warp->block->shared);
  memcpy(copy->groups, warp->copy_groups, sizeof copy->groups);
  warp->copies.count++;
}

static void run_commit(const Op *op, Warp *warp) {
  (void)op;
  FOR_LANES (lane, warp->active) warp->copy_groups[lane]++;
}

// `flags` is how many of the latest groups may stay pending.
static void run_wait(const Op *op, Warp *warp) {
  size_t kept = 0;
  FOR_EACH (copy, warp->copies) {
    Mask due = 0;
    FOR_LANES (lane, copy->lanes & warp->active)
      due |= (Mask)(warp->copy_groups[lane] - copy->groups[lane] > op->flags) << lane;
    land(warp, copy, due);
    if (copy->lanes && copy != &warp->copies.items[kept++]) warp->copies.items[kept - 1] = *copy;
  }
  warp->copies.count = kept;
}

// The operand after the size is a number of bytes to read, a predicate that says to read none, or a cache
// policy.
static Term bytes_to_read(Decoder *decoder, uint32_t bytes, bool has_policy) {
  if (operand_count(decoder) < 4 + (size_t)has_policy) return constant_32(decoder, bytes);
  const PtxSymbol *symbol = operand_symbol(decoder, operand(decoder, 3));
  if (!symbol || symbol->type != PTX_PRED) return source(decoder, 3, PTX_U32);
  return choose(decoder, source(decoder, 3, PTX_PRED), constant_32(decoder, 0), constant_32(decoder, bytes));
}

void decode_async_copy(Decoder *decoder, int variant) {
  enum { COMMIT, WAIT_GROUP, WAIT_ALL, CACHE_ALL, CACHE_GLOBAL };
  (void)variant;
  int form = take(decoder, "async") ? take_choice(decoder, "commit_group wait_group wait_all ca cg") : -1;
  if (form < 0) return (void)refuse(decoder, "%s", "");
  if (form == COMMIT || form == WAIT_ALL) emit(decoder, run_commit, FLOW_VALUE, NO_TERMS, NO_TERMS);
  if (form == WAIT_GROUP || form == WAIT_ALL) {
    uint32_t pending = form == WAIT_ALL ? 0 : (uint32_t)literal(decoder, 0);
    emit(decoder, run_wait, FLOW_VALUE, NO_TERMS, NO_TERMS)->flags = pending;
  }
  if (form < CACHE_ALL) return;
  bool has_policy = take(decoder, "L2::cache_hint");
  take_hints(decoder, "L2::");
  take_space(decoder), take_space(decoder);
  CopyDetail detail = {address_of(decoder, operand(decoder, 1), SPACE_GLOBAL), (uint32_t)literal(decoder, 2)};
  if (detail.bytes < 4 || detail.bytes > 16 || !powerof2(detail.bytes)) refuse(decoder, "of its size");
  AddressOperand to = address_of(decoder, operand(decoder, 0), SPACE_SHARED);
  Op *op = emit_access(decoder, run_copy, to, NO_TERMS,
                       TERMS(detail.from.base, bytes_to_read(decoder, detail.bytes, has_policy)));
  op->detail = arena_copy(decoder->arena, &detail, sizeof detail);
  op->site->cost = 64;
}
