#include "agents/compile_rules.h"

#include "engine/compiler/diagnostics.h"
#include "engine/compiler/ptx_lines.h"

static const char HOST_CODE_FIX[] =
    "keep only device code in this file: mark helpers __device__, and leave main() and "
    "launches to the launch script";

static const struct {
  const char *phrase, *fix;
} known_errors[] = {
    {"host functions are not allowed", HOST_CODE_FIX},
    {"host variables are not allowed", HOST_CODE_FIX},
    {"could not open source file", "add its folder to `flags` with -I; headers for host code cannot be used"},
    {"too much shared data", "static shared memory is limited to 48 KB: declare it `extern __shared__`, and "
                             "give its size in the launch"},
    {"not supported on .target", "send a `target` that has this instruction"},
    {"incompatible redefinition of macro", "the source's own #define wins over -D; `set` replaces it"},
    {"Unresolved extern function", "define the function in this file, or in a header that it includes"},
};

static const char *fix_for(const char *message) {
  for (size_t i = 0; i < COUNT_OF(known_errors); i++)
    if (strstr(message, known_errors[i].phrase)) return known_errors[i].fix;
  return NULL;
}

// The assembler quotes a function by its symbol.
static void name_function(Arena *arena, const Source *source, Finding *finding) {
  const char *open = strstr(finding->message, "function '");
  if (!open) return;
  open += strlen("function '");
  size_t length = strcspn(open, "'");
  const char *name = symbol_demangle(arena, str_copy(arena, open, length));
  const Declaration *kernel = kernel_declaration(arena, source, name);
  if (kernel && !finding->location.file) finding->location = source_location_of(source, kernel);
  finding->message =
      str_printf(arena, "%.*s%s%s", (int)(open - finding->message), finding->message, name, open + length);
}

static Finding finding_for(Arena *arena, const Program *program, const Diagnostic *diagnostic,
                           const PtxLines *lines) {
  Finding finding = {diagnostic->is_error ? RULE_COMPILE_ERROR : RULE_COMPILE_WARNING,
                     diagnostic->is_error ? SEVERITY_ERROR : SEVERITY_WARNING, .message = diagnostic->message,
                     .fix = fix_for(diagnostic->message)};
  if (diagnostic->ptx_line) finding.location = ptx_lines_locate(*lines, diagnostic->ptx_line);
  if (!diagnostic->places.count) name_function(arena, &program->source, &finding);
  const CompilerPlace *first = diagnostic->places.items;
  FOR_EACH (place, diagnostic->places) {
    const SourceFile *file = source_file_at(&program->source, place->path);
    if (!file) continue;
    if (finding.location.file) {
      finding.message =
          str_printf(arena, "%s (instantiated at %s:%d)", finding.message, file->label, place->line);
      break;
    }
    finding.location = (Location){file->label, place->line};
  }
  if (first && !source_file_at(&program->source, first->path))
    finding.message = str_printf(arena, "%s (in %s:%d)", finding.message, basename(first->path), first->line);
  return finding;
}

void report_diagnostics(Report *report, const Program *program) {
  Arena *arena = report->arena;
  Diagnostics diagnostics = diagnostics_read(arena, &program->build);
  PtxLines lines = {0};
  FOR_EACH (diagnostic, diagnostics) {
    if (diagnostic->ptx_line && !lines.count)
      lines = ptx_lines_read(arena, &program->source, program->build.ptx);
    Finding finding = finding_for(arena, program, diagnostic, &lines);
    bool is_toolkits_own = !diagnostic->is_error && diagnostic->places.count && !finding.location.file;
    if (!is_toolkits_own) report_add(report, finding);
  }
  if (program->build.ok) return;
  report->summary = str_printf(arena, "%s does not compile: %s", program->source.files.items->label,
                               str_count(arena, report_count(report, SEVERITY_ERROR), "error"));
  report->next = "mend the first error, since later ones may follow from it, and call again";
}

void report_unused_templates(Report *report, const Program *program) {
  Arena *arena = report->arena;
  FOR_EACH (declaration, program->source.outline.declarations) {
    if (declaration->kind != DECLARED_TEMPLATE_KERNEL) continue;
    const char *prefix = str_printf(arena, "%s%s<", declaration->scope, declaration->name);
    bool is_used = false;
    FOR_EACH (kernel, program->kernels) is_used |= str_starts(kernel->name, prefix);
    if (is_used) continue;
    report->incomplete = true;
    report_add(report,
               (Finding){RULE_TEMPLATE_KERNEL, SEVERITY_NOTE,
                         source_location_of(&program->source, declaration),
                         str_printf(arena, "no code was made for `%s`", span_text(arena, declaration->whole)),
                         str_printf(arena, "send `kernel` with its template arguments: \"%s...>\"", prefix)});
  }
}
