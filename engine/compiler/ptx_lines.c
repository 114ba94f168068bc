#include "engine/compiler/ptx_lines.h"

#include "engine/base/table.h"
#include "engine/compiler/ptx_inlining.h"
#include "engine/compiler/ptx_source.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
  long file, line, column;
} Position;

typedef struct {
  Position position;
  Location location;
} Frame;

typedef struct {
  Arena *arena;
  Strings labels;     // By .file number; NULL where the file is not the user's.
  LIST(Frame) frames; // This function's .loc directives so far.
  const char *function;
  Location location;
  bool is_inlined, is_librarys;
  PtxLines lines;
  Table marks; // For each label of inlined code, how many lines came before it.
} Reader;

static const char *next_line(const char *at) {
  at = strchrnul(at, '\n');
  return *at ? at + 1 : at;
}

static void read_files(Reader *reader, const Source *source, const char *ptx) {
  for (const char *at = strstr(ptx, "\t.file\t"); at; at = strstr(at + 1, "\t.file\t")) {
    char *rest;
    size_t number = strtoul(at + strlen("\t.file\t"), &rest, 10);
    if (!str_starts(rest, " \"") || number > UINT16_MAX) continue;
    const SourceFile *file =
        source_file_at(source, str_copy(reader->arena, rest + 2, strcspn(rest + 2, "\"\n")));
    while (reader->labels.count <= number) LIST_PUSH(reader->arena, &reader->labels, NULL);
    reader->labels.items[number] = file ? file->label : NULL;
  }
}

static Position read_position(const char *text) {
  Position position;
  char *rest;
  position.file = strtol(text, &rest, 10);
  position.line = strtol(rest, &rest, 10);
  position.column = strtol(rest, &rest, 10);
  return position;
}

static Location own_location(const Reader *reader, Position position) {
  bool is_known = position.file >= 0 && (size_t)position.file < reader->labels.count && position.line > 0;
  const char *label = is_known ? reader->labels.items[position.file] : NULL;
  return label ? (Location){label, (int)position.line} : (Location){0};
}

// .loc FILE LINE COLUMN[, function_name LABEL, inlined_at FILE LINE COLUMN]
static void read_loc(Reader *reader, const char *operands) {
  Frame frame = {.position = read_position(operands)};
  frame.location = own_location(reader, frame.position);
  const char *inlined = memmem(operands, strcspn(operands, "\n"), "inlined_at", strlen("inlined_at"));
  reader->is_inlined = inlined, reader->is_librarys = frame.position.line > 0 && !frame.location.file;
  if (!frame.location.file && inlined) {
    Position caller = read_position(inlined + strlen("inlined_at"));
    frame.location = own_location(reader, caller);
    for (size_t i = reader->frames.count; !frame.location.file && i-- > 0;)
      if (memcmp(&reader->frames.items[i].position, &caller, sizeof caller) == 0)
        frame.location = reader->frames.items[i].location;
  }
  LIST_PUSH(reader->arena, &reader->frames, frame);
  if (frame.position.line > 0) reader->location = frame.location; // Line 0 marks code that was merged.
}

static void read_function_header(Reader *reader, const char *line) {
  size_t length = strcspn(line, "\n");
  const char *at = memmem(line, length, ".entry ", strlen(".entry "));
  if (!at) at = memmem(line, length, ".func ", strlen(".func "));
  if (!at) return;
  at = strchr(at, ' ');
  at += strspn(at, " ");
  if (*at == '(') at = strchrnul(at, ')'); // The return value.
  at += strspn(at, ") ");
  reader->function = str_copy(reader->arena, at, strcspn(at, "( \n"));
  reader->frames.count = 0;
  reader->location = (Location){0};
}

// Inline assembly can put several statements on a line.
static void read_statements(Reader *reader, const char *at, int ptx_line) {
  for (;; at += strcspn(at, ";\n")) {
    at += strspn(at, " \t{};");
    if (*at == '@') at += strcspn(at, " \t\n");
    at += strspn(at, " \t");
    if (!*at || *at == '\n' || *at == '/') return;
    size_t length = strcspn(at, " \t;\n");
    if (islower((unsigned char)*at) && !strchr(":,", at[length - 1]) && reader->function)
      LIST_PUSH(reader->arena, &reader->lines,
                {ptx_line, reader->function, str_copy(reader->arena, at, length), reader->location, at,
                 reader->is_inlined, reader->is_librarys});
  }
}

