#include "agents/compile_rules.h"
#include "agents/general/general.h"
#include "agents/subject.h"

static void report_spills(Report *report, const Kernel *kernel) {
  if (!kernel->spill_store_bytes) return;
  report_add(
      report,
      (Finding){RULE_SPILLS, SEVERITY_WARNING, kernel->location,
                str_printf(report->arena, "%s spills %d bytes to local memory, with %d registers a thread",
                           kernel->name, kernel->spill_store_bytes, kernel->registers),
                "keep fewer values live, unroll less, or loosen __launch_bounds__ or -maxrregcount"});
}

bool general_compile(Task *task, const Request *request, Report *report) {
  Subject subject = {task, request, report};
  const Program *program = &subject.program;
  task->steps = 1;
  if (!subject_compile(&subject)) return false;
  if (!program->build.ok) return true;

  Kernels *kernels = NEW(task->arena, Kernels);
  FOR_EACH (kernel, program->kernels)
    if (!request->kernel || str_equal(kernel->symbol, program->build.symbols.items[0]))
      LIST_PUSH(task->arena, kernels, *kernel);
  if (request->kernel && !kernels->count)
    return FAIL(task, "`%s` is not a __global__ function with a body", request->kernel);
  FOR_EACH (kernel, *kernels) report_spills(report, kernel);
  if (!request->kernel) report_unused_templates(report, program);
  report->kernels = kernels;
  report->summary = str_printf(task->arena, "%s compiles for %s: %s", program->source.files.items->label,
                               report->target, str_count(task->arena, kernels->count, "kernel"));
  return true;
}
