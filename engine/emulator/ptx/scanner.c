#include "engine/emulator/ptx/scanner.h"

#include "kernels/engine/numbers.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_word_character(char character) {
  return isalnum((unsigned char)character) || character == '_' || character == '$';
}

// A modifier may hold `::`.
static size_t word_length(const char *start, bool is_modifier) {
  const char *at = start + (*start == '%');
  while (is_word_character(*at) || (is_modifier && at[0] == ':' && at[1] == ':')) at += *at == ':' ? 2 : 1;
  return (size_t)(at - start);
}

void scan_space(Scanner *scanner) {
  for (const char *at = scanner->at;; at++) {
    if (at[0] == '/' && at[1] == '/') at = strchrnul(at, '\n');
    if (at[0] == '/' && at[1] == '*') {
      for (at += 2; *at && !(at[0] == '*' && at[1] == '/'); at++) scanner->line += *at == '\n';
      if (*at && at++) continue;
    }
    scanner->line += *at == '\n';
    if (isspace((unsigned char)*at)) continue;
    scanner->at = at;
    return;
  }
}

void scan_skip(Scanner *scanner, size_t length) {
  scanner->at += length;
  scan_space(scanner);
}

void scan_skip_line(Scanner *scanner) { scan_skip(scanner, strcspn(scanner->at, "\n")); }

void scan_fail(Scanner *scanner, const char *expected) {
  if (!scanner->expected) scanner->expected = expected, scanner->error_line = scanner->line;
  scanner->at = "";
}

bool scan_accept(Scanner *scanner, char punctuation) {
  if (*scanner->at != punctuation) return false;
  scan_skip(scanner, 1);
  return true;
}

void scan_require(Scanner *scanner, char punctuation) {
  if (!scan_accept(scanner, punctuation)) scan_fail(scanner, str_printf(scanner->arena, "`%c`", punctuation));
}

size_t scan_peek_directive(const Scanner *scanner) {
  return *scanner->at == '.' ? word_length(scanner->at + 1, true) : 0;
}

bool scan_directive(Scanner *scanner, const char *words) {
  size_t length = scan_peek_directive(scanner);
  if (!length || !word_is_in(scanner->at + 1, length, words)) return false;
  scan_skip(scanner, 1 + length);
  return true;
}

void scan_skip_past(Scanner *scanner, char closer) {
  for (int depth = 0; *scanner->at;) {
    char character = *scanner->at;
    depth += (character == '{') - (character == '}');
    const char *quote = character == '"' ? strchr(scanner->at + 1, '"') : NULL;
    scan_skip(scanner, quote ? (size_t)(quote + 1 - scanner->at) : 1);
    if (character == closer && depth <= 0) return;
  }
}

bool scan_is_at_name(const Scanner *scanner) {
  return *scanner->at == '%' || (is_word_character(*scanner->at) && !isdigit((unsigned char)*scanner->at));
}

static const char *take(Scanner *scanner, size_t length) {
  const char *text = str_copy(scanner->arena, scanner->at, length);
  scan_skip(scanner, length);
  return text;
}

const char *scan_name(Scanner *scanner) {
  if (!scan_is_at_name(scanner)) scan_fail(scanner, "a name");
  return take(scanner, word_length(scanner->at, false));
}

const char *scan_opcode(Scanner *scanner) {
  if (!scan_is_at_name(scanner)) scan_fail(scanner, "an instruction");
  const char *opcode = take(scanner, word_length(scanner->at, false));
  while (*scanner->at == '.') {
    size_t length = 0;
    while (scanner->at[length] == '.') length += 1 + word_length(scanner->at + length + 1, true);
    opcode = str_printf(scanner->arena, "%s%s", opcode, take(scanner, length));
  }
  return opcode;
}

static PtxOperand scan_literal(Scanner *scanner) {
  const char *at = scanner->at;
  char *end, radix = (char)(*at == '0' ? tolower(at[1]) : 0);
  PtxOperand literal = {.kind = radix == 'f' ? OPERAND_F32 : radix == 'd' ? OPERAND_F64 : OPERAND_INTEGER};
  if (literal.kind != OPERAND_INTEGER || radix == 'b')
    literal.number = strtoull(at + 2, &end, radix == 'b' ? 2 : 16);
  else
    literal.number = strtoull(at, &end, 0);
  if (literal.kind == OPERAND_INTEGER && (*end == '.' || tolower(*end) == 'e'))
    literal = (PtxOperand){.kind = OPERAND_F64, .number = bits_of(strtod(at, &end))};
  if (end == at)
    scan_fail(scanner, "an operand");
  else
    scan_skip(scanner, (size_t)(end - at) + (*end == 'U'));
  return literal;
}