static void place_inlined_code(Reader *reader, const char *ptx) {
  InlinedCalls calls = ptx_inlined_calls(reader->arena, ptx);
  FOR_EACH (call, calls) {
    Location caller = own_location(reader, (Position){call->file, call->line});
    const size_t *start = table_find(&reader->marks, call->start, 0),
                 *end = table_find(&reader->marks, call->end, 0);
    if (!caller.file || !start || !end) continue;
    for (PtxLine *line = reader->lines.items + *start; line < reader->lines.items + *end; line++)
      if (line->is_librarys || !line->location.file) line->location = caller, line->is_librarys = true;
  }
}

PtxLines ptx_lines_read(Arena *arena, const Source *source, const char *ptx) {
  if (source_is_ptx(source)) return ptx_own_lines(arena, source);
  Reader reader = {.arena = arena, .marks = {arena}};
  read_files(&reader, source, ptx);
  int ptx_line = 1;
  for (const char *line = ptx; *line && !str_starts(line, "\t.section\t.debug_abbrev");
       line = next_line(line), ptx_line++) {
    if (*line == '.')
      read_function_header(&reader, line);
    else if (str_starts(line, INLINING_LABEL))
      *TABLE_GET(&reader.marks, strtoul(line + strlen(INLINING_LABEL), NULL, 10), 0, size_t) =
          reader.lines.count;
    else if (str_starts(line, "\t.loc\t"))
      read_loc(&reader, line + strlen("\t.loc\t"));
    else
      read_statements(&reader, line, ptx_line);
  }
  place_inlined_code(&reader, ptx);
  return reader.lines;
}

Location ptx_kernel_location(Arena *arena, const Source *source, const char *ptx, const char *symbol) {
  const char *header = str_printf(arena, ".entry %s(", symbol), *at = ptx;
  while ((at = strstr(at, header)) && *(at += strcspn(at, ";{")) == ';') continue; // Only a declaration.
  if (!at || !(at = strstr(at, "\t.loc\t"))) return (Location){0};
  Reader reader = {.arena = arena};
  read_files(&reader, source, ptx);
  return own_location(&reader, read_position(at + strlen("\t.loc\t")));
}

static void add_callee(Arena *arena, const PtxLine *call, Strings *functions) {
  const char *at = call->start + strlen(call->opcode);
  at += strspn(at, " \t\n");
  if (*at == '(') at = strchrnul(at, ')'); // The results.
  at += strspn(at, "), \t\n");
  strings_intern(arena, functions, str_copy(arena, at, strcspn(at, ",; \t\n")));
}

PtxLines ptx_lines_of_kernel(Arena *arena, PtxLines lines, const char *symbol) {
  PtxLines reached = {0};
  Strings functions = {0};
  LIST_PUSH(arena, &functions, symbol);
  for (size_t i = 0; i < functions.count; i++) {
    FOR_EACH (line, lines) {
      if (!str_equal(line->function, functions.items[i])) continue;
      LIST_PUSH(arena, &reached, *line);
      if (str_is_in(line->opcode, "call call.uni")) add_callee(arena, line, &functions);
    }
  }
  return reached;
}

bool ptx_line_is(const PtxLine *line, const char *operations) {
  return word_is_in(line->opcode, strcspn(line->opcode, "."), operations);
}

bool ptx_line_has(const PtxLine *line, const char *modifiers) {
  for (const char *dot = line->opcode; (dot = strchr(dot, '.'));)
    if (dot++, word_is_in(dot, strcspn(dot, ".:"), modifiers)) return true;
  return false;
}

bool ptx_line_mentions(const PtxLine *line, const char *text) {
  return memmem(line->start, strcspn(line->start, ";"), text, strlen(text));
}

Location ptx_lines_locate(PtxLines lines, int ptx_line) {
  Location location = {0};
  FOR_EACH (line, lines)
    if (line->ptx_line <= ptx_line) location = line->location;
  return location;
}
