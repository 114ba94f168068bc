// What a warp's lanes, or a block's warps, do together.
#include "engine/emulator/decode/instructions.h"
#include "engine/emulator/vector/arithmetic.h"

// Without .sync, as before Volta, it is whichever lanes are there.
static Term members(Decoder *decoder, size_t index) {
  return take(decoder, "sync") ? source(decoder, index, PTX_B32) : constant_32(decoder, 0);
}

static Mask members_for(const Op *op, const Warp *warp, unsigned lane) {
  Mask named = ((const Mask *)input(op, warp, op->inputs - 1U))[lane];
  return named ? named & warp->active : warp->active;
}

// The register before the bar and the predicate after it, which may be left out.
static Terms value_and_predicate(Decoder *decoder) {
  PtxOperands targets = operand_parts(decoder, operand(decoder, 0));
  Term both[] = {register_of(decoder, targets.items, WIDTH_32),
                 targets.count > 1 ? register_of(decoder, &targets.items[1], WIDTH_PREDICATE)
                                   : temporary(decoder, WIDTH_PREDICATE)};
  return (Terms){arena_copy(decoder->arena, both, sizeof both), 2};
}

void decode_shuffle(Decoder *decoder, int variant) {
  (void)variant;
  take_type(decoder);
  Terms inputs = TERMS(source(decoder, 1, PTX_B32), source(decoder, 2, PTX_B32), source(decoder, 3, PTX_B32),
                       members(decoder, 4));
  emit_collective(decoder, decoder->vector->shuffle, FLOW_SHUFFLE, value_and_predicate(decoder), inputs)
      ->flags = (uint32_t)take_choice(decoder, "up down bfly idx");
}

typedef enum { VOTE_ALL, VOTE_ANY, VOTE_SAME, VOTE_BALLOT } Vote;

static void run_vote(const Op *op, Warp *warp) {
  Mask votes = *(const Mask *)input(op, warp, 0), results = 0;
  FOR_LANES (lane, warp->active) {
    Mask voters = members_for(op, warp, lane), yes = votes & voters;
    if (op->flags == VOTE_BALLOT) ((Mask *)output(op, warp, 0))[lane] = yes;
    results |= (Mask)(op->flags == VOTE_ANY ? yes != 0 : yes == voters || (op->flags == VOTE_SAME && !yes))
               << lane;
  }
  if (op->flags != VOTE_BALLOT) set_predicate(op, warp, 0, results);
}

void decode_vote(Decoder *decoder, int variant) {
  (void)variant;
  int vote = take_choice(decoder, "all any uni ballot");
  Terms inputs = TERMS(source(decoder, 1, PTX_PRED), members(decoder, 2));
  Term result = temporary(decoder, width_for(take_type(decoder)));
  emit_collective(decoder, run_vote, FLOW_VOTE, TERMS(result), inputs)->flags = (uint32_t)vote;
  assign(decoder, result);
}

static void run_match(const Op *op, Warp *warp) {
  u64 values[WARP_THREADS];
  Mask results[WARP_THREADS], all_match = 0;
  FOR_LANES (lane, warp->active) values[lane] = input_lane(op, warp, 0, lane);
  for (Mask left = warp->active, equal; left; left &= ~equal) {
    equal = 0;
    FOR_LANES (lane, left) equal |= (Mask)(values[lane] == values[first_lane(left)]) << lane;
    FOR_LANES (lane, equal) {
      Mask voters = members_for(op, warp, lane);
      bool is_all = !(voters & ~equal);
      results[lane] = !op->flags || is_all ? voters & equal : 0;
      all_match |= (Mask)is_all << lane;
    }
  }
  FOR_LANES (lane, warp->active) ((Mask *)output(op, warp, 0))[lane] = results[lane];
  set_predicate(op, warp, 1, all_match);
}

void decode_match(Decoder *decoder, int variant) {
  (void)variant;
  Terms inputs = TERMS(source(decoder, 1, take_type(decoder)), members(decoder, 2));
  Op *op = emit_collective(decoder, run_match, FLOW_VOTE, value_and_predicate(decoder), inputs);
  op->flags = (uint32_t)take_choice(decoder, "any all");
  op->site->cost = 128;
}

typedef enum { REDUCE_ADD, REDUCE_MINIMUM, REDUCE_MAXIMUM, REDUCE_AND, REDUCE_OR, REDUCE_XOR } Reduction;

