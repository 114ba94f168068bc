#include "agents/debugger/explain.h"

#include "agents/debugger/explain_codes.h"
#include "agents/debugger/sanitizer_rules.h"
#include "agents/known_errors.h"
#include "agents/subject.h"
#include "engine/compiler/diagnostics.h"
#include "engine/gpu/machine.h"

enum { MOST_TEXT_BYTES = 1 << 20, MOST_MESSAGE_BYTES = 1000, MOST_QUOTED_BYTES = 160, MOST_QUOTED_LINES = 3 };

typedef struct {
  Arena *arena;
  const char *text;
  const Source *source; // Or NULL.
  Report own;
  const char *summary; // For a text that is understood, but shows no error.
} Explanation;

static bool has_errors(const Explanation *explanation) {
  return report_count(&explanation->own, SEVERITY_ERROR);
}

static const SourceFile *users_file(const Explanation *explanation, const char *path) {
  return explanation->source ? source_file_like(explanation->source, path) : NULL;
}

static Location place_of(const Explanation *explanation, const char *path, int line) {
  const SourceFile *file = users_file(explanation, path);
  return (Location){file ? file->label : path, line};
}

static void explain_host_record(Explanation *explanation, const SanitizerRecord *record) {
  static const struct {
    const char *phrase;
    Rule rule;
    Severity severity;
    const char *fix;
  } known[] = {
      {"Leaked ", RULE_API_ERROR, SEVERITY_WARNING,
       "free it before the context ends; the log's host frames show where it was allocated"},
      {"Host API memory access error", RULE_UNINITIALIZED_READ, SEVERITY_ERROR,
       "a copy reads device memory that nothing wrote: check that the kernel ran, and covers all of its "
       "output"},
      {"Device not supported", RULE_ENVIRONMENT, SEVERITY_WARNING,
       "nothing was checked: use a compute-sanitizer as new as the GPU and the driver, outside any sandbox"},
      {"Internal Sanitizer", RULE_ENVIRONMENT, SEVERITY_WARNING,
       "the tool may have missed errors: use smaller sizes"},
      {"terminated before first instrumented", RULE_ENVIRONMENT, SEVERITY_WARNING,
       "nothing was checked: see that the program reaches CUDA, and add --target-processes all if a child "
       "process does"},
      {"didn't terminate successfully", RULE_CRASH, SEVERITY_WARNING,
       "the host program crashed or was killed: run it under gdb, and look for a device pointer that the "
       "host reads"},
  };
  for (size_t i = 0; i < COUNT_OF(known); i++)
    if (strstr(record->headline, known[i].phrase))
      return report_add(&explanation->own, (Finding){known[i].rule, known[i].severity,
                                                     .message = record->headline, .fix = known[i].fix});
}

static void explain_sanitizer_log(Explanation *explanation) {
  enum { MOST_HOST_RECORDS = 8 };
  SanitizerLog log = sanitizer_log_read(explanation->arena, explanation->text);
  FOR_EACH (record, log.records)
    if (!record->sites.count && explanation->own.findings.count < MOST_HOST_RECORDS)
      explain_host_record(explanation, record);
  Findings findings = sanitizer_findings(explanation->arena, &log, (SanitizedCode){explanation->source});
  FOR_EACH (finding, findings) {
    if (!finding->location.file)
      finding->fix =
          str_printf(explanation->arena, "%s. Compile with -lineinfo to get the line", finding->fix);
    report_add(&explanation->own, *finding);
  }
  if (log.has_summary && !log.errors && !log.records.count)
    explanation->summary = "the log shows no errors; but each of compute-sanitizer's tools looks for one "
                           "kind, and none for races in global memory";
}

static void explain_assertion(Explanation *explanation) {
  Fault fault = {0};
  gpu_read_assertion(explanation->arena, explanation->text, &fault);
  if (!fault.message) return;
  report_add(&explanation->own,
             (Finding){RULE_ASSERTION, SEVERITY_ERROR,
                       fault.path ? place_of(explanation, fault.path, fault.line) : (Location){0},
                       fault.message,
                       "find the input that makes the condition false. In a library's kernel it is usually "
                       "an index or a label outside its range"});
}

