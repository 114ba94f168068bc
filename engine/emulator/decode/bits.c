// Logic, shifts and bit fields.
#include "engine/emulator/decode/instructions.h"

static Term word(Decoder *decoder, size_t index) { return source(decoder, index, PTX_B32); }

// The result of a 64-bit operation that was used for any type.
static Term cut_to(Decoder *decoder, Term value, PtxType type) {
  return bits_in(type) == 64 ? value : APPLY(decoder, OP_LOW_HALF, value);
}

void decode_logic(Decoder *decoder, int logic) {
  PtxType type = take_type(decoder);
  Term a = source(decoder, 1, type), b = source(decoder, 2, type);
  Operation operation = logic == LOGIC_AND ? OP_AND_32 : logic == LOGIC_OR ? OP_OR_32 : OP_XOR_32;
  assign(decoder, type == PTX_PRED ? combine_predicates(decoder, (Logic)logic, a, b)
                                   : APPLY(decoder, sized(decoder, operation, a), a, b));
}

void decode_not(Decoder *decoder, int is_logical) {
  PtxType type = take_type(decoder);
  Width width = width_for(type);
  Term a = source(decoder, 1, type), zero = constant(decoder, width, 0);
  if (type == PTX_PRED)
    assign(decoder, combine_predicates(decoder, LOGIC_NOT_FIRST, a, a));
  else if (is_logical)
    assign(decoder,
           choose(decoder, APPLY(decoder, sized(decoder, OP_EQUAL_32, a), extended(decoder, a, type), zero),
                  constant(decoder, width, 1), zero));
  else
    assign(decoder, APPLY(decoder, sized(decoder, OP_XOR_32, a), a, constant(decoder, width, UINT64_MAX)));
}

void decode_logic_table(Decoder *decoder, int variant) {
  (void)variant;
  take_type(decoder);
  int logic = take_choice(decoder, "and or");
  PtxOperands targets = operand_parts(decoder, operand(decoder, 0));
  Term result = APPLY_WITH(decoder, OP_LOGIC_TABLE, (uint32_t)literal(decoder, 4), word(decoder, 1),
                           word(decoder, 2), word(decoder, 3));
  if (targets.count == 2) {
    Term is_set = APPLY_WITH(decoder, OP_EQUAL_32, ALL_LANES, result, constant_32(decoder, 0));
    assign_to(
        decoder, &targets.items[1],
        combine_predicates(decoder, logic ? LOGIC_OR : LOGIC_AND, is_set, source(decoder, 5, PTX_PRED)));
  }
  assign_to(decoder, targets.items, result);
}

void decode_shift(Decoder *decoder, int is_left) {
  PtxType type = take_type(decoder);
  Term a = is_left ? source(decoder, 1, type) : source_extended(decoder, 1, type), count = word(decoder, 2);
  const Constant *known = as_constant(decoder, count);
  if (known && known->bits < bits_in(type) && !is_signed(type)) {
    uint32_t bits = (uint32_t)known->bits;
    assign(decoder,
           APPLY_WITH(decoder, sized(decoder, is_left ? OP_SHIFT_LEFT_BY_32 : OP_SHIFT_RIGHT_BY_32, a), bits,
                      a));
    return;
  }
  Operation operation = is_left           ? OP_SHIFT_LEFT_32
                        : is_signed(type) ? OP_SHIFT_RIGHT_S32
                                          : OP_SHIFT_RIGHT_U32;
  assign(decoder, APPLY(decoder, sized(decoder, operation, a), a, count));
}

// A bit count of which .clamp allows 32, and .wrap takes the low five bits.
static Term limited(Decoder *decoder, bool clamps, Term count) {
  return APPLY(decoder, clamps ? OP_MINIMUM_U32 : OP_AND_32, count, constant_32(decoder, clamps ? 32 : 31));
}

static bool take_clamp(Decoder *decoder) { return take_choice(decoder, "wrap clamp") == 1; }

void decode_funnel_shift(Decoder *decoder, int variant) {
  (void)variant;
  take_type(decoder);
  Operation operation = take_choice(decoder, "l r") ? OP_FUNNEL_RIGHT : OP_FUNNEL_LEFT;
  assign(decoder, APPLY(decoder, operation, word(decoder, 1), word(decoder, 2),
                        limited(decoder, take_clamp(decoder), word(decoder, 3))));
}

void decode_count_ones(Decoder *decoder, int variant) {
  (void)variant;
  PtxType type = take_type(decoder);
  assign(decoder, APPLY(decoder, OP_COUNT_ONES, widened(decoder, source(decoder, 1, type), type)));
}