typedef union {
  uint32_t flags;
  struct {
    uint8_t reduction, type;
    bool nan_wins;
  };
} ReduceForm;

static u32 reduce(ReduceForm form, u32 a, u32 b) {
  u32 sign = form.type == PTX_S32 ? SIGN_32 : 0;
  if (form.type == PTX_F32)
    return f32_bits(extreme_f32(f32_of(a), f32_of(b), form.reduction == REDUCE_MAXIMUM, form.nan_wins));
  switch ((Reduction)form.reduction) {
  case REDUCE_ADD: return a + b;
  case REDUCE_MINIMUM: return (a ^ sign) < (b ^ sign) ? a : b;
  case REDUCE_MAXIMUM: return (a ^ sign) > (b ^ sign) ? a : b;
  case REDUCE_AND: return a & b;
  case REDUCE_OR: return a | b;
  default: return a ^ b;
  }
}

static void run_reduce(const Op *op, Warp *warp) {
  u32 values[WARP_THREADS], result = 0;
  memcpy(values, input(op, warp, 0), sizeof values);
  Mask reduced = 0;
  FOR_LANES (lane, warp->active) {
    Mask group = members_for(op, warp, lane) | 1U << lane;
    if (group != reduced) {
      result = values[first_lane(reduced = group)];
      FOR_LANES (other, group & (group - 1)) result = reduce((ReduceForm){op->flags}, result, values[other]);
    }
    ((u32 *)output(op, warp, 0))[lane] = result;
  }
}

void decode_reduce(Decoder *decoder, int variant) {
  (void)variant;
  ReduceForm form = {.reduction = (uint8_t)take_choice(decoder, "add min max and or xor"),
                     (uint8_t)take_type(decoder),
                     take(decoder, "NaN")};
  Term value = source(decoder, 1, form.type), result = temporary(decoder, WIDTH_32);
  if (take(decoder, "abs")) value = APPLY(decoder, OP_MAGNITUDE_F32, value);
  Op *op = emit_collective(decoder, run_reduce, FLOW_VOTE, TERMS(result), TERMS(value, members(decoder, 2)));
  op->flags = form.flags;
  op->site->cost = 32;
  assign(decoder, result);
}

static void run_elect(const Op *op, Warp *warp) {
  Mask elected = 0;
  FOR_LANES (lane, warp->active) {
    unsigned leader = first_lane(members_for(op, warp, lane) | 1U << lane);
    ((u32 *)output(op, warp, 0))[lane] = leader;
    elected |= 1U << leader;
  }
  set_predicate(op, warp, 1, elected);
}

void decode_elect(Decoder *decoder, int variant) {
  (void)variant;
  emit_collective(decoder, run_elect, FLOW_VALUE, value_and_predicate(decoder), TERMS(members(decoder, 1)));
}

static void run_active_mask(const Op *op, Warp *warp) {
  FOR_LANES (lane, warp->active) ((Mask *)output(op, warp, 0))[lane] = warp->active;
}

void decode_active_mask(Decoder *decoder, int variant) {
  (void)variant;
  Term result = temporary(decoder, width_for(take_type(decoder)));
  emit(decoder, run_active_mask, FLOW_VALUE, TERMS(result), NO_TERMS);
  assign(decoder, result);
}

static void run_nothing(const Op *op, Warp *warp) { (void)op, (void)warp; }

void decode_barrier(Decoder *decoder, int variant) {
  (void)variant;
  if (take(decoder, "warp"))
    return (void)emit_collective(decoder, run_nothing, FLOW_VALUE, NO_TERMS, TERMS(members(decoder, 0)));
  take(decoder, "cta"), take(decoder, "aligned");
  bool reduces = take(decoder, "red");
  int kind = take_choice(decoder, "sync arrive popc and or");
  if (kind < 0 || reduces != (kind >= BARRIER_COUNT)) return (void)refuse(decoder, "%s", "");
  size_t first = reduces, count = operand_count(decoder);
  Terms inputs = TERMS(source(decoder, first, PTX_U32),
                       count - 2 * first > 1 ? source(decoder, first + 1, PTX_U32) : constant_32(decoder, 0),
                       reduces ? source(decoder, count - 1, PTX_PRED) : 0);
  inputs.count -= !reduces;
  Term result = reduces ? temporary(decoder, width_for(take_type(decoder))) : 0;
  emit_control(decoder, CONTROL_BARRIER, (Terms){&result, reduces}, inputs)->flags = (uint32_t)kind;
  if (reduces) assign(decoder, result);
}
