#include "agents/general/show.h"

#include "engine/compiler/listing.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_QUOTED_BYTES = 160 };

typedef struct {
  const char *file; // A label; NULL for everything.
  long first, last;
} LineRange;

// "12", "12-20" or "tile.cuh:12-20"
static bool read_range(Task *task, const Source *source, const char *text, LineRange *range) {
  *range = (LineRange){0};
  if (!text) return true;
  const char *colon = strrchr(text, ':');
  const char *name = colon ? str_printf(task->arena, "/%.*s", (int)(colon - text), text) : "";
  FOR_EACH (file, source->files)
    if (!range->file && str_ends(str_printf(task->arena, "/%s", file->label), name))
      range->file = file->label;
  char *rest;
  range->first = range->last = strtol(colon ? colon + 1 : text, &rest, 10);
  rest += strspn(rest, " ");
  if (*rest == '-') range->last = strtol(rest + 1, &rest, 10);
  if (range->file && !*rest && range->first > 0 && range->last >= range->first) return true;
  return FAIL(task,
              "`lines` is \"%.100s\"; send \"12\", \"12-20\", or for a header that the source includes "
              "\"tile.cuh:12-20\"",
              text);
}

static bool is_in_range(LineRange range, Location location) {
  return !range.file ||
         (location.file == range.file && location.line >= range.first && location.line <= range.last);
}

static bool has_code_in(ListingRows rows, LineRange range) {
  FOR_EACH (row, rows)
    if (row->is_instruction && is_in_range(range, row->location)) return true;
  return false;
}

static bool has_lines(ListingRows rows) {
  FOR_EACH (row, rows)
    if (row->location.file) return true;
  return false;
}

static void add_heading(Text *text, const Source *source, Location location, bool quotes) {
  Arena *arena = text->arena;
  if (!location.file) return text_add(text, "// (no line)\n");
  text_printf(text, "// %s:%d", location.file, location.line);
  if (quotes)
    text_printf(text, ": %s",
                str_to_utf8(arena, source_line_text(arena, source, location), MOST_QUOTED_BYTES));
  text_add(text, "\n");
}

// Optimised code returns to a line many times, so its text is quoted only at the first.
static void fill_listing(Arena *arena, const Source *source, ListingRows rows, LineRange range,
                         Listing *listing) {
  Text text = {arena};
  LIST(Location) quoted = {0};
  Location current = {0};
  FOR_EACH (row, rows) {
    if (!is_in_range(range, row->location)) continue;
    if (row->location.file != current.file || row->location.line != current.line) {
      current = row->location;
      bool is_new = true;
      FOR_EACH (earlier, quoted) is_new &= earlier->file != current.file || earlier->line != current.line;
      if (is_new) LIST_PUSH(arena, &quoted, current);
      add_heading(&text, source, current, is_new);
    }
    text_printf(&text, "%s%s\n", row->is_instruction ? "  " : "", row->text);
    listing->instructions += row->is_instruction;
  }
  listing->text = text_string(&text);
}

static const Kernel *kernel_with_code_in(Arena *arena, const Program *program, Kernels kernels,
                                         LineRange range) {
  FOR_EACH (kernel, kernels)
    if (!range.file ||
        has_code_in(listing_of_ptx(arena, &program->source, &program->build, kernel->symbol), range))
      return kernel;
  return kernels.items;
}

bool show_code(Task *task, const Request *request, const Program *program, Kernels kernels, Report *report) {
  Arena *arena = task->arena;
  const Source *source = &program->source;
  bool wants_ptx = str_equal(request->show, "ptx");
  LineRange range;
  if (!read_range(task, source, request->lines, &range)) return false;
  if (wants_ptx && source_is_ptx(source)) return FAIL(task, "the source is PTX already; `show` can be sass");
  if (!kernels.count) return true;
  const Kernel *kernel = kernel_with_code_in(arena, program, kernels, range);
  ListingRows rows;
  task_announce(task, "listing the code");
  if (wants_ptx)
    rows = listing_of_ptx(arena, source, &program->build, kernel->symbol);
  else if (!listing_of_sass(task, source, &program->build, kernel->symbol, &rows))
    return false;
  if (range.file && !has_lines(rows))
    return FAIL(task, "the compiler gave this code no source lines; leave out `lines`");
  Listing *listing = NEW(arena, Listing);
  *listing = (Listing){request->show, kernel->name};
  fill_listing(arena, source, rows, range, listing);
  report->listing = listing;
  if (!listing->instructions)
    report->next =
        "no instruction comes from those lines, so the compiler merged or removed them; widen `lines`";
  else if (kernels.count > 1)
    report->next = "send `kernel` to see another kernel's code";
  return true;
}