static PtxOperand scan_term(Scanner *scanner) {
  PtxOperand term = {.kind = OPERAND_INTEGER};
  if (scan_accept(scanner, '+')) return scan_term(scanner);
  if (scan_accept(scanner, '(')) {
    term.number = scan_integer(scanner);
    scan_require(scanner, ')');
  } else if (scan_accept(scanner, '~')) {
    term.number = ~scan_term(scanner).number;
  } else if (scan_accept(scanner, '!')) {
    term.number = !scan_term(scanner).number;
  } else if (scan_accept(scanner, '-')) {
    term = scan_term(scanner);
    term.number = term.kind == OPERAND_INTEGER ? -term.number
                                               : term.number ^ 1ULL << (term.kind == OPERAND_F32 ? 31 : 63);
  } else if (scan_is_at_name(scanner)) {
    term.number = 32;
    if (!str_equal(scan_name(scanner), "WARP_SZ")) scan_fail(scanner, "a number");
  } else {
    term = scan_literal(scanner);
  }
  return term;
}

static uint64_t apply(char sign, uint64_t a, uint64_t b) {
  switch (sign) {
  case '|': return a | b;
  case '^': return a ^ b;
  case '&': return a & b;
  case '<': return a << b % 64;
  case '>': return (uint64_t)((int64_t)a >> b % 64);
  case '+': return a + b;
  case '-': return a - b;
  case '*': return a * b;
  default: return b && ~b ? (uint64_t)((int64_t)a / (int64_t)b) : a * b;
  }
}

// Inline assembly writes sums such as [%1 + 4 * 32].
static PtxOperand scan_expression(Scanner *scanner, size_t loosest) {
  static const char *const levels[] = {"|", "^", "&", "<>", "+-", "*/"};
  PtxOperand value = scan_term(scanner);
  for (size_t level = COUNT_OF(levels); level-- > loosest;) {
    while (*scanner->at && strchr(levels[level], *scanner->at)) {
      char sign = *scanner->at;
      bool is_shift = sign == '<' || sign == '>';
      if (is_shift && scanner->at[1] != sign) break;
      scan_skip(scanner, 1 + is_shift);
      value.number = apply(sign, value.number, scan_expression(scanner, level + 1).number);
    }
  }
  return value;
}

uint64_t scan_integer(Scanner *scanner) { return scan_expression(scanner, 0).number; }

static PtxOperand scan_named(Scanner *scanner) {
  PtxOperand operand = {.kind = OPERAND_NAME, .name = scan_name(scanner)};
  if (scan_accept(scanner, '.')) operand.selector = scan_name(scanner);
  if (*scanner->at == '+' || *scanner->at == '-') operand.number = scan_integer(scanner);
  return operand;
}

static bool is_at_symbol(const Scanner *scanner) {
  return scan_is_at_name(scanner) && !word_is_in(scanner->at, word_length(scanner->at, false), "WARP_SZ");
}

PtxOperand scan_operand(Scanner *scanner, bool is_in_call) {
  if (scan_accept(scanner, '{'))
    return (PtxOperand){.kind = OPERAND_LIST, .items = scan_operands(scanner, '}', false)};
  if (is_in_call && scan_accept(scanner, '('))
    return (PtxOperand){.kind = OPERAND_LIST, .items = scan_operands(scanner, ')', false)};
  if (scan_accept(scanner, '[')) {
    PtxOperand address = is_at_symbol(scanner) ? scan_named(scanner) : scan_expression(scanner, 0);
    address.kind = OPERAND_ADDRESS;
    scan_accept(scanner, ',');
    address.items = scan_operands(scanner, ']', false);
    return address;
  }
  Scanner after_sign = *scanner;
  bool is_negated = scan_accept(&after_sign, '!') || scan_accept(&after_sign, '-');
  if (!is_at_symbol(&after_sign)) return scan_expression(scanner, 0);
  *scanner = after_sign;
  PtxOperand operand = scan_named(scanner);
  operand.is_negated = is_negated;
  return operand;
}

PtxOperands scan_operands(Scanner *scanner, char closer, bool is_in_call) {
  PtxOperands operands = {0};
  if (scan_accept(scanner, closer)) return operands;
  do {
    PtxOperand operand = scan_operand(scanner, is_in_call);
    if (scan_accept(scanner, '|')) {
      PtxOperand both[] = {operand, scan_operand(scanner, false)};
      operand =
          (PtxOperand){.kind = OPERAND_PAIR, .items = {arena_copy(scanner->arena, both, sizeof both), 2}};
    }
    LIST_PUSH(scanner->arena, &operands, operand);
  } while (scan_accept(scanner, ','));
  scan_require(scanner, closer);
  return operands;
}

uint64_t ptx_literal_bits(const PtxOperand *literal, PtxType type) {
  Format format = bits_in(type) == 64 ? FORMAT_F64 : bits_in(type) == 32 ? FORMAT_F32 : FORMAT_F16;
  if (literal->kind == OPERAND_INTEGER)
    return type == PTX_F32 || type == PTX_F64 ? float_encode(format, (double)(int64_t)literal->number)
                                              : literal->number;
  Format written = literal->kind == OPERAND_F32 ? FORMAT_F32 : FORMAT_F64;
  return written == format ? literal->number : float_encode(format, float_decode(written, literal->number));
}
