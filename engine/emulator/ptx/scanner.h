// PTX's words, numbers and operands.
#pragma once

#include "engine/emulator/ptx/ptx.h"

typedef struct {
  Arena *arena;
  const char *at; // At a token, or at the end.
  int line;
  const char *expected; // After the first error, which also skips the rest of the text.
  int error_line;
} Scanner;

void scan_space(Scanner *scanner);
void scan_fail(Scanner *scanner, const char *expected);
bool scan_accept(Scanner *scanner, char punctuation);
void scan_require(Scanner *scanner, char punctuation);
// Takes .word if it is one of the space-separated `words`.
bool scan_directive(Scanner *scanner, const char *words);
// The length of the word after the dot that the scanner is at; 0 if it is at none.
size_t scan_peek_directive(const Scanner *scanner);
void scan_skip(Scanner *scanner, size_t length);
void scan_skip_line(Scanner *scanner);
// Skips past the next `closer` that is not inside braces or a string.
void scan_skip_past(Scanner *scanner, char closer);

bool scan_is_at_name(const Scanner *scanner);
const char *scan_name(Scanner *scanner);
// A name with its modifiers.
const char *scan_opcode(Scanner *scanner);
uint64_t scan_integer(Scanner *scanner);
// In a call, parentheses make a list; elsewhere they are arithmetic.
PtxOperand scan_operand(Scanner *scanner, bool is_in_call);
PtxOperands scan_operands(Scanner *scanner, char closer, bool is_in_call);

// A literal's bits as a value of `type`.
uint64_t ptx_literal_bits(const PtxOperand *literal, PtxType type);
