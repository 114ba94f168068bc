#include "engine/compiler/listing.h"

#include "engine/base/toolkit.h"
#include "engine/compiler/cubin.h"
#include "engine/compiler/ptx_lines.h"
#include "engine/workers/scratch.h"

#include <ctype.h>
#include <stdlib.h>

// With one space for each gap, and none before the semicolon.
static const char *tidied(Arena *arena, const char *line) {
  Text text = {arena};
  for (const char *at = line; *at; at++) {
    if (!isspace((unsigned char)*at))
      text_add_bytes(&text, at, 1);
    else if (text.size && at[1] && at[1] != ';' && !isspace((unsigned char)at[1]))
      text_add(&text, " ");
  }
  return text_string(&text);
}

// A label belongs with the instruction that follows it.
static void place_labels(ListingRows rows) {
  for (size_t i = rows.count; i-- > 1;)
    if (str_ends(rows.items[i - 1].text, ":")) rows.items[i - 1].location = rows.items[i].location;
}

static bool starts_function(const char *line) {
  return *line == '.' && (strstr(line, ".entry ") || strstr(line, ".func "));
}

// [first, end) are one function's instructions.
static void add_ptx_function(Arena *arena, Strings text, const PtxLine *first, const PtxLine *end,
                             ListingRows *rows) {
  size_t index = (size_t)first->ptx_line - 1;
  while (index > 0 && !starts_function(text.items[index])) index--;
  Location location = {0};
  for (const PtxLine *next = first; index < text.count; index++) {
    bool is_instruction = false, is_last = next == end && str_equal(text.items[index], "}");
    for (; next < end && (size_t)next->ptx_line == index + 1; next++)
      location = next->location, is_instruction = true;
    const char *line = tidied(arena, text.items[index]);
    if (*line && !str_starts(line, ".loc ") && !str_starts(line, "//") && !str_starts(line, "$L__tmp"))
      LIST_PUSH(arena, rows, {line, location, is_instruction});
    if (is_last) return;
  }
}

static PtxLines reached_from(Arena *arena, const Source *source, const Build *build, const char *symbol) {
  return ptx_lines_of_kernel(arena, ptx_lines_read(arena, source, build->ptx), symbol);
}

ListingRows listing_of_ptx(Arena *arena, const Source *source, const Build *build, const char *symbol) {
  PtxLines lines = reached_from(arena, source, build, symbol);
  Strings text = str_split(arena, build->ptx, '\n');
  ListingRows rows = {0};
  for (size_t first = 0, end = 0; first < lines.count; first = end) {
    while (end < lines.count && lines.items[end].function == lines.items[first].function) end++;
    add_ptx_function(arena, text, lines.items + first, lines.items + end, &rows);
  }
  place_labels(rows);
  return rows;
}

static bool disassemble(Task *task, Bytes cubin, const char **output) {
  const char *nvdisasm = toolkit_find()->nvdisasm;
  Scratch scratch;
  if (!toolkit_require_program(task, nvdisasm, "SASS", "nvdisasm", "cuda-nvdisasm") ||
      !scratch_open(task, &scratch))
    return false;
  Strings arguments = {0};
  LIST_PUSH(task->arena, &arguments, nvdisasm);
  strings_add_words(task->arena, &arguments, "--print-code --no-dataflow code.cubin");
  bool ok =
      scratch_write(task, &scratch, "code.cubin", cubin) && scratch_run(task, &scratch, arguments, output);
  scratch_close(&scratch);
  return ok;
}

static void add_sass_function(Arena *arena, Strings text, const CodeLines *code, const char *symbol,
                              ListingRows *rows) {
  const char *opening = str_printf(arena, ".text.%s:", symbol);
  int start = strings_find(text, opening);
  if (start < 0) return; // The assembler has put it inside its caller.
  LIST_PUSH(arena, rows, {opening + strlen(".text.")});
  bool is_assemblers_own = false; // A routine such as slow division, which has no line.
  for (size_t i = (size_t)start + 1; i < text.count && !str_starts(text.items[i], "//---"); i++) {
    const char *line = tidied(arena, text.items[i]);
    if (str_starts(line, "/*")) {
      char *rest;
      unsigned long offset = strtoul(line + 2, &rest, 16);
      LIST_PUSH(arena, rows,
                {str_printf(arena, "%04lx %s", offset, rest + strspn(rest, "*/")),
                 is_assemblers_own ? (Location){0} : code_lines_locate(code, symbol, offset), true});
    } else if (str_ends(line, ":")) {
      if (*line == '$') is_assemblers_own = strstr(line, "$__cuda_");
      LIST_PUSH(arena, rows, {line});
    }
  }
  // The padding at the end.
  while (rows->count > 1 && (!LIST_LAST(*rows)->is_instruction || str_ends(LIST_LAST(*rows)->text, " NOP;")))
    rows->count--;
}

bool listing_of_sass(Task *task, const Source *source, const Build *build, const char *symbol,
                     ListingRows *rows) {
  Arena *arena = task->arena;
  const char *output;
  if (!disassemble(task, build->cubin, &output)) return false;
  Strings text = str_split(arena, output, '\n'), functions = {0};
  LIST_PUSH(arena, &functions, symbol);
  PtxLines lines = reached_from(arena, source, build, symbol);
  FOR_EACH (line, lines) strings_intern(arena, &functions, line->function);
  CodeLines code = cubin_lines(arena, source, build->cubin);
  *rows = (ListingRows){0};
  FOR_EACH (function, functions) add_sass_function(arena, text, &code, *function, rows);
  place_labels(*rows);
  return rows->count || FAIL_AS(task, FAILURE_ENVIRONMENT,
                                "%s cannot read this code; install the nvdisasm of NVRTC's version. %.300s",
                                toolkit_find()->nvdisasm, str_trim(arena, output));
}