void decode_leading_zeros(Decoder *decoder, int variant) {
  (void)variant;
  PtxType type = take_type(decoder);
  Term zeros = APPLY(decoder, OP_LEADING_ZEROS, widened(decoder, source(decoder, 1, type), type));
  assign(decoder, APPLY(decoder, OP_SUBTRACT_32, zeros, constant_32(decoder, 64 - bits_in(type))));
}

void decode_find_top_bit(Decoder *decoder, int variant) {
  (void)variant;
  PtxType type = take_type(decoder);
  Term a = widened(decoder, source(decoder, 1, type), type), none = constant_32(decoder, UINT32_MAX);
  if (is_signed(type))
    a = APPLY(decoder, OP_XOR_64, a, APPLY(decoder, OP_SHIFT_RIGHT_S64, a, constant_32(decoder, 63)));
  Term top = APPLY(decoder, OP_SUBTRACT_32, constant_32(decoder, 63), APPLY(decoder, OP_LEADING_ZEROS, a));
  if (take(decoder, "shiftamt"))
    top = choose(decoder, APPLY(decoder, OP_EQUAL_32, top, none), none,
                 APPLY(decoder, OP_SUBTRACT_32, constant_32(decoder, bits_in(type) - 1), top));
  assign(decoder, top);
}

void decode_find_nth_one(Decoder *decoder, int variant) {
  (void)variant;
  take_type(decoder);
  assign(decoder, APPLY(decoder, OP_FIND_NTH_ONE, word(decoder, 1), word(decoder, 2), word(decoder, 3)));
}

void decode_reverse(Decoder *decoder, int variant) {
  (void)variant;
  PtxType type = take_type(decoder);
  Term reversed = APPLY(decoder, OP_REVERSE_BITS, widened(decoder, source(decoder, 1, type), type));
  assign(decoder, bits_in(type) == 64 ? reversed : APPLY(decoder, OP_HIGH_HALF, reversed));
}

static Term extract(Decoder *decoder, PtxType type, Term a, Term first, Term length) {
  if (type == PTX_U32) return APPLY(decoder, OP_EXTRACT_U32, a, first, length);
  return cut_to(decoder,
                APPLY(decoder, is_signed(type) ? OP_EXTRACT_S64 : OP_EXTRACT_U64, widened(decoder, a, type),
                      first, length),
                type);
}

void decode_extract(Decoder *decoder, int variant) {
  (void)variant;
  PtxType type = take_type(decoder);
  assign(decoder, extract(decoder, type, source(decoder, 1, type), word(decoder, 2), word(decoder, 3)));
}

void decode_insert(Decoder *decoder, int variant) {
  (void)variant;
  PtxType type = take_type(decoder);
  Term field = widened(decoder, source(decoder, 1, type), type),
       into = widened(decoder, source(decoder, 2, type), type);
  assign(
      decoder,
      cut_to(decoder, APPLY(decoder, OP_INSERT_64, field, into, word(decoder, 3), word(decoder, 4)), type));
}

void decode_bit_mask(Decoder *decoder, int variant) {
  (void)variant;
  bool clamps = take_clamp(decoder);
  Term mask = APPLY(decoder, OP_INSERT_64, constant_64(decoder, UINT64_MAX), constant_64(decoder, 0),
                    limited(decoder, clamps, word(decoder, 1)), limited(decoder, clamps, word(decoder, 2)));
  assign(decoder, cut_to(decoder, mask, take_type(decoder)));
}

void decode_extend(Decoder *decoder, int variant) {
  (void)variant;
  Term length = limited(decoder, take_clamp(decoder), word(decoder, 2));
  assign(decoder, extract(decoder, take_type(decoder), word(decoder, 1), constant_32(decoder, 0), length));
}

void decode_permute(Decoder *decoder, int variant) {
  // For each mode, the plain selectors that its four choices stand for, from the lowest 16 bits up.
  static const uint64_t selectors[] = {0x6543543243213210, 0x0123701267015670, 0x3333222211110000,
                                       0x3333322232113210, 0x3210221011100000, 0x3232101032321010};
  (void)variant;
  take_type(decoder);
  int mode = take_choice(decoder, "f4e b4e rc8 ecl ecr rc16");
  Term selector = word(decoder, 3);
  if (mode >= 0) {
    Term shift = APPLY_WITH(decoder, OP_SHIFT_LEFT_BY_32, 4,
                            APPLY(decoder, OP_AND_32, selector, constant_32(decoder, 3)));
    selector = APPLY(decoder, OP_LOW_HALF,
                     APPLY(decoder, OP_SHIFT_RIGHT_U64, constant_64(decoder, selectors[mode]), shift));
  }
  assign(decoder, APPLY(decoder, OP_PERMUTE_BYTES, word(decoder, 1), word(decoder, 2), selector));
}
