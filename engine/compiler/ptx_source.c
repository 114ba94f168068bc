#include "engine/compiler/ptx_source.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

bool text_is_ptx(const char *text) {
  for (const char *at = text, *end;; at = end) {
    at += strspn(at, " \t\n");
    end = str_starts(at, "//") ? strchr(at, '\n') : str_starts(at, "/*") ? strstr(at + 2, "*/") : NULL;
    if (!end) return at[0] == '.' && islower((unsigned char)at[1]);
    end += *end == '*' ? 2 : 1;
  }
}

static bool is_directive(const Token *token, const char *words) {
  return token_is(token, ".") && token_is_in(token + 1, words);
}

// The word after the first such directive's dot, or NULL.
static const Token *find_directive(Tokens tokens, const char *word) {
  FOR_EACH (token, tokens)
    if (is_directive(token, word)) return token + 1;
  return NULL;
}

void ptx_outline(Arena *arena, Tokens tokens, Outline *outline) {
  FOR_EACH (token, tokens) {
    if (!is_directive(token, "entry") || token[2].kind != TOKEN_NAME) continue;
    const Token *name = token + 2, *open = name + 1, *end = open;
    Span parameters = {open, open};
    if (token_is(open, "(")) parameters = (Span){open + 1, end = token_closing(open)};
    if (end->kind == TOKEN_END) return;
    if (token_is(end + (end > open), ";")) continue; // Its body comes later.
    LIST_PUSH(arena, &outline->declarations,
              {DECLARED_KERNEL, token_text(arena, name), "", .at = name, .whole = {token, end},
               .parameters = parameters});
  }
}

Target ptx_target(Task *task, const Source *source) {
  const Token *word = find_directive(source->ptx, "target");
  Target target;
  if (word && target_parse(task, token_text(task->arena, word + 1), &target, &(bool){0})) return target;
  task_take_failure(task); // The assembler will say what is wrong.
  return (Target){0};
}

bool ptx_is_for_debugging(const Source *source) {
  const Token *word = find_directive(source->ptx, "target");
  for (; word && word[1].kind == TOKEN_NAME; word = token_is(word + 2, ",") ? word + 2 : NULL)
    if (token_is(word + 1, "debug")) return true;
  return false;
}

const char *ptx_retargeted(Arena *arena, const char *text, const char *target) {
  const Token *word = find_directive(lex(arena, text, 1, 1).tokens, "target");
  if (!word) return text;
  return str_printf(arena, "%.*s%s%s", (int)(word[1].start - text), text, target,
                    word[1].start + word[1].length);
}

static const Type BYTE = {TYPE_NUMBER, ".b8", 1, FORMAT_U8};

// NULL if the word is no type of a kernel's parameter.
static const Type *parameter_type(Arena *arena, const Token *word) {
  static const struct {
    const char *names;
    Format format;
  } formats[] = {{"b8 u8 s8", FORMAT_U8},
                 {"b16 u16 s16", FORMAT_U16},
                 {"b32 u32 s32 f16x2", FORMAT_U32},
                 {"b64 u64 s64 texref samplerref surfref", FORMAT_U64},
                 {"f16", FORMAT_F16},
                 {"f32", FORMAT_F32},
                 {"f64", FORMAT_F64}};
  if (token_is(word, "b128")) return type_array_of(arena, &BYTE, 16);
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    if (!token_is_in(word, formats[i].names)) continue;
    Type *type = arena_copy(arena, type_of_format(formats[i].format), sizeof *type);
    type->name = str_printf(arena, ".%.*s", word->length, word->start);
    return type;
  }
  return NULL;
}

// .param .align 8 .b8 name[24]
static Field read_parameter(Arena *arena, const Token **at, const Token *end) {
  enum { MOST_PARAMETER_BYTES = 1 << 15 };
  Field field = {"", &BYTE};
  for (const Token *token = *at; token < end && !token_is(token, ","); *at = ++token) {
    const Type *type = token_is(token - 1, ".") ? parameter_type(arena, token) : NULL;
    if (type) field.type = type;
    if (token->kind == TOKEN_NAME && !token_is(token - 1, ".")) field.name = token_text(arena, token);
    if (!token_is(token - 1, "[")) continue;
    size_t count = strtoul(token->start, NULL, 0);
    field.type =
        type_array_of(arena, field.type, MIN(MAX(count, 1), MOST_PARAMETER_BYTES / field.type->bytes));
  }
  return field;
}

const Type *ptx_kernel_type(Arena *arena, const Declaration *entry) {
  Type *function = NEW(arena, Type);
  *function = (Type){TYPE_FUNCTION, entry->name};
  for (const Token *token = entry->parameters.first; token < entry->parameters.end; token++)
    LIST_PUSH(arena, &function->fields, read_parameter(arena, &token, entry->parameters.end));
  return function;
}

const char *ptx_parameters_text(Arena *arena, const Declaration *entry) {
  Text text = {arena};
  const Type *function = ptx_kernel_type(arena, entry);
  FOR_EACH (parameter, function->fields) {
    text_item(&text, ", ", "%s", parameter->type->name);
    if (!strstr(parameter->name, "_param_"))
      text_printf(&text, " %s", parameter->name); // A compiler's name says nothing.
  }
  return text_string(&text);
}

static const Token *skip_to(const Token *token, const char *words) {
  while (token->kind != TOKEN_END && !token_is_in(token, words)) token++;
  return token;
}

// The token after the statement at `token`, which is added if it is an instruction.
static const Token *read_statement(Arena *arena, const Token *token, PtxLine line, PtxLines *lines) {
  if (token_is_in(token, "{ } ; %")) return token + 1;
  if (token_is(token + 1, ":")) return token + 2;
  line.ptx_line = line.location.line = token->line;
  if (is_directive(token, "loc")) { // It alone has no semicolon.
    while (token->kind != TOKEN_END && token->line == line.ptx_line) token++;
    return token;
  }
  if (token_is(token, "@")) {
    while (token->kind == TOKEN_PUNCTUATION) token++;
    token += token->kind != TOKEN_END;
  }
  line.start = token->start;
  line.opcode = str_copy(arena, token->start, strcspn(token->start, " \t\n;,({[%"));
  if (token->kind == TOKEN_NAME) LIST_PUSH(arena, lines, line);
  return skip_to(token, ";");
}

PtxLines ptx_own_lines(Arena *arena, const Source *source) {
  PtxLines lines = {0};
  for (const Token *token = source->ptx.items; token->kind != TOKEN_END;) {
    if (!is_directive(token++, "entry func")) continue;
    const Token *name = token + 1, *open = skip_to(name, "{ ;");
    while (name < open && (name->kind != TOKEN_NAME || token_is(name - 1, "."))) // Attributes and results.
      name = token_is(name, "(") ? token_closing(name) : name + 1;
    if (name >= open || !token_is(open, "{")) continue;
    PtxLine line = {.function = token_text(arena, name), .location.file = source->files.items->label};
    const Token *close = token_closing(open);
    for (token = open; token < close;) token = read_statement(arena, token, line, &lines);
  }
  return lines;
}
