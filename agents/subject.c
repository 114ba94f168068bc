#include "agents/subject.h"

#include "agents/baseline.h"
#include "agents/compile_rules.h"
#include "agents/source_rules.h"
#include "engine/base/toolkit.h"
#include "engine/compiler/ptx_source.h"
#include "engine/launch/draft.h"
#include "engine/launch/parameters.h"

#include <stdlib.h>

// Instructions that exist only with an architecture's suffix.
static const struct {
  const char *instruction;
  int capability;
  const char *others; // Capabilities that also have it.
} exclusive[] = {{"wgmma", 90, ""}, {"tcgen05", 100, "103 110"}, {"setmaxnreg", 90, "100 103 110 120 121"}};

static bool load_source(Subject *subject) {
  Task *task = subject->task;
  const Request *request = subject->request;
  if (!request->file == !request->source)
    return FAIL(task, request->file ? "send `file` or `source`, not both"
                                    : "send `file`, the path of a .cu or .ptx file, or `source`, its text");
  Flags flags;
  return flags_parse(task, request->flags, request->workspace, &flags) &&
         source_load(task, request->workspace, request->file,
                     request->edited ? request->edited : request->source, flags, &subject->program.source);
}

static bool load_script(Subject *subject) {
  Program *program = &subject->program;
  const SourceFile *file = program->source.files.items;
  if (subject->request->launch)
    program->script = script_from_text(str_plain_lines(subject->task->arena, subject->request->launch));
  program->has_script = subject->request->launch || script_find(subject->task->arena, file->label,
                                                                file->lexed.comments, &program->script);
  program->options = (PlanOptions){subject->request->set, subject->request->kernel, subject->request->seed};
  return !program->has_script || script_parse(subject->task, &program->script);
}

bool subject_load(Subject *subject) { return load_source(subject) && load_script(subject); }

static bool script_mentions(const Program *program, Arena *arena, const char *name) {
  Tokens tokens = lex(arena, program->has_script ? program->script.text : "", 1, 1).tokens;
  return span_find((Span){tokens.items, LIST_LAST(tokens)}, name);
}

static bool apply_settings(Subject *subject) {
  Arena *arena = subject->task->arena;
  Program *program = &subject->program;
  FOR_EACH (setting, subject->request->set) {
    LIST_PUSH(arena, &subject->settings_taken, setting->name);
    if (script_declares_scalar(&program->script, setting->name) ||
        source_set(arena, &program->source, setting->name, setting->value))
      continue;
    Strings names = source_settable_names(arena, &program->source);
    bool is_declared = false;
    FOR_EACH (statement, program->script.statements) {
      is_declared |= token_is(statement->at, setting->name);
      if (statement->kind == STATEMENT_SCALAR) LIST_PUSH(arena, &names, token_text(arena, statement->at));
    }
    if (!is_declared && !strpbrk(setting->name, "abcdefghijklmnopqrstuvwxyz") &&
        script_mentions(program, arena, setting->name)) {
      source_define(arena, &program->source, setting->name, setting->value);
      continue;
    }
    subject->settings_taken.count--;
    if (subject->is_baseline ||
        (subject->baseline && strings_find(subject->baseline->settings_taken, setting->name) >= 0))
      continue;
    const char *nearest = str_nearest(setting->name, names);
    return FAIL(subject->task,
                "`%s` names `%s`, which is not a scalar of the script, or a macro or file-level constant of "
                "the source; %s",
                subject->request->space.count ? "set` or `space" : "set", setting->name,
                nearest ? str_printf(arena, "did you mean `%s`?", nearest)
                        : str_printf(arena, "those are: %.600s",
                                     names.count ? str_join(arena, names, ", ") : "none"));
  }
  return true;
}

// The script may name types and constants that only host code uses.
static bool settle_source(Subject *subject, bool only_launched_kernels) {
  Arena *arena = subject->task->arena;
  Program *program = &subject->program;
  if (!apply_settings(subject)) return false;
  Text wanted = {arena};
  text_printf(&wanted, "%s\n%s", program->has_script ? program->script.text : "",
              program->options.kernel ? program->options.kernel : "");
  FOR_EACH (setting, subject->request->set) text_printf(&wanted, "\n%s", setting->value);
  source_keep_device_code(arena, &program->source, (Wanted){wanted.data, only_launched_kernels});
  return true;
}

// A GPU that the toolkit has no code for is passed over, with advice.
static const Gpu *first_usable_gpu(Subject *subject, const GpuInventory *inventory) {
  Arena *arena = subject->task->arena;
  FOR_EACH (gpu, inventory->gpus) {
    const char *problem = target_toolkit_problem(arena, (Target){gpu->capability}, toolkit_find()->version);
    if (!problem) return gpu;
    subject->no_gpu = str_printf(arena, "GPU %d, %s, is not used: %s", gpu->index, gpu->name, problem);
  }
  if (inventory->gpus.count)
    report_add(subject->report, (Finding){RULE_ENVIRONMENT, SEVERITY_WARNING, .message = subject->no_gpu});
  return NULL;
}

