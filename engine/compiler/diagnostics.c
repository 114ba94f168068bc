#include "engine/compiler/diagnostics.h"

#include <ctype.h>
#include <stdlib.h>

enum { QUOTED_SOURCE_INDENT = 2 };
static const char SEVERITIES[] = "error Error catastrophic internal warning Warning remark note";

// path(line): error: message, or path(line): warning #177-D: message
static bool read_front_end_line(Arena *arena, const char *line, Diagnostic *diagnostic, bool *is_reported) {
  for (const char *open = strchr(line, '('); open && *line != ' '; open = strchr(open + 1, '(')) {
    char *rest;
    int number = (int)strtol(open + 1, &rest, 10);
    if (!isdigit((unsigned char)open[1]) || !str_starts(rest, "): ")) continue;
    const char *severity = rest + strlen("): "), *message = strstr(severity, ": ");
    // A file's name can look like this too.
    if (!message || !word_is_in(severity, strcspn(severity, " :"), SEVERITIES)) continue;
    diagnostic->is_error = memmem(severity, (size_t)(message - severity), "rror", 4) != NULL;
    *is_reported = diagnostic->is_error || str_starts(severity, "warning") || str_starts(severity, "Warning");
    diagnostic->message = message + 2;
    LIST_PUSH(arena, &diagnostic->places, {str_copy(arena, line, (size_t)(open - line)), number});
    return true;
  }
  return false;
}

// From nvcc's host compiler, which also preprocesses: path:line:column: fatal error: message
static bool read_host_line(Arena *arena, const char *line, Diagnostic *diagnostic) {
  static const char *const marks[] = {": error: ", ": fatal error: ", ": warning: "};
  for (size_t i = 0; i < COUNT_OF(marks) && *line != ' '; i++) {
    const char *mark = strstr(line, marks[i]), *end = mark;
    if (!mark) continue;
    int number = 0;
    for (const char *digits = end; digits > line;) {
      if (isdigit((unsigned char)*--digits)) continue;
      if (*digits != ':' || digits + 1 == end) break;
      diagnostic->column = number;
      number = (int)strtol(digits + 1, NULL, 10);
      end = digits;
    }
    if (!number) return false;
    diagnostic->is_error = strstr(marks[i], "error");
    diagnostic->message = mark + strlen(marks[i]);
    LIST_PUSH(arena, &diagnostic->places, {str_copy(arena, line, (size_t)(end - line)), number});
    return true;
  }
  return false;
}

static bool read_linker_line(const char *line, Diagnostic *diagnostic) {
  const char *message = strstr(line, ": undefined reference to ");
  if (!message) message = strstr(line, ": cannot find -l");
  if (!message || *line == ' ') return false;
  *diagnostic = (Diagnostic){.is_error = true, .message = message + 2};
  return true;
}

// ptxas application ptx input, line 42; error   : message, or ptxas fatal   : message. nvlink's and nvcc's
// own errors have the second form.
static bool read_assembler_line(const char *line, Diagnostic *diagnostic) {
  const char *message = strstr(line, " : ");
  bool is_assemblers = str_starts(line, "ptxas");
  if (!(is_assemblers || word_is_in(line, strcspn(line, " "), "nvlink nvcc")) || !message ||
      strstr(line, "aborted due to errors"))
    return false;
  size_t head = (size_t)(message - line);
  const char *at = memmem(line, head, ", line ", strlen(", line "));
  diagnostic->ptx_line = at ? (int)strtol(at + strlen(", line "), NULL, 10) : 0;
  diagnostic->is_error = memmem(line, head, "error", 5) || memmem(line, head, "fatal", 5);
  diagnostic->message = message + strlen(" : ");
  return diagnostic->is_error ||
         (is_assemblers && (memmem(line, head, "warning", 7) || strstr(message, "Performance Loss")));
}

