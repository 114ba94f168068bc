// What an instruction's decoder works with: its modifiers, its operands, and operations to emit.
#pragma once

#include "engine/emulator/vector/vector.h"

// A register or a temporary, from 1; or a constant, from -1 down. 0 is none.
typedef int32_t Term;
typedef LIST(Term) Terms;

typedef struct {
  Width width;
  bool is_temporary;
} Register;

typedef struct {
  Width width;
  uint64_t bits;
  uint16_t object; // For its shadow.
} Constant;

typedef struct {
  size_t first, end;  // Its operations, of which the last is a branch, a return or an exit.
  int taken, untaken; // Blocks, or NO_BLOCK.
} BasicBlock;

enum { NO_BLOCK = -1, MOST_MODIFIERS = 24 };

// A function while it is decoded. Its operations' slots hold Terms, until layout gives them their places.
typedef struct {
  Arena *arena, *scratch; // The first lasts as long as the code.
  Image *image;
  Function *function;
  const VectorUnit *vector;
  const uint8_t *arguments; // Where the kernel's will be.
  LIST(Op) ops;
  LIST(Register) registers;
  LIST(Constant) constants;
  LIST(BasicBlock) blocks;
  int block;             // The open one, or NO_BLOCK.
  int *by_symbol;        // A register's first Term, or a label's block plus 1.
  Term carry, allocated; // The second is how much of its frame a lane has from alloca.

  const PtxInstruction *instruction;
  struct {
    const char *start; // NULL once it is taken.
    size_t length;
  } modifiers[MOST_MODIFIERS];
  size_t modifier_count;
  const char *refusal; // Why the instruction is not supported.
} Decoder;

// `variant` tells apart the instructions that share a decoder.
typedef void InstructionDecoder(Decoder *decoder, int variant);

// ---- Modifiers. One that no decoder takes makes the instruction unsupported.

// Takes the first modifier that is one of the space-separated `words`, and returns its place among them; or
// -1.
int take_choice(Decoder *decoder, const char *words);
static inline bool take(Decoder *decoder, const char *words) { return take_choice(decoder, words) >= 0; }
// Takes all that start with one of the `prefixes`: hints, which change no result.
void take_hints(Decoder *decoder, const char *prefixes);
// The next type; it refuses the instruction if there is none.
PtxType take_type(Decoder *decoder);
Space take_space(Decoder *decoder);
// rn, rz, rm, rp or rna; ROUND_NEAREST if there is none.
Rounding take_rounding(Decoder *decoder);
// Decoding goes on, to no effect; reaching the instruction is then a fault. Returns a harmless constant.
Term refuse(Decoder *decoder, const char *format, ...) PRINTF_LIKE(2);

// ---- Operands

static inline Width width_for(PtxType type) {
  return type == PTX_PRED ? WIDTH_PREDICATE : bits_in(type) > 32 ? WIDTH_64 : WIDTH_32;
}

static inline size_t operand_count(const Decoder *decoder) { return decoder->instruction->operands.count; }
const PtxOperand *operand(Decoder *decoder, size_t index);
// The items of {a, b} or a|b, the components of a vector register, or else the operand alone.
PtxOperands operand_parts(Decoder *decoder, const PtxOperand *operand);
const PtxSymbol *operand_symbol(const Decoder *decoder, const PtxOperand *operand);
// A register, a literal, a special register or an address, as a value of `type`. A wider register is cut.
Term value_of(Decoder *decoder, const PtxOperand *operand, PtxType type);
static inline Term source(Decoder *decoder, size_t index, PtxType type) {
  return value_of(decoder, operand(decoder, index), type);
}
// The same, with an integer narrower than 32 bits extended to them.
Term source_extended(Decoder *decoder, size_t index, PtxType type);
uint64_t literal(Decoder *decoder, size_t index);
// The register that an operand names; for `_`, a new temporary of `width`. A b128 register is this and the
// next.
Term register_of(Decoder *decoder, const PtxOperand *operand, Width width);
// Writes a value to the operand's register. The value must not be used afterwards, and should be the last
// made.
void assign_to(Decoder *decoder, const PtxOperand *operand, Term value);
void assign_term(Decoder *decoder, Term target, Term value);
static inline void assign(Decoder *decoder, Term value) { assign_to(decoder, operand(decoder, 0), value); }
// For ld and cvt, whose register may be wider than their type.
void assign_extended(Decoder *decoder, const PtxOperand *operand, Term value, PtxType type);

typedef struct {
  Term base;
  int64_t offset;
  AccessForm form;
} AddressOperand;

