#include "engine/base/diff.h"

#include <sys/param.h>

enum { CONTEXT_LINES = 3 };

typedef struct {
  char sign;
  const char *text;
  int before, after; // How many lines of each text come before it.
} Row;

typedef LIST(Row) Rows;

// Each keeps its newline, so that a last line with none differs from one that has it.
static Strings lines_of(Arena *arena, const char *text) {
  Strings lines = {NEW(arena, const char *), 0, 1};
  for (size_t length; *text; text += length) {
    length = strcspn(text, "\n"), length += text[length] == '\n';
    LIST_PUSH(arena, &lines, str_copy(arena, text, length));
  }
  return lines;
}

static bool comes_by_adding(const int *last, int edits, int diagonal) {
  return diagonal == -edits || (diagonal != edits && last[diagonal - 1] < last[diagonal + 1]);
}

// Myers's algorithm: for each number of edits, how far along the first text each diagonal gets. The rows come
// out last first.
static Rows rows_of(Arena *arena, Strings before, Strings after) {
  int old_count = (int)before.count, new_count = (int)after.count, x = 0, y = 0;
  LIST(int *) reach = {0};
  for (int edits = 0; x < old_count || y < new_count || !edits; edits++) {
    int *row = NEW_ARRAY(arena, int, 2 * (size_t)edits + 1) + edits, *last = edits ? *LIST_LAST(reach) : NULL;
    LIST_PUSH(arena, &reach, row);
    for (int diagonal = -edits; diagonal <= edits && (x < old_count || y < new_count); diagonal += 2) {
      x = !last                                    ? 0
          : comes_by_adding(last, edits, diagonal) ? last[diagonal + 1]
                                                   : last[diagonal - 1] + 1,
      y = x - diagonal;
      while (x < old_count && y < new_count && str_equal(before.items[x], after.items[y])) x++, y++;
      row[diagonal] = x;
    }
  }
  Rows rows = {0};
  for (int edits = (int)reach.count - 1; edits >= 0; edits--) {
    const int *last = edits ? reach.items[edits - 1] : NULL;
    bool is_added = last && comes_by_adding(last, edits, x - y);
    for (int first = !last ? 0 : is_added ? last[x - y + 1] : last[x - y - 1] + 1; x > first;) {
      x--, y--;
      LIST_PUSH(arena, &rows, {' ', before.items[x], x, y});
    }
    if (!last) break;
    is_added ? y-- : x--;
    LIST_PUSH(arena, &rows, {is_added ? '+' : '-', is_added ? after.items[y] : before.items[x], x, y});
  }
  return rows;
}

static void add_hunk(Text *text, const Row *first, const Row *last) {
  int before = last->before + (last->sign != '+') - first->before,
      after = last->after + (last->sign != '-') - first->after;
  text_printf(text, "@@ -%d,%d +%d,%d @@\n", first->before + !!before, before, first->after + !!after, after);
  for (ptrdiff_t i = 0; i <= first - last; i++)
    text_printf(text, "%c%s%s", first[-i].sign, first[-i].text,
                str_ends(first[-i].text, "\n") ? "" : "\n\\ No newline at end of file\n");
}

const char *diff_text(Arena *arena, const char *name, const char *before, const char *after) {
  if (str_equal(before, after)) return "";
  Rows rows = rows_of(arena, lines_of(arena, before), lines_of(arena, after));
  Text text = {arena};
  text_printf(&text, "--- %s\n+++ %s\n", name, name);
  for (ptrdiff_t top = (ptrdiff_t)rows.count - 1, first = top; first >= 0; first--) {
    if (rows.items[first].sign == ' ') continue;
    ptrdiff_t last = first;
    for (ptrdiff_t i = first; i >= MAX(0, last - 2 * CONTEXT_LINES - 1); i--)
      last = rows.items[i].sign == ' ' ? last : i;
    add_hunk(&text, &rows.items[MIN(top, first + CONTEXT_LINES)], &rows.items[MAX(0, last - CONTEXT_LINES)]);
    first = last;
  }
  return text.data;
}