static bool choose_gpu(Subject *subject, const Target *target) {
  Task *task = subject->task;
  const char *device = subject->request->device;
  subject->gpu = NULL;
  subject->no_gpu = "`device` is the emulator";
  if (device && str_equal(device, "emulator")) return true;
  const GpuInventory *inventory = devices_inventory(task);
  if (!inventory) return false;
  if (!device || str_equal(device, "auto")) {
    subject->no_gpu = inventory->problem;
    subject->gpu = target ? devices_choose(inventory, *target) : first_usable_gpu(subject, inventory);
    if (target && !inventory->problem)
      subject->no_gpu = str_printf(task->arena, "no GPU here runs %s; GPU 0 is sm_%d",
                                   target_name(task->arena, *target), inventory->gpus.items->capability);
    return true;
  }
  char *end;
  long index = strtol(device, &end, 10);
  FOR_EACH (gpu, inventory->gpus)
    if (!*end && gpu->index == index) subject->gpu = gpu;
  if (!subject->gpu)
    return FAIL(task, "`device` is \"%s\", but must be auto, emulator or a GPU's index; this machine has %s",
                device, str_count(task->arena, inventory->gpus.count, "GPU"));
  return !target || target_runs_on(*target, subject->gpu->capability) ||
         FAIL(task, "GPU %ld (%s) is sm_%d and cannot run %s; leave out `target` or `device`", index,
              subject->gpu->name, subject->gpu->capability, target_name(task->arena, *target));
}

static void follow_instruction(Subject *subject, size_t row, int capability) {
  subject->program.target = (Target){capability, 'a'};
  subject->target_reason = exclusive[row].instruction;
}

static bool has_instruction(Arena *arena, size_t row, int capability) {
  return capability == exclusive[row].capability ||
         str_is_in(str_printf(arena, "%d", capability), exclusive[row].others);
}

// PTX with a suffix is for its own architecture; other PTX is also for any later one.
static bool follow_ptx_target(Subject *subject, bool needs_gpu) {
  Target *target = &subject->program.target, own = ptx_target(subject->task, &subject->program.source);
  if (subject->suffix_is_open && own.capability == target->capability) target->suffix = own.suffix;
  bool must_change = subject->target_is_open && (own.suffix || own.capability > target->capability);
  subject->target_is_open = subject->suffix_is_open = false;
  if (!must_change) return true;
  *target = own;
  return !needs_gpu || choose_gpu(subject, target);
}

static bool choose_target(Subject *subject, bool needs_gpu) {
  Task *task = subject->task;
  Target *target = &subject->program.target;
  const char *given =
      subject->request->target ? subject->request->target : subject->program.source.flags.target;
  bool is_product;
  if (!target_parse(task, given ? given : subject->request->default_target, target, &is_product))
    return false;
  if (!given) *target = target_within_toolkit(*target, toolkit_find()->version);
  if ((needs_gpu || !given) && !choose_gpu(subject, given ? target : NULL)) return false;
  if (subject->gpu && !given) *target = (Target){subject->gpu->capability};
  subject->target_is_open = !given;
  subject->suffix_is_open = !given || is_product;
  if (source_is_ptx(&subject->program.source)) return follow_ptx_target(subject, needs_gpu);
  // An #if may keep the instruction from a toolkit that lacks it.
  if (target_toolkit_problem(task->arena, (Target){target->capability, 'a'}, toolkit_find()->version))
    return true;
  // Looking for it now saves a compile that would fail.
  for (size_t i = 0; subject->suffix_is_open && !target->suffix && i < COUNT_OF(exclusive); i++)
    if (has_instruction(task->arena, i, target->capability) &&
        source_has_string(&subject->program.source, exclusive[i].instruction))
      follow_instruction(subject, i, target->capability);
  return true;
}

// After a failed compile: whether the assembler refused an instruction that another target has.
static bool switch_target(Subject *subject) {
  Arena *arena = subject->task->arena;
  Target target = subject->program.target;
  for (size_t i = 0; !subject->program.build.ok && i < COUNT_OF(exclusive); i++) {
    if (!strstr(subject->program.build.log, str_printf(arena, "Instruction '%s", exclusive[i].instruction)))
      continue;
    bool fits = has_instruction(arena, i, target.capability);
    if (fits ? !subject->suffix_is_open || target.suffix : !subject->target_is_open) continue;
    follow_instruction(subject, i, fits ? target.capability : exclusive[i].capability);
    return true;
  }
  return false;
}

static bool build(Subject *subject, bool (*make)(Task *, Program *), bool needs_gpu) {
  Task *task = subject->task;
  Program *program = &subject->program;
  if (subject->stays_on_emulator) subject->gpu = NULL;
  if (needs_gpu && subject->gpu) devices_warm(subject->gpu);
  task_step(task, str_printf(task->arena, "compiling %s", program->source.files.items->label));
  subject->report->target = target_name(task->arena, program->target);
  program->is_emulated = !subject->gpu;
  if (!make(task, program)) return false;
  if (switch_target(subject)) {
    if (needs_gpu && !subject->stays_on_emulator && !choose_gpu(subject, &program->target)) return false;
    program->is_emulated = !subject->gpu;
    if (!make(task, program)) return false;
  }
  subject->report->target = target_name(task->arena, program->target);
  if (subject->target_reason)
    report_add(subject->report,
               (Finding){RULE_TARGET, SEVERITY_NOTE,
                         .message = str_printf(task->arena, "compiled for %s, since the source uses %s",
                                               subject->report->target, subject->target_reason)});
  report_diagnostics(subject->report, program);
  report_source(subject->report, program);
  return true;
}

