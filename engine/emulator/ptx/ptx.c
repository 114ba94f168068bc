#include "engine/emulator/ptx/ptx.h"

#include "engine/emulator/ptx/scanner.h"

#include <ctype.h>
#include <libiberty/hashtab.h>
#include <stdlib.h>
#include <sys/param.h>

typedef struct {
  Scanner scanner;
  Arena *arena;
  PtxModule *module;
  PtxFunction *function;
  const PtxScope *scope;
} Parser;

static hashval_t hash_symbol(const void *value) {
  const PtxSymbol *symbol = value;
  return htab_hash_string(symbol->name) ^ htab_hash_pointer(symbol->scope);
}

static int is_same_symbol(const void *left, const void *right) {
  const PtxSymbol *a = left, *b = right;
  return a->scope == b->scope && !a->numbered == !b->numbered && str_equal(a->name, b->name);
}

const PtxSymbol *ptx_find(const PtxModule *module, const PtxScope *scope, const char *name,
                          unsigned *number) {
  char stem[256];
  size_t length = strlen(name), stem_length = length;
  while (stem_length && isdigit((unsigned char)name[stem_length - 1])) stem_length--;
  bool has_number = number && stem_length < length && stem_length < sizeof stem;
  if (has_number) *(char *)mempcpy(stem, name, stem_length) = 0;
  if (number) *number = 0;
  for (;; scope = scope->outer) {
    const PtxSymbol *symbol = htab_find(module->names, &(PtxSymbol){.name = name, .scope = scope});
    if (symbol) return symbol;
    if (has_number)
      symbol = htab_find(module->names, &(PtxSymbol){.name = stem, .scope = scope, .numbered = 1});
    unsigned long index = symbol ? strtoul(name + stem_length, NULL, 10) : 0;
    if (symbol && index < symbol->numbered) return *number = (unsigned)index, symbol;
    if (!scope) return NULL;
  }
}

// A definition takes the place of an earlier declaration.
static PtxSymbol *declare(Parser *parser, PtxSymbol symbol) {
  symbol.scope = parser->scope;
  symbol.owner = parser->function;
  PtxSymbol **slot = (PtxSymbol **)htab_find_slot(parser->module->names, &symbol, INSERT);
  if (*slot && symbol.is_extern) return *slot;
  symbol.index = *slot ? (*slot)->index : parser->module->symbols.count;
  if (!*slot) LIST_PUSH(parser->arena, &parser->module->symbols, (*slot = NEW(parser->arena, PtxSymbol)));
  **slot = symbol;
  return *slot;
}

static void open_scope(Parser *parser) {
  parser->scope = arena_copy(parser->arena, &(PtxScope){parser->scope}, sizeof(PtxScope));
}

// name, name + 4, or generic(name) + 4. The emulator's generic and global addresses are the same.
static void parse_relocation(Parser *parser, PtxRelocation relocation, PtxSymbol *variable) {
  Scanner *scanner = &parser->scanner;
  relocation.name = scan_name(scanner);
  if (scan_accept(scanner, '(')) {
    relocation.name = scan_name(scanner);
    scan_require(scanner, ')');
  }
  if (*scanner->at == '+' || *scanner->at == '-') relocation.addend = scan_integer(scanner);
  LIST_PUSH(parser->arena, &variable->relocations, relocation);
}

static void parse_initial_value(Parser *parser, PtxSymbol *variable, Text *bytes) {
  Scanner *scanner = &parser->scanner;
  size_t size = bits_in(variable->type) / 8;
  uint64_t bits[2] = {0};
  if (scan_is_at_name(scanner)) {
    parse_relocation(parser, (PtxRelocation){.at = bytes->size, .bytes = size}, variable);
  } else {
    PtxOperand literal = scan_operand(scanner, false);
    if (literal.number && scan_accept(scanner, '(')) { // 0xff00(address) is the address's second byte.
      unsigned shift = (unsigned)__builtin_ctzll(literal.number);
      parse_relocation(parser, (PtxRelocation){.at = bytes->size, .bytes = 1, .shift = shift}, variable);
      scan_require(scanner, ')');
    } else {
      *bits = ptx_literal_bits(&literal, variable->type);
    }
  }
  text_add_bytes(bytes, bits, size);
}

// `strides` has the bytes of an item at each depth of braces, and ends with 0.
static void parse_initializer(Parser *parser, PtxSymbol *variable, const size_t *strides, Text *bytes) {
  Scanner *scanner = &parser->scanner;
  if (!scan_accept(scanner, '{')) return parse_initial_value(parser, variable, bytes);
  if (scan_accept(scanner, '}')) return;
  do {
    size_t end = bytes->size + *strides;
    parse_initializer(parser, variable, strides + (*strides != 0), bytes);
    if (bytes->size < end) text_repeat(bytes, 0, end - bytes->size);
  } while (scan_accept(scanner, ','));
  scan_require(scanner, '}');
}

