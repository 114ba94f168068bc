#include "agents/compile_rules.h"
#include "agents/general/general.h"
#include "agents/general/output.h"
#include "agents/general/show.h"
#include "agents/general/targets.h"
#include "agents/source_rules.h"

enum { MOST_TARGETS = 16 };

static void report_spills(Report *report, const Kernel *kernel) {
  if (!kernel->spill_store_bytes) return;
  report_add(report, (Finding){RULE_SPILLS, SEVERITY_WARNING, kernel->location,
                               str_printf(report->arena,
                                          "%s spills %d bytes to local memory, with %d registers a thread",
                                          kernel->name, kernel->spill_store_bytes, kernel->registers),
                               SPILLS_FIX});
}

static bool compile_subject(Subject *subject) {
  Task *task = subject->task;
  const Request *request = subject->request;
  Report *report = subject->report;
  const Program *program = &subject->program;
  if (!subject_compile(subject)) return false;
  if (!program->build.ok) return true;

  Kernels *kernels = NEW(task->arena, Kernels);
  FOR_EACH (kernel, program->kernels)
    if (!request->kernel || str_equal(kernel->symbol, program->build.symbols.items[0]))
      LIST_PUSH(task->arena, kernels, *kernel);
  if (request->kernel && !kernels->count)
    return FAIL(task, "`%s` is not a __global__ function with a body", request->kernel);
  FOR_EACH (kernel, *kernels) report_spills(report, kernel);
  if (!request->kernel) report_unused_templates(report, program), report_absent_kernels(report, program);
  report->kernels = kernels;
  report->summary = str_printf(task->arena, "%s compiles for %s: %s", program->source.files.items->label,
                               report->target, str_count(task->arena, kernels->count, "kernel"));
  return true;
}

static bool read_targets(Task *task, const Request *request, Strings *targets) {
  Strings parts = str_split(task->arena, request->target ? request->target : "", ',');
  FOR_EACH (part, parts)
    if ((*part)[strspn(*part, " ")]) strings_intern(task->arena, targets, str_trim(task->arena, *part));
  if (targets->count > MOST_TARGETS) return FAIL(task, "`target` may name %d targets at most", MOST_TARGETS);
  return targets->count <= 1 || !request->show ||
         FAIL(task, "`show` is for one `target`; send a call for each");
}

static bool compile_for_one(Task *task, const Request *request, Strings targets, Report *report,
                            Programs *programs) {
  Request *own = arena_copy(task->arena, request, sizeof *own);
  if (targets.count) own->target = *targets.items; // It may have been named twice.
  Subject *subject = arena_copy(task->arena, &(Subject){task, own, report}, sizeof *subject);
  LIST_PUSH(task->arena, programs, &subject->program);
  return compile_subject(subject);
}

static bool compile_for_several(Task *task, const Request *request, Strings targets, Report *report,
                                Programs *programs) {
  Arena *arena = task->arena;
  Subjects subjects = {0};
  if (!for_each_target(task, request, targets, compile_subject, report, &subjects)) return false;
  Text passed = {arena}, failed = {arena};
  const char *label = "";
  FOR_EACH (subject, subjects) {
    const Report *own = subject->report;
    bool compiles = subject->program.build.ok;
    LIST_PUSH(arena, programs, &subject->program);
    LIST_PUSH(arena, &report->targets, {own->target, compiles, compiles ? *own->kernels : (Kernels){0}});
    text_item(compiles ? &passed : &failed, ", ", "%s", own->target);
    label = subject->program.source.files.items->label;
    if (!report->next) report->next = own->next;
  }
  report->summary = !passed.size ? str_printf(arena, "%s does not compile for %s", label, failed.data)
                                 : str_printf(arena, "%s compiles for %s%s%s", label, passed.data,
                                              failed.size ? ", but not for " : "", text_string(&failed));
  return true;
}

bool general_compile(Task *task, const Request *request, Report *report) {
  Strings targets = {0};
  Programs programs = {0};
  task->steps = 1;
  if (request->lines && !request->show) return FAIL(task, "`lines` goes with `show`, which is ptx or sass");
  if (!read_targets(task, request, &targets) ||
      (request->output && !output_check(task, request, targets.count)))
    return false;
  if (targets.count > 1 ? !compile_for_several(task, request, targets, report, &programs)
                        : !compile_for_one(task, request, targets, report, &programs))
    return false;
  if (!programs.count || report_count(report, SEVERITY_ERROR)) return true;
  return (!request->show || show_code(task, request, programs.items[0], *report->kernels, report)) &&
         (!request->output || output_write(task, request, programs, report));
}