// [base + offset], for an access to `space`.
AddressOperand address_of(Decoder *decoder, const PtxOperand *operand, Space space);
// In the variable's own space.
Term variable_address(Decoder *decoder, const PtxSymbol *variable, PtxType type);
StackRange reserve_stack(Function *function, size_t bytes, size_t alignment);
Term stack_address(Decoder *decoder, uint64_t offset);
// 0 if the operand is no special register.
Term special_register(Decoder *decoder, const PtxOperand *operand);

// ---- Emitting

Term constant(Decoder *decoder, Width width, uint64_t bits);
static inline Term constant_32(Decoder *decoder, uint32_t bits) { return constant(decoder, WIDTH_32, bits); }
static inline Term constant_64(Decoder *decoder, uint64_t bits) { return constant(decoder, WIDTH_64, bits); }
Term constant_of(Decoder *decoder, Constant wanted);
static inline const Constant *as_constant(const Decoder *decoder, Term term) {
  return term < 0 ? &decoder->constants.items[~term] : NULL;
}
Term temporary(Decoder *decoder, Width width);
Width width_of(const Decoder *decoder, Term term);

#define TERMS(...) ((Terms){(Term[]){__VA_ARGS__}, sizeof((Term[]){__VA_ARGS__}) / sizeof(Term)})
#define NO_TERMS ((Terms){0})

// The operation stays where it is until the next is emitted. Its cost is 1.
Op *emit(Decoder *decoder, Handler *run, Flow flow, Terms outputs, Terms inputs);
// `inputs` ends with the mask of the lanes that take part.
Op *emit_collective(Decoder *decoder, Handler *run, Flow flow, Terms outputs, Terms inputs);
Op *emit_access(Decoder *decoder, Handler *run, AddressOperand address, Terms outputs, Terms other_inputs);
Op *emit_control(Decoder *decoder, Control control, Terms outputs, Terms inputs);

// A row of vector/operations.h, into a new temporary.
Term apply_to(Decoder *decoder, Operation operation, uint32_t flags, Terms inputs);
#define APPLY(decoder, operation, ...) apply_to(decoder, operation, 0, TERMS(__VA_ARGS__))
#define APPLY_WITH(decoder, operation, flags, ...) apply_to(decoder, operation, flags, TERMS(__VA_ARGS__))
// Makes the operation that just gave `result` round that way.
Term rounded(Decoder *decoder, Rounding rounding, Term result);
Term choose(Decoder *decoder, Term predicate, Term if_true, Term if_false);
// The operation for the value's width, given the one for 32 bits, which the one for 64 follows.
static inline Operation sized(const Decoder *decoder, Operation for_32, Term term) {
  return for_32 + (width_of(decoder, term) == WIDTH_64);
}

// Of four operations in the order u32, s32, u64, s64.
static inline Operation typed(Operation for_u32, PtxType type) {
  return for_u32 + is_signed(type) + 2 * (bits_in(type) == 64);
}

// Each has a 1 for the pairs of inputs that give true: 11, 10, 01, 00.
typedef enum {
  LOGIC_AND = 0x8,
  LOGIC_OR = 0xe,
  LOGIC_XOR = 0x6,
  LOGIC_FIRST = 0xc,
  LOGIC_NOT_FIRST = 0x3
} Logic;
Term combine_predicates(Decoder *decoder, Logic logic, Term a, Term b);

// An integer of `type` with its lane's spare bits filled in, and then at 64 bits.
Term extended(Decoder *decoder, Term value, PtxType type);
Term widened(Decoder *decoder, Term value, PtxType type);
// Part 0 or 1 of a packed value, and the packed value of two parts.
Term unpacked(Decoder *decoder, Term value, PtxType type, int part);
Term packed(Decoder *decoder, Term low, Term high, PtxType type);
// An f16, bf16 or FP8 value as f32, and others as they are; `flushes` is .ftz.
Term float_in(Decoder *decoder, Term value, PtxType type, bool flushes);
// The reverse, rounding to nearest.
Term float_out(Decoder *decoder, Term value, PtxType type, bool flushes);

int new_block(Decoder *decoder);
// The open block, if there is one, goes on to it.
void begin_block(Decoder *decoder, int block);
// Ends the open block. With no predicate it goes to `taken`.
void emit_branch(Decoder *decoder, Term predicate, bool is_inverted, int taken, int untaken);
void emit_end(Decoder *decoder, Control control);
int label_block(Decoder *decoder, const PtxOperand *label);