static Diagnostics read_diagnostics(Arena *arena, const char *text) {
  Diagnostics diagnostics = diagnostics_read(arena, &(Build){.ok = true, .log = text});
  if (diagnostics.count) return diagnostics;
  // Tools such as pip indent the compiler's output.
  Strings lines = str_split(arena, text, '\n');
  FOR_EACH (line, lines) *line += strspn(*line, " \t");
  return diagnostics_read(arena, &(Build){.ok = true, .log = str_join(arena, lines, "\n")});
}

// Of the places that led to it, the first that is in the source.
static Location locate_diagnostic(const Explanation *explanation, const Diagnostic *diagnostic) {
  FOR_EACH (place, diagnostic->places)
    if (users_file(explanation, place->path)) return place_of(explanation, place->path, place->line);
  if (diagnostic->ptx_line && explanation->source && source_is_ptx(explanation->source))
    return (Location){explanation->source->files.items->label, diagnostic->ptx_line};
  const CompilerPlace *first = diagnostic->places.items;
  return first ? (Location){first->path, first->line} : (Location){0};
}

static const char *with_plain_names(Arena *arena, const char *message) {
  Strings parts = str_split(arena, message, '\'');
  FOR_EACH (part, parts)
    if (str_starts(*part, "_Z")) *part = symbol_demangle(arena, *part);
  return str_join(arena, parts, "'");
}

static void explain_diagnostics(Explanation *explanation) {
  enum { MOST_DIAGNOSTICS = 100 };
  Arena *arena = explanation->arena;
  Diagnostics diagnostics = read_diagnostics(arena, explanation->text);
  size_t counts[2] = {0};
  FOR_EACH (diagnostic, diagnostics) {
    if (counts[diagnostic->is_error]++ >= MOST_DIAGNOSTICS) continue;
    const char *message = str_to_utf8(arena, diagnostic->message, MOST_MESSAGE_BYTES),
               *fix = known_build_error_fix(arena, message);
    report_add(
        &explanation->own,
        (Finding){diagnostic->is_error ? RULE_COMPILE_ERROR : RULE_COMPILE_WARNING,
                  diagnostic->is_error ? SEVERITY_ERROR : SEVERITY_WARNING,
                  locate_diagnostic(explanation, diagnostic), with_plain_names(arena, message),
                  fix || !diagnostic->is_error
                      ? fix
                      : "no usual cause of this message is known; cuda_compile tries a change in a moment"});
  }
}

// A compiler's message without its file and line.
static void explain_bare_message(Explanation *explanation) {
  Strings lines = str_split(explanation->arena, explanation->text, '\n');
  FOR_EACH (line, lines) {
    const char *message =
        str_to_utf8(explanation->arena, str_trim(explanation->arena, *line), MOST_MESSAGE_BYTES);
    // Any program may fail to find a file, or to know an option.
    bool is_anyones =
        (strstr(message, "No such file") && !strstr(message, ".h: ") && !strstr(message, ".cuh: ")) ||
        (strstr(message, "Unknown option") && !strstr(message, "nvcc"));
    const char *fix = is_anyones ? NULL : known_build_error_fix(explanation->arena, message);
    if (fix)
      return report_add(&explanation->own,
                        (Finding){RULE_COMPILE_ERROR, SEVERITY_ERROR, .message = message, .fix = fix});
  }
}

static void quote_lines(const Explanation *explanation, Finding *finding) {
  for (size_t i = 0; explanation->source && i <= finding->other_lines.count && i < MOST_QUOTED_LINES; i++) {
    Location place = {finding->location.file, i ? finding->other_lines.items[i - 1] : finding->location.line};
    const char *line = source_line_text(explanation->arena, explanation->source, place);
    if (*line)
      finding->message = str_printf(explanation->arena, "%s. Line %d is `%s`", finding->message, place.line,
                                    str_to_utf8(explanation->arena, line, MOST_QUOTED_BYTES));
  }
}

