#include "agents/compile_rules.h"

#include "agents/known_errors.h"
#include "engine/compiler/diagnostics.h"
#include "engine/compiler/ptx_lines.h"

// The assembler names a function by its symbol.
static void name_function(Arena *arena, const Source *source, Finding *finding) {
  const char *open = strstr(finding->message, "function '");
  if (!open && !(open = strstr(finding->message, "for entry "))) return;
  open += strlen("function '"); // The two phrases are equally long.
  size_t length = strcspn(open, "' ");
  const char *symbol = str_copy(arena, open, length), *name = symbol_demangle(arena, symbol);
  const Declaration *kernel = kernel_declaration(arena, source, source_is_ptx(source) ? symbol : name);
  if (kernel && !finding->location.file) finding->location = source_location_of(source, kernel);
  finding->message =
      str_printf(arena, "%.*s%s%s", (int)(open - finding->message), finding->message, name, open + length);
}

static Finding finding_for(Arena *arena, const Program *program, const Diagnostic *diagnostic,
                           const PtxLines *lines) {
  Finding finding = {diagnostic->is_error ? RULE_COMPILE_ERROR : RULE_COMPILE_WARNING,
                     diagnostic->is_error ? SEVERITY_ERROR : SEVERITY_WARNING, .message = diagnostic->message,
                     .fix = known_error_fix(arena, diagnostic->message)};
  if (diagnostic->ptx_line) finding.location = ptx_lines_locate(*lines, diagnostic->ptx_line);
  if (source_is_ptx(&program->source)) {
    if (diagnostic->ptx_line)
      finding.location = (Location){program->source.files.items->label, diagnostic->ptx_line};
    if (strstr(finding.message, ".target '")) finding.fix = "name a `.target` that has this instruction";
  }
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

// The compiler does not count a launch from the script as a use of a static kernel.
static bool calls_kernel_unused(const Program *program, const Finding *finding) {
  if (!str_starts(finding->message, "function \"") || !str_ends(finding->message, "never referenced"))
    return false;
  FOR_EACH (kernel, program->kernels)
    if (kernel->location.file == finding->location.file && kernel->location.line == finding->location.line)
      return true;
  return false;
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
    if (!is_toolkits_own && !calls_kernel_unused(program, &finding)) report_add(report, finding);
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
