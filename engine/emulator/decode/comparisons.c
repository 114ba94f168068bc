// Comparisons, and choices that follow from them.
#include "engine/emulator/decode/instructions.h"

typedef struct {
  Operation test; // For 32 bits; for integers, unsigned.
  bool swaps, inverts;
} Relation;

static const char RELATIONS[] = "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan";

static Term compare(Decoder *decoder, int choice, PtxType type, Term a, Term b) {
  enum { ORDERED_COUNT = 6, FIRST_UNSIGNED = 6, FIRST_UNORDERED = 10 };
  static const Relation integers[] = {{OP_EQUAL_32},       {OP_EQUAL_32, false, true},
                                      {OP_LESS_U32},       {OP_LESS_U32, true, true},
                                      {OP_LESS_U32, true}, {OP_LESS_U32, false, true}};
  static const Relation floats[] = {{OP_EQUAL_F32},
                                    {OP_APART_F32},
                                    {OP_LESS_F32},
                                    {OP_AT_MOST_F32},
                                    {OP_LESS_F32, true},
                                    {OP_AT_MOST_F32, true},
                                    [FIRST_UNORDERED] = {OP_APART_F32, false, true},
                                    {OP_EQUAL_F32, false, true},
                                    {OP_AT_MOST_F32, true, true},
                                    {OP_LESS_F32, true, true},
                                    {OP_AT_MOST_F32, false, true},
                                    {OP_LESS_F32, false, true},
                                    {OP_ORDERED_F32},
                                    {OP_ORDERED_F32, false, true}};
  if (choice < 0 || (choice >= FIRST_UNORDERED && !is_float(type)))
    return refuse(decoder, "of its comparison");
  Relation relation = is_float(type)
                          ? floats[choice]
                          : integers[choice < ORDERED_COUNT ? choice : choice - FIRST_UNSIGNED + 2];
  Operation test = relation.test == OP_LESS_U32 ? typed(OP_LESS_U32, type) : sized(decoder, relation.test, a);
  return APPLY_WITH(decoder, test, relation.inverts ? ALL_LANES : 0, relation.swaps ? b : a,
                    relation.swaps ? a : b);
}

// The answer for each part of a packed type; otherwise the answer and, if `count` is 2, its opposite.
static void answer(Decoder *decoder, PtxType type, size_t count, Term answers[2]) {
  static const Logic logics[] = {LOGIC_AND, LOGIC_OR, LOGIC_XOR};
  int relation = take_choice(decoder, RELATIONS), logic = take_choice(decoder, "and or xor");
  bool flushes = take(decoder, "ftz");
  PtxType part_type = ptx_types[type].part;
  Term sources[] = {source(decoder, 1, type), source(decoder, 2, type)};
  for (int part = 0; part <= is_packed(type); part++) {
    Term sides[2];
    for (size_t i = 0; i < 2; i++) {
      Term side = unpacked(decoder, sources[i], type, part);
      sides[i] =
          is_float(type) ? float_in(decoder, side, part_type, flushes) : extended(decoder, side, part_type);
    }
    answers[part] = compare(decoder, relation, part_type, sides[0], sides[1]);
  }
  if (count == 2 && !is_packed(type))
    answers[1] = combine_predicates(decoder, LOGIC_NOT_FIRST, *answers, *answers);
  for (size_t i = 0; logic >= 0 && i < count; i++)
    answers[i] = combine_predicates(decoder, logics[logic], answers[i], source(decoder, 3, PTX_PRED));
}

void decode_compare(Decoder *decoder, int variant) {
  (void)variant;
  PtxOperands targets = operand_parts(decoder, operand(decoder, 0));
  Term answers[2] = {0};
  size_t count = targets.count > 1 ? 2 : 1;
  answer(decoder, take_type(decoder), count, answers);
  while (count--) assign_to(decoder, &targets.items[count], answers[count]);
}

void decode_set(Decoder *decoder, int variant) {
  (void)variant;
  PtxType result_type = take_type(decoder), type = take_type(decoder),
          part_type = ptx_types[result_type].part;
  Format format = part_type == PTX_F16 ? FORMAT_F16 : part_type == PTX_BF16 ? FORMAT_BF16 : FORMAT_F32;
  Term yes = constant(decoder, WIDTH_32, is_float(result_type) ? float_encode(format, 1) : UINT32_MAX),
       answers[2] = {0};
  answer(decoder, type, 1 + is_packed(type), answers);
  for (int part = 0; part <= is_packed(type); part++)
    answers[part] = choose(decoder, answers[part], yes, constant_32(decoder, 0));
  assign(decoder, is_packed(type) ? packed(decoder, answers[0], answers[1], type) : *answers);
}

void decode_select(Decoder *decoder, int variant) {
  (void)variant;
  PtxType type = take_type(decoder);
  assign(decoder,
         choose(decoder, source(decoder, 3, PTX_PRED), source(decoder, 1, type), source(decoder, 2, type)));
}

void decode_select_by_sign(Decoder *decoder, int variant) {
  enum { AT_LEAST = 5 };
  (void)variant;
  PtxType type = take_type(decoder), sign_type = take_type(decoder);
  Term sign = float_in(decoder, source(decoder, 3, sign_type), sign_type, take(decoder, "ftz"));
  Term is_not_negative = compare(decoder, AT_LEAST, sign_type, sign, constant_32(decoder, 0));
  assign(decoder, choose(decoder, is_not_negative, source(decoder, 1, type), source(decoder, 2, type)));
}
