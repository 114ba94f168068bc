#include "agents/source_rules.h"

#include "engine/base/files.h"

// The name in a message that starts like `identifier "name"`; NULL if it starts otherwise.
static const Name *quoted_name(Arena *arena, const Source *source, const char *message, const char *kinds) {
  const char *quote = strchr(message, '"');
  if (!quote || quote == message || !word_is_in(message, (size_t)(quote - 1 - message), kinds)) return NULL;
  return names_find(&source->names, str_copy(arena, quote + 1, strcspn(quote + 1, "\"[<")));
}

// Projects usually keep their headers near the file.
static const char *folder_with(Arena *arena, const Source *source, const Include *include) {
  static const char *const usual[] = {".", "include", "inc", "common", "Common", "utils", "src"};
  enum { MOST_LEVELS = 5 };
  const char *folder = path_join(arena, source->workspace, source->files.items[include->file].label);
  for (int level = 0; level < MOST_LEVELS; level++) {
    folder = path_directory(arena, folder);
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
      const char *candidate = path_join(arena, folder, usual[i]);
      if (file_is_regular(path_join(arena, candidate, include->name)))
        return path_relative(source->workspace, path_real(arena, candidate));
    }
  }
  return NULL;
}

// One in angle brackets is most likely a host library's, and matters only if something is missing.
static void report_missing_headers(Report *report, const Source *source, bool is_anything_missing) {
  Arena *arena = report->arena;
  FOR_EACH (include, source->includes) {
    bool is_quoted = include->directive.first[2].kind == TOKEN_STRING;
    if (include->fate != INCLUDE_MISSING || !source->files.items[include->file].is_needed) continue;
    const char *folder = folder_with(arena, source, include);
    if (!folder && (include->is_conditional || !(is_quoted || is_anything_missing))) continue;
    report_add(report, (Finding){RULE_MISSING_HEADER,
                                 is_quoted || is_anything_missing ? SEVERITY_WARNING : SEVERITY_NOTE,
                                 {source->files.items[include->file].label, include->directive.first->line},
                                 str_printf(arena, "%s was not found, so the source was compiled without it",
                                            include->name),
                                 str_printf(arena, "if device code needs it, add \"-I%s\" to `flags`",
                                            folder ? folder : "FOLDER")});
  }
}

// Returns false for a finding that only taking out the host code gave rise to.
static bool explain(Arena *arena, const Source *source, Finding *finding) {
  const Name *name = quoted_name(arena, source, finding->message, "identifier variable function");
  if (name && finding->rule == RULE_COMPILE_ERROR && name->is_host &&
      str_ends(finding->message, "is undefined"))
    finding->fix = str_printf(
        arena,
        "`%.*s` is host code here: mark it __device__ (or __constant__, for data), or pass it as an argument",
        (int)name->length, name->start);
  bool is_unused = strstr(finding->message, "never referenced") || strstr(finding->message, "never used");
  return !(name && finding->rule == RULE_COMPILE_WARNING && is_unused && source->has_host_code &&
           name->parts.count);
}

void report_source(Report *report, const Program *program) {
  const Source *source = &program->source;
  size_t kept = 0;
  FOR_EACH (finding, report->findings)
    if (explain(report->arena, source, finding)) report->findings.items[kept++] = *finding;
  report->findings.count = kept;
  report_missing_headers(report, source, !program->build.ok);
  if (source->needs_nvcc)
    report_add(report,
               (Finding){RULE_COMPILER, SEVERITY_NOTE,
                         .message = str_printf(
                             report->arena, "nvcc compiled this, which is slower, since NVRTC could not: %s",
                             program->nvrtc_complaint)});
}

static bool is_kernel_name(Arena *arena, const Program *program, const Token *name) {
  const char *text = token_text(arena, name);
  FOR_EACH (kernel, program->kernels)
    if (strstr(kernel->name, text)) return true;
  return outline_find(&program->source.outline, text);
}

// A header that is missing may have had the kernel that host code launches.
static void report_unknown_launches(Report *report, const Program *program) {
  const Source *source = &program->source;
  bool lacks_header = !program->kernels.count;
  FOR_EACH (include, source->includes)
    lacks_header |= include->fate == INCLUDE_MISSING && folder_with(report->arena, source, include);
  FOR_EACH (include, source->includes)
    lacks_header |= include->fate == INCLUDE_MISSING && include->directive.first[2].kind == TOKEN_STRING;
  FOR_EACH (token, source->files.items->lexed.tokens) {
    if (!lacks_header || token->in_directive || token->is_aside || token->kind != TOKEN_NAME) continue;
    const Token *close = token_is(token + 1, "<")
                             ? angle_closing(token + 1, LIST_LAST(source->files.items->lexed.tokens))
                             : token;
    if (!close || !token_is(close + 1, "<<<") || is_kernel_name(report->arena, program, token)) continue;
    report->incomplete = true;
    report_add(report, (Finding){RULE_MISSING_HEADER,
                                 SEVERITY_WARNING,
                                 {source->files.items->label, token->line},
                                 str_printf(report->arena,
                                            "`%.*s` is launched here, but was not compiled: it may be in "
                                            "another file, or in a header that was not found",
                                            token->length, token->start)});
  }
}

void report_absent_kernels(Report *report, const Program *program) {
  Strings others = program->source.other_instances;
  report_unknown_launches(report, program);
  if (!others.count || program->has_script) return;
  report->incomplete = true;
  report_add(
      report,
      (Finding){RULE_TEMPLATE_KERNEL, SEVERITY_NOTE,
                .message = str_printf(
                    report->arena, "%s that the source launches would take long to compile, and %s left out",
                    str_count(report->arena, others.count, "more instance"),
                    others.count == 1 ? "was" : "were"),
                .fix = str_printf(report->arena, "send one as `kernel`, such as \"%s\"", *others.items)});
}
