// A PTX module, parsed. The text has passed the assembler, so this checks little. Names are left for
// ptx_find, since most functions of a large module are never run.
#pragma once

#include "engine/base/task.h"
#include "engine/emulator/ptx/types.h"

typedef enum {
  OPERAND_NAME,    // With `number` added to it.
  OPERAND_INTEGER, // `number` has the bits of this and the next two.
  OPERAND_F32,
  OPERAND_F64,
  OPERAND_ADDRESS, // [name + number, items...]; the name may be NULL.
  OPERAND_LIST,    // {a, b} or (a, b)
  OPERAND_PAIR,    // a|b
} OperandKind;

typedef struct PtxOperand PtxOperand;
typedef LIST(PtxOperand) PtxOperands;

struct PtxOperand {
  OperandKind kind;
  bool is_negated;             // By ! or by -.
  const char *name, *selector; // "%tid" and "x"; or no selector.
  uint64_t number;
  PtxOperands items;
};

typedef struct PtxScope PtxScope;
struct PtxScope {
  const PtxScope *outer; // The module's own scope is NULL.
};

typedef struct {
  const char *opcode; // With its modifiers. NULL for a label, which is then the one operand.
  const PtxOperand *guard;
  PtxOperands operands;
  const PtxScope *scope;
  int line;
} PtxInstruction;

// Where an initial value is the address of `name` plus `addend`, or some bytes of that.
typedef struct {
  const char *name;
  uint64_t addend;
  size_t at, bytes;
  unsigned shift;
} PtxRelocation;

typedef enum { PTX_VARIABLE, PTX_FUNCTION, PTX_LABEL } PtxSymbolKind;

typedef struct PtxFunction PtxFunction;

typedef struct {
  PtxSymbolKind kind;
  const char *name;
  const PtxScope *scope;
  const PtxFunction *owner; // NULL at the module's level.
  size_t index;             // Among the module's symbols.

  Space space;
  PtxType type;
  unsigned vector;   // Its number of components, from 1.
  unsigned numbered; // N for name<N>, else 0.
  size_t bytes, alignment;
  bool is_extern;
  Bytes initial; // May be shorter than the variable.
  LIST(PtxRelocation) relocations;

  PtxFunction *function;
  PtxOperands targets; // Of a .branchtargets label.
} PtxSymbol;

typedef LIST(const PtxSymbol *) PtxSymbols;

struct PtxFunction {
  const PtxSymbol *symbol;
  bool is_kernel, has_body;
  PtxSymbols results, parameters;
  LIST(PtxInstruction) instructions;
  uint32_t most_threads, required_threads[3], cluster[3]; // 0 where it does not say.
  PtxInstruction header;                                  // Stands for its start.
};

// Local variables, and the parameters of calls.
static inline bool is_on_stack(const PtxSymbol *variable) {
  if (variable->space != SPACE_PARAMETER) return variable->space == SPACE_LOCAL;
  return !variable->owner->is_kernel || variable->scope->outer;
}

typedef struct {
  int capability; // Of its .target.
  PtxSymbols symbols;
  struct htab *names;
} PtxModule;

// The module lives in `arena`, until ptx_free, which is needed after a failure too.
bool ptx_parse(Task *task, Arena *arena, const char *text, PtxModule *module);
void ptx_free(PtxModule *module);
// NULL if there is no such name. For %r5 of %r<9>, `number` is set to 5; it may be NULL.
const PtxSymbol *ptx_find(const PtxModule *module, const PtxScope *scope, const char *name, unsigned *number);
