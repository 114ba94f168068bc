#include "agents/baseline.h"

#include "engine/launch/parameters.h"

Subject *baseline_subject(const Subject *candidate) {
  Arena *arena = candidate->task->arena;
  Request *request = arena_copy(arena, candidate->request, sizeof *request);
  request->file = request->baseline;
  request->source = request->launch = request->kernel = request->baseline = NULL;
  if (request->original) *request = *request->original;
  Subject baseline = {candidate->task, request, arena_copy(arena, &(Report){arena}, sizeof(Report)),
                      .is_baseline = true};
  return arena_copy(arena, &baseline, sizeof baseline);
}

// A source's only kernel stands in for the one that the script launches, whatever its name.
void baseline_share_script(Arena *arena, const Program *giver, Program *taker) {
  taker->script = giver->script, taker->has_script = true;
  Strings kernels = kernel_names(arena, &taker->source);
  if (taker->options.kernel || kernels.count != 1) return;
  StatementList statements = script_all_statements(arena, &giver->script);
  FOR_EACH (each, statements)
    if ((*each)->kind == STATEMENT_LAUNCH &&
        kernel_declaration(arena, &taker->source, span_text(arena, (*each)->launch.kernel)))
      return;
  taker->options.kernel = *kernels.items;
}

bool baseline_accept(const Subject *candidate) {
  const Report *own = candidate->baseline->report;
  FOR_EACH (finding, own->findings) {
    if (finding->severity != SEVERITY_ERROR) continue;
    const char *place = finding->location.file ? str_printf(own->arena, " at %s:%d", finding->location.file,
                                                            finding->location.line)
                                               : "";
    return FAIL(candidate->task, "the baseline %s is itself at fault, so mend it first; %s%s: %s",
                candidate->baseline->program.source.files.items->label, rule_name(finding->rule), place,
                finding->message);
  }
  candidate->report->incomplete |= own->incomplete;
  FOR_EACH (finding, own->findings) {
    if (!own->incomplete ||
        (finding->rule != RULE_SAMPLED && finding->rule != RULE_TIMEOUT && finding->rule != RULE_UNSUPPORTED))
      continue;
    Finding copy = *finding;
    copy.message = str_printf(own->arena, "in the baseline, %s", finding->message);
    report_add(candidate->report, copy);
  }
  return true;
}

// Its contents could be the very answer.
static void report_derived_scratch(Report *report, const Program *program) {
  const Scope *baseline = &program->options.baseline->scope;
  FOR_EACH (statement, program->script.statements) {
    if (statement->kind != STATEMENT_BUFFER) continue;
    const Symbol *repeated = scope_find(baseline, statement->at);
    if (repeated && repeated->kind == SYMBOL_BUFFER) continue;
    FOR_TOKENS (token, statement->buffer.contents) {
      const Symbol *input = scope_find(baseline, token);
      if (input && input->kind == SYMBOL_BUFFER)
        report_add(
            report,
            (Finding){RULE_BASELINE, SEVERITY_WARNING, script_location(&program->script, statement->at),
                      str_printf(report->arena,
                                 "the script makes %.*s from the baseline's %.*s, so that part of the work "
                                 "is not the kernel's",
                                 statement->at->length, statement->at->start, token->length, token->start),
                      "make it in a launch, unless your own host code will do so"});
    }
  }
}

void report_candidates_script(Report *report, const Program *program) {
  report_derived_scratch(report, program);
  Arena *arena = report->arena;
  StatementList ignored = program->planning->ignored;
  if (!ignored.count || program->script.text == program->options.baseline->scope.script->text) return;
  Strings names = {0};
  FOR_EACH (each, ignored)
    strings_intern(arena, &names, statement_is_setup(*each) ? "setup" : token_text(arena, (*each)->at));
  report_add(
      report,
      (Finding){RULE_BASELINE, SEVERITY_NOTE, script_location(&program->script, (*ignored.items)->at),
                str_printf(arena, "the baseline's script owns the problem, so these were ignored here: %s",
                           str_join(arena, names, ", ")),
                "leave them out, or give a scalar or a scratch buffer of this kernel's own another name"});
}