// A compile needs the script only for the templates that it launches, so it goes on without a faulty one.
static bool set_script_aside(Subject *subject) {
  if (!subject->program.has_script || subject->task->failure.kind != FAILURE_REQUEST) return false;
  subject->program.has_script = false;
  report_add(subject->report, (Finding){RULE_LAUNCH_SCRIPT, SEVERITY_WARNING,
                                        .message = task_take_failure(subject->task).message});
  return true;
}

bool subject_compile(Subject *subject) {
  if (!load_source(subject) || !(load_script(subject) || set_script_aside(subject)) ||
      !settle_source(subject, false) || !choose_target(subject, false))
    return false;
  return build(subject, program_compile, false) ||
         (set_script_aside(subject) && build(subject, program_compile, false));
}

static bool offer_draft(Subject *subject) {
  static const char example[] = "int n = 1000;\n"
                                "float x[n] = random();\n"
                                "float y[n];\n"
                                "scale<<<ceil_div(n, 256), 256>>>(y, x, n);\n"
                                "expect y[i] = 2 * x[i];\n";
  Program *program = &subject->program;
  const char *draft;
  source_keep_device_code(subject->task->arena, &program->source,
                          (Wanted){subject->request->kernel ? subject->request->kernel : ""});
  if (!choose_target(subject, false) ||
      !draft_script(subject->task, &program->source, program->target, subject->request->kernel, &draft))
    return false;
  Strings kernels = kernel_names(subject->task->arena, &program->source);
  return FAIL(subject->task,
              "running needs a launch script: send it as `launch`, or put it in the source as a comment. "
              "%s\n/* launch\n%s*/%s%.1000s",
              draft ? "This draft guesses from the kernel's signature; check its sizes and its launch, and "
                      "say what to expect:"
                    : "For example:",
              draft ? draft : example, kernels.count > 1 ? "\nFor another's draft, send `kernel`: " : "",
              kernels.count > 1 ? str_join(subject->task->arena, kernels, ", ") : "");
}

static bool plan(Subject *subject) {
  // A candidate may take its launches from the baseline's script.
  return settle_source(subject, !subject->baseline) && choose_target(subject, !subject->stays_on_emulator) &&
         build(subject, program_plan, true);
}

// Whichever of the two has no script takes the other's.
static bool plan_against_baseline(Subject *subject) {
  Task *task = subject->task;
  Program *program = &subject->program;
  Subject *baseline = subject->baseline = baseline_subject(subject);
  if (!subject_load(baseline)) return false;
  if (!program->has_script && !baseline->program.has_script) return offer_draft(baseline);
  Program *giver = baseline->program.has_script ? &baseline->program : program,
          *taker = giver == program ? &baseline->program : program;
  if (!taker->has_script) baseline_share_script(task->arena, giver, taker);
  if (!plan(baseline) || !baseline_accept(subject)) return false;
  program->options.baseline = baseline->program.planning;
  if (!plan(subject)) return false;
  if (subject->gpu != baseline->gpu && subject->gpu)
    subject->gpu = NULL, subject->no_gpu = "no one GPU runs both it and the baseline";
  if (program->build.ok) report_candidates_script(subject->report, program);
  return true;
}

bool subject_plan(Subject *subject) {
  if (!subject_load(subject)) return false;
  if (subject->request->baseline || subject->request->original) return plan_against_baseline(subject);
  return subject->program.has_script ? plan(subject) : offer_draft(subject);
}

bool subject_check_request(Subject *subject) {
  return subject_load(subject) && (subject->program.has_script || offer_draft(subject)) &&
         apply_settings(subject) && choose_target(subject, true);
}

bool report_interruption(Task *task, Report *report) {
  Finding finding = {.severity = SEVERITY_WARNING, .message = task->failure.message};
  switch (task->failure.kind) {
  case FAILURE_CRASH:
    finding.rule = RULE_CRASH;
    finding.fix =
        "call again, since a new worker takes its place; if it happens again, the source is the likely cause";
    break;
  case FAILURE_TIMEOUT:
    finding.rule = RULE_TIMEOUT;
    finding.fix = "raise `timeout_s`, or use smaller sizes through `set`";
    break;
  case FAILURE_ENVIRONMENT: finding.rule = RULE_ENVIRONMENT; break;
  default: return false;
  }
  task_take_failure(task);
  report_add(report, finding);
  report->incomplete = true;
  if (!report->summary)
    report->summary =
        str_printf(task->arena, "stopped while %s, so nothing is known of the kernel", task->stage.activity);
  return true;
}