// What names a line is the cause, and the error code that follows it only its echo.
static bool read_text(Task *task, Explanation *explanation) {
  explain_assertion(explanation);
  if (!has_errors(explanation)) explain_sanitizer_log(explanation);
  if (!has_errors(explanation)) explain_diagnostics(explanation);
  if (!has_errors(explanation) && !explain_codes(task, explanation->text, &explanation->own)) return false;
  if (!explanation->own.findings.count) explain_bare_message(explanation);
  FOR_EACH (finding, explanation->own.findings) quote_lines(explanation, finding);
  return true;
}

static const char *what_it_shows(const Explanation *explanation) {
  Strings rules = {0};
  FOR_EACH (finding, explanation->own.findings)
    if (finding->severity == SEVERITY_ERROR)
      strings_intern(explanation->arena, &rules, rule_name(finding->rule));
  if (rules.count)
    return str_printf(explanation->arena, "the text reports %s", str_join(explanation->arena, rules, ", "));
  if (explanation->summary) return explanation->summary;
  return report_count(&explanation->own, SEVERITY_WARNING)
             ? "the text has warnings, but no error that is known"
             : "the text is not a compiler message, a CUDA error or a compute-sanitizer log that is known";
}

static void report_alone(const Explanation *explanation, Report *report) {
  FOR_EACH (finding, explanation->own.findings) LIST_PUSH(report->arena, &report->findings, *finding);
  report->incomplete = true;
  report->summary = str_printf(report->arena, "%s; no kernel was run", what_it_shows(explanation));
  bool is_kernels = false;
  FOR_EACH (finding, report->findings)
    is_kernels |= finding->rule >= RULE_LAUNCH_CONFIG && finding->rule <= RULE_CRASH;
  if (is_kernels || explanation->summary)
    report->next =
        explanation->source
            ? "add a launch script, which cuda_run drafts, and cuda_debug will check the kernel itself"
            : "send the kernel as `file` or `source`, with a launch script, and cuda_debug will check it";
  else if (!has_errors(explanation))
    report->next =
        "send the first error of the output, whole; or send the kernel to cuda_debug with a launch script";
}

static void report_beside_run(const Explanation *explanation, Report *report) {
  if (report_verdict(report) == VERDICT_PASS && has_errors(explanation)) {
    report->summary =
        str_printf(report->arena, "%s; the error that was sent did not happen in this run", report->summary);
    report->next = "make the script's sizes and launch those of the program that failed, or send "
                   "`vary_sizes`; if it still passes, look at the host code";
  }
  FOR_EACH (finding, explanation->own.findings) {
    if (finding->severity == SEVERITY_ERROR) finding->severity = SEVERITY_WARNING;
    finding->message = str_printf(report->arena, "from `error`: %s", finding->message);
    report_add(report, *finding);
  }
  if (!explanation->own.findings.count)
    report_add(report, (Finding){RULE_API_ERROR, SEVERITY_NOTE,
                                 .message = str_printf(report->arena, "from `error`: %s",
                                                       what_it_shows(explanation))});
}

// A source or a script that cannot be read is left for the run to refuse.
bool debugger_only_explains(Task *task, const Request *request) {
  Subject subject = {task, request};
  if (!request->error || (!request->file && !request->source)) return request->error;
  return subject_load(&subject) ? !subject.program.has_script : !task_take_failure(task).kind;
}

bool debugger_explain(Task *task, const Request *request, Report *report) {
  Arena *arena = task->arena;
  if (strlen(request->error) > MOST_TEXT_BYTES)
    return FAIL(task, "`error` is over the limit of %s; send the first errors",
                str_bytes(arena, MOST_TEXT_BYTES));
  Subject subject = {task, request};
  bool has_source = request->file || request->source;
  if (has_source && !subject_load(&subject)) return false;
  Explanation explanation = {arena,
                             str_trim(arena, str_plain_lines(arena, request->error)),
                             has_source ? &subject.program.source : NULL,
                             {arena}};
  if (!read_text(task, &explanation)) return false;
  (report->summary ? report_beside_run : report_alone)(&explanation, report);
  return true;
}