static PtxSymbol *parse_declarator(Parser *parser, PtxSymbol variable) {
  enum { MOST_DIMENSIONS = 8 };
  Scanner *scanner = &parser->scanner;
  variable.name = scan_name(scanner);
  if (scan_accept(scanner, '<')) {
    variable.numbered = (unsigned)scan_integer(scanner);
    scan_require(scanner, '>');
  }
  size_t extents[MOST_DIMENSIONS], strides[MOST_DIMENSIONS + 1] = {0}, rank = 0;
  for (; rank < MOST_DIMENSIONS && scan_accept(scanner, '['); scan_require(scanner, ']'))
    extents[rank++] = *scanner->at == ']' ? 0 : scan_integer(scanner);
  while (rank--) strides[rank] = variable.bytes, variable.bytes *= extents[rank];
  if (scan_accept(scanner, '=')) {
    Text bytes = {parser->arena};
    parse_initializer(parser, &variable, strides, &bytes);
    variable.initial = (Bytes){(const uint8_t *)bytes.data, bytes.size};
    variable.bytes = MAX(variable.bytes, bytes.size);
  }
  return declare(parser, variable);
}

// From the state space up to the name.
static PtxSymbol parse_variable_type(Parser *parser) {
  Scanner *scanner = &parser->scanner;
  PtxSymbol variable = {.kind = PTX_VARIABLE, .vector = 1};
  bool is_about_pointee = false;
  for (size_t length; (length = scan_peek_directive(scanner));) {
    const char *word = scanner->at + 1;
    scan_skip(scanner, 1 + length);
    is_about_pointee |= word_is_in(word, length, "ptr");
    size_t alignment = word_is_in(word, length, "align") ? scan_integer(scanner) : 0;
    if (word_is_in(word, length, "attribute")) scan_skip_past(scanner, ')');
    if (is_about_pointee) continue;
    if (word_is_in(word, length, "v2 v4 v8")) variable.vector = (unsigned)(word[1] - '0');
    if (!variable.space) variable.space = ptx_space_named(word, length);
    if (!variable.type) variable.type = ptx_type_named(word, length);
    variable.alignment = MAX(variable.alignment, alignment);
  }
  if (!variable.type) variable.type = PTX_B64; // A texture, sampler or surface.
  variable.bytes = (size_t)variable.vector * howmany(bits_in(variable.type), 8);
  variable.alignment = MAX(variable.alignment, variable.bytes);
  return variable;
}

static bool parse_variables(Parser *parser, bool is_extern) {
  Scanner *scanner = &parser->scanner;
  size_t length = scan_peek_directive(scanner);
  if (!length || !ptx_space_named(scanner->at + 1, length)) return false;
  PtxSymbol variable = parse_variable_type(parser);
  variable.is_extern = is_extern;
  do parse_declarator(parser, variable);
  while (scan_accept(scanner, ','));
  scan_require(scanner, ';');
  return true;
}

static void parse_parameters(Parser *parser, PtxSymbols *parameters) {
  Scanner *scanner = &parser->scanner;
  if (!scan_accept(scanner, '(') || scan_accept(scanner, ')')) return;
  do LIST_PUSH(parser->arena, parameters, parse_declarator(parser, parse_variable_type(parser)));
  while (scan_accept(scanner, ','));
  scan_require(scanner, ')');
}

// The compiler's line tables are read from the text by ptx_lines.
static bool skip_annotation(Scanner *scanner) {
  size_t length = scan_peek_directive(scanner);
  if (length && word_is_in(scanner->at + 1, length, "loc file version address_size"))
    scan_skip_line(scanner);
  else if (scan_directive(scanner, "pragma alias callprototype calltargets"))
    scan_skip_past(scanner, ';');
  else if (scan_directive(scanner, "section"))
    scan_skip_past(scanner, '}');
  else
    return false;
  return true;
}