// ... at line 12, or ... at line 12 of path
static void read_instantiation(Arena *arena, const char *line, Diagnostic *diagnostic) {
  const char *at = strstr(line, " at line ");
  if (!at || !diagnostic->places.count) return;
  char *rest;
  int number = (int)strtol(at + strlen(" at line "), &rest, 10);
  const char *path = str_starts(rest, " of ") ? rest + strlen(" of ") : diagnostic->places.items->path;
  LIST_PUSH(arena, &diagnostic->places, {path, number});
}

// Before CUDA 12 it has a line of its own: path(12): here, or (12): here
static void read_old_instantiation(Arena *arena, const char *line, Diagnostic *diagnostic) {
  const char *open = strrchr(line, '(');
  if (!open || !str_ends(line, "): here") || !diagnostic->places.count) return;
  const char *path =
      open > line ? str_copy(arena, line, (size_t)(open - line)) : diagnostic->places.items->path;
  LIST_PUSH(arena, &diagnostic->places, {path, (int)strtol(open + 1, NULL, 10)});
}

static void read_continuation(Arena *arena, const char *line, Diagnostic *diagnostic) {
  size_t indent = strspn(line, " ");
  if (str_equal(line + indent, "^")) {
    if (!diagnostic->column) diagnostic->column = (int)indent + 1 - QUOTED_SOURCE_INDENT;
  } else if (strstr(line, "instantiation of ") || strstr(line, "generation of ")) {
    read_instantiation(arena, line, diagnostic);
  } else if (str_starts(line + indent, "argument types are:") ||
             str_starts(line + indent, "operand types are:")) {
    diagnostic->message = str_printf(arena, "%s%s %s", diagnostic->message,
                                     str_ends(diagnostic->message, ":") ? "" : ";", line + indent);
  }
}

// An unknown type in a kernel's first parameter makes it look like a host variable. Those errors come before
// the one that names the type, and would mislead.
static size_t count_echoes(const Diagnostic *first, size_t later_count) {
  enum { MOST_ECHOES = 3 };
  if (!strstr(first->message, "attribute \"__global__\" does not apply")) return 0;
  for (size_t i = 0; i < later_count && i < MOST_ECHOES; i++)
    if (str_starts(first[i].message, "incomplete type ")) return i + 1;
  return 0;
}

static void remove_echoes(Diagnostics *diagnostics) {
  size_t kept = 0;
  for (size_t i = 0; i < diagnostics->count; i++) {
    i += count_echoes(&diagnostics->items[i], diagnostics->count - i - 1);
    diagnostics->items[kept++] = diagnostics->items[i];
  }
  diagnostics->count = kept;
}

Diagnostics diagnostics_read(Arena *arena, const Build *build) {
  Diagnostics diagnostics = {0};
  Strings lines = str_split(arena, build->log, '\n');
  bool has_error = false;
  FOR_EACH (line, lines) {
    Diagnostic diagnostic = {0};
    bool is_reported = false;
    if (!read_front_end_line(arena, *line, &diagnostic, &is_reported))
      is_reported = read_host_line(arena, *line, &diagnostic) || read_linker_line(*line, &diagnostic) ||
                    read_assembler_line(*line, &diagnostic);
    if (is_reported)
      LIST_PUSH(arena, &diagnostics, diagnostic);
    else if (**line == ' ' && diagnostics.count)
      read_continuation(arena, *line, LIST_LAST(diagnostics));
    else if (diagnostics.count)
      read_old_instantiation(arena, *line, LIST_LAST(diagnostics));
    has_error |= is_reported && diagnostic.is_error;
  }
  if (!build->ok && !has_error)
    LIST_PUSH(arena, &diagnostics, {.is_error = true, .message = str_trim(arena, build->log)});
  remove_echoes(&diagnostics);
  return diagnostics;
}

Diagnostics diagnostics_read_errors(Arena *arena, const Build *build) {
  Diagnostics all = diagnostics_read(arena, build), errors = {0};
  FOR_EACH (diagnostic, all)
    if (diagnostic->is_error) LIST_PUSH(arena, &errors, *diagnostic);
  return errors;
}
