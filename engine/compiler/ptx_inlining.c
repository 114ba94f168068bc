#include "engine/compiler/ptx_inlining.h"

#include "engine/base/table.h"
#include "engine/base/text.h"

#include <dwarf.h>
#include <stdlib.h>

// How many bytes an entry gives its call's file and line, which follow its two labels.
typedef struct {
  unsigned file_bytes, line_bytes;
} Layout;

// Each directive is on a line of its own, as in ".b8 32". This moves past it, and past the end of a section
// gives 0.
static unsigned long next_value(const char **at) {
  const char *line = *at + strspn(*at, " \t\n{");
  if (*line != '.') return 0;
  *at = strchrnul(line, '\n');
  return strtoul(line + strcspn(line, " \n"), NULL, 10);
}

static unsigned long next_leb128(const char **at) {
  unsigned long value = 0, byte = 0x80;
  for (unsigned shift = 0; byte & 0x80 && shift < 32; shift += 7)
    value |= ((byte = next_value(at)) & 0x7f) << shift;
  return value;
}

static long next_number(const char **at, unsigned bytes) {
  if (bytes == 4) return (long)next_value(at);
  unsigned long low = next_value(at);
  return (long)(bytes == 2 ? low | next_value(at) << 8 : low);
}

static Table read_layouts(Arena *arena, const char *at) {
  Table layouts = {arena};
  for (unsigned long code; (code = next_leb128(&at));) {
    bool is_call = next_leb128(&at) == DW_TAG_inlined_subroutine;
    next_value(&at); // Whether it has children.
    Layout layout = {0};
    for (unsigned long attribute, form; attribute = next_leb128(&at), form = next_leb128(&at), attribute;) {
      unsigned bytes = form == DW_FORM_data1 ? 1 : form == DW_FORM_data2 ? 2 : 4;
      if (attribute == DW_AT_call_file) layout.file_bytes = bytes;
      if (attribute == DW_AT_call_line) layout.line_bytes = bytes;
    }
    if (is_call) *TABLE_GET(&layouts, code, 0, Layout) = layout;
  }
  return layouts;
}

static const char *line_before(const char *start, const char *line) {
  const char *end = line > start ? memrchr(start, '\n', (size_t)(line - 1 - start)) : NULL;
  return end ? end + 1 : start;
}

// An entry is its code, in one byte or two, then a reference to the function, then the labels.
static const Layout *layout_before(const Table *layouts, const char *start, const char *labels) {
  const char *reference = line_before(start, labels), *at = line_before(start, line_before(start, reference));
  if (!str_starts(reference, ".b32 ")) return NULL;
  unsigned long first = next_value(&at), last = next_value(&at);
  const Layout *layout = first & 0x80 ? table_find(layouts, (first & 0x7f) | last << 7, 0) : NULL;
  return layout ? layout : table_find(layouts, last, 0);
}

InlinedCalls ptx_inlined_calls(Arena *arena, const char *ptx) {
  static const char ABBREVIATIONS[] = ".section\t.debug_abbrev", LABEL[] = "\n.b64 " INLINING_LABEL;
  InlinedCalls calls = {0};
  const char *start = strstr(ptx, ABBREVIATIONS);
  if (!start) return calls;
  Table layouts = read_layouts(arena, start + strlen(ABBREVIATIONS));
  for (const char *at = start; (at = strstr(at, LABEL));) {
    const Layout *layout = layout_before(&layouts, start, at + 1);
    char *rest;
    InlinedCall call = {strtoul(at + strlen(LABEL), &rest, 10)};
    if (!str_starts(at = rest, LABEL)) continue;
    call.end = strtoul(at + strlen(LABEL), &rest, 10), at = rest;
    if (!layout) continue;
    call.file = next_number(&at, layout->file_bytes), call.line = next_number(&at, layout->line_bytes);
    LIST_PUSH(arena, &calls, call);
  }
  return calls;
}