static void parse_instruction(Parser *parser) {
  Scanner *scanner = &parser->scanner;
  PtxInstruction instruction = {.scope = parser->scope, .line = scanner->line};
  if (scan_accept(scanner, '@')) {
    PtxOperand guard = {.kind = OPERAND_NAME, .is_negated = scan_accept(scanner, '!')};
    guard.name = scan_name(scanner);
    instruction.guard = arena_copy(parser->arena, &guard, sizeof guard);
  }
  const char *word = scan_opcode(scanner);
  if (scan_accept(scanner, ':')) {
    PtxSymbol *label = declare(parser, (PtxSymbol){.kind = PTX_LABEL, .name = word});
    if (scan_directive(scanner, "branchtargets")) label->targets = scan_operands(scanner, ';', false);
    LIST_PUSH(parser->arena, &instruction.operands, {.kind = OPERAND_NAME, .name = word});
  } else {
    instruction.opcode = word;
    instruction.operands = scan_operands(scanner, ';', word_is_in(word, strcspn(word, "."), "call"));
  }
  LIST_PUSH(parser->arena, &parser->function->instructions, instruction);
}

static void parse_body(Parser *parser) {
  Scanner *scanner = &parser->scanner;
  const PtxScope *outside = parser->scope;
  for (open_scope(parser); parser->scope != outside && !scanner->expected;) {
    if (scan_accept(scanner, '{'))
      open_scope(parser);
    else if (scan_accept(scanner, '}'))
      parser->scope = parser->scope->outer;
    else if (!scan_accept(scanner, ';') && !skip_annotation(scanner) &&
             !parse_variables(parser, scan_directive(scanner, "extern")))
      parse_instruction(parser);
  }
}

static void parse_tuning(Parser *parser) {
  Scanner *scanner = &parser->scanner;
  PtxFunction *function = parser->function;
  for (size_t length; (length = scan_peek_directive(scanner));) {
    if (skip_annotation(scanner)) continue;
    const char *word = scanner->at + 1;
    uint32_t values[3] = {1, 1, 1};
    scan_skip(scanner, 1 + length);
    for (size_t i = 0; i < COUNT_OF(values) && isdigit((unsigned char)*scanner->at);
         i++, scan_accept(scanner, ','))
      values[i] = (uint32_t)scan_integer(scanner);
    if (word_is_in(word, length, "maxntid")) function->most_threads = values[0] * values[1] * values[2];
    if (word_is_in(word, length, "reqntid")) memcpy(function->required_threads, values, sizeof values);
    if (word_is_in(word, length, "reqnctapercluster")) memcpy(function->cluster, values, sizeof values);
  }
}

static void parse_function(Parser *parser, bool is_kernel) {
  Scanner *scanner = &parser->scanner;
  PtxFunction *function = parser->function = NEW(parser->arena, PtxFunction);
  open_scope(parser);
  *function = (PtxFunction){.is_kernel = is_kernel,
                            .header = {"entry", .scope = parser->scope, .line = scanner->line}};
  if (scan_directive(scanner, "attribute")) scan_skip_past(scanner, ')'), scan_accept(scanner, ')');
  parse_parameters(parser, &function->results);
  const char *name = scan_name(scanner);
  parse_parameters(parser, &function->parameters);
  parse_tuning(parser);
  if ((function->has_body = scan_accept(scanner, '{'))) parse_body(parser);
  parser->function = NULL, parser->scope = NULL;
  function->symbol = declare(
      parser, (PtxSymbol){PTX_FUNCTION, name, .is_extern = !function->has_body, .function = function});
}

static void parse_target(Parser *parser) {
  const char *target = scan_name(&parser->scanner);
  parser->module->capability = (int)strtol(target + strcspn(target, "0123456789"), NULL, 10);
  while (scan_accept(&parser->scanner, ',')) scan_name(&parser->scanner);
}

bool ptx_parse(Task *task, Arena *arena, const char *text, PtxModule *module) {
  *module = (PtxModule){.names = htab_create(1024, hash_symbol, is_same_symbol, NULL)};
  Parser parser = {{arena, text, 1}, arena, module};
  Scanner *scanner = &parser.scanner;
  for (scan_space(scanner); *scanner->at;) {
    bool is_extern = scan_directive(scanner, "extern");
    if (scan_accept(scanner, ';') || scan_directive(scanner, "visible weak common") ||
        skip_annotation(scanner))
      continue;
    if (scan_directive(scanner, "target"))
      parse_target(&parser);
    else if (scan_directive(scanner, "entry"))
      parse_function(&parser, true);
    else if (scan_directive(scanner, "func"))
      parse_function(&parser, false);
    else if (!parse_variables(&parser, is_extern))
      scan_fail(scanner, "a directive");
  }
  return !scanner->expected ||
         FAIL_AS(task, FAILURE_ENVIRONMENT, "the emulator cannot read line %d of the PTX: it expected %s",
                 scanner->error_line, scanner->expected);
}

void ptx_free(PtxModule *module) {
  if (module->names) htab_delete(module->names);
  module->names = NULL;
}
