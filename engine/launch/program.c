#include "engine/launch/program.h"

#include "engine/base/toolkit.h"
#include "engine/compiler/assembler.h"
#include "engine/compiler/compile.h"
#include "engine/compiler/cubin.h"
#include "engine/compiler/diagnostics.h"
#include "engine/compiler/nvcc.h"
#include "engine/launch/textures.h"

enum { MOST_PASSES = 64 };

typedef struct {
  Task *task;
  Program *program;
  Lookups lookups;
  Planning planning;
  Strings names; // The kernels that `kernel_code` was started with.
  Compilation kernel_code, debug_code, reference_code, checks_code;
  bool source_is_broken;
} Builder;

static Unit kernel_unit(Arena *arena, const Program *program, Strings names) {
  if (source_is_ptx(&program->source)) return assembler_unit(arena, &program->source, program->target);
  Unit unit = source_unit(arena, &program->source, program->target, RENDER_WHOLE);
  if (strings_find(unit.options, "-G") < 0) unit_add_line_info(arena, &unit);
  strings_intern(arena, &unit.options, "-Xptxas=-v");
  unit.names = names;
  return unit;
}

static bool start_kernel_code(Builder *builder, Strings names) {
  Unit unit = kernel_unit(builder->task->arena, builder->program, names);
  builder->names = names;
  compile_abandon(builder->task, &builder->kernel_code);
  compile_abandon(builder->task, &builder->debug_code);
  if (!compile_start(builder->task, &unit, &builder->kernel_code)) return false;
  if (!builder->program->wants_debug_build || unit.is_ptx) return true;
  Unit debug =
      source_unit(builder->task->arena, &builder->program->source, builder->program->target, RENDER_DEBUG);
  unit_make_debug(builder->task->arena, &debug);
  debug.names = names;
  return compile_start(builder->task, &debug, &builder->debug_code);
}

static bool start_checks_code(Builder *builder) {
  if (builder->program->is_emulated) return true;
  Arena *arena = builder->task->arena;
  Unit unit = {0};
  unit_add_embedded(arena, &unit, "kernels/checks.cu");
  unit_add_embedded(arena, &unit, "kernels/engine/");
  LIST_PUSH(arena, &unit.options,
            str_printf(arena, "-arch=%s", target_name(arena, (Target){builder->program->target.capability})));
  return compile_start(builder->task, &unit, &builder->checks_code);
}

static bool pass(Builder *builder) {
  Program *program = builder->program;
  return planner_pass(builder->task, &program->script, &program->source, &builder->lookups, &program->options,
                      &builder->planning);
}

// Passes over the script until the source has answered what is needed, or turns out not to compile.
static bool resolve(Builder *builder, bool kernels_only) {
  for (int passes = 0; kernels_only ? builder->planning.kernels_pending : lookups_pending(&builder->lookups);
       passes++) {
    if (passes == MOST_PASSES)
      return FAIL(builder->task, "the script's names depend on each other over %d levels deep", MOST_PASSES);
    if (!lookups_answer(builder->task, &builder->lookups, &builder->program->source, builder->program->target,
                        &builder->source_is_broken))
      return false;
    if (builder->source_is_broken) return true;
    if (!pass(builder)) return false;
  }
  return true;
}

static bool start_from_script(Builder *builder) {
  Strings none = {0};
  return pass(builder) && resolve(builder, true) &&
         start_kernel_code(builder, builder->source_is_broken ? none : builder->planning.kernels);
}

// NVRTC reports a name that it cannot instantiate in a file of its own, as if the source were at fault.
static const char *complaint_about_names(Arena *arena, const Build *build) {
  const Diagnostic *first = diagnostics_read_errors(arena, build).items;
  return first && first->places.count && strstr(first->places.items->path, NAMES_FILE) ? first->message
                                                                                       : NULL;
}

static bool find_ptx_symbols(Builder *builder) {
  Program *program = builder->program;
  Arena *arena = builder->task->arena;
  FOR_EACH (name, builder->names) {
    const Declaration *entry = kernel_declaration(arena, &program->source, *name);
    if (!entry)
      return FAIL(builder->task, "%s", kernel_refusal(arena, &program->source, *name, PTX_NAMING_ADVICE));
    LIST_PUSH(arena, &program->build.symbols, entry->name);
  }
  return true;
}

// NVRTC can crash on instantiating a template whose signature has an error, which it reports if it is not
// asked to.
static bool await_kernel_code(Builder *builder) {
  Task *task = builder->task;
  if (compile_finish(task, &builder->kernel_code)) return true;
  if (task->failure.kind != FAILURE_CRASH || !builder->names.count) return false;
  Failure crash = task_take_failure(task);
  if (!start_kernel_code(builder, (Strings){0}) || !compile_finish(task, &builder->kernel_code)) return false;
  if (builder->kernel_code.build.ok) task->failure = crash;
  return !builder->kernel_code.build.ok;
}

static bool finish_kernel_code(Builder *builder) {
  Program *program = builder->program;
  Arena *arena = builder->task->arena;
  if (!await_kernel_code(builder)) return false;
  program->build = builder->kernel_code.build;
  const char *complaint = program->build.ok ? NULL : complaint_about_names(arena, &program->build);
  if (complaint)
    return FAIL(
        builder->task, "%s",
        kernel_refusal(arena, &program->source, str_join(arena, builder->names, "` or `"), complaint));
  if (!program->build.ok) return true;
  program->kernels = kernels_read(arena, &program->source, &program->build);
  return !source_is_ptx(&program->source) || find_ptx_symbols(builder);
}

static bool finish(Builder *builder, bool ok) {
  compile_abandon(builder->task, &builder->kernel_code);
  compile_abandon(builder->task, &builder->debug_code);
  compile_abandon(builder->task, &builder->reference_code);
  compile_abandon(builder->task, &builder->checks_code);
  return ok;
}

static const char *without_spaces(Arena *arena, const char *text) {
  return str_join(arena, str_split(arena, text, ' '), "");
}

// NVRTC sorts the names, but quotes the one that it refuses. nvcc has each on its own `line`.
static bool is_refused(Arena *arena, const Build *build, const char *name, ptrdiff_t line) {
  const char *quoted = without_spaces(arena, str_printf(arena, "was: \"%s\"", name));
  Diagnostics errors = diagnostics_read_errors(arena, build);
  FOR_EACH (error, errors) {
    const CompilerPlace *place = error->places.items;
    if (error->places.count && strstr(place->path, NAMES_FILE) &&
        (place->line == line || strstr(without_spaces(arena, error->message), quoted)))
      return true;
  }
  return false;
}

// The instances were found without preprocessing, so some may be in an #if that is off, or lack deduced
// arguments. Those that the compiler does not take as names are left out; an error inside one is the
// source's.
static bool compile_own_instances(Builder *builder) {
  Task *task = builder->task;
  for (Strings names = builder->program->source.instances, rest = {0};; names = rest, rest = (Strings){0}) {
    if (!start_kernel_code(builder, names) || !await_kernel_code(builder)) return false;
    const Build *build = &builder->kernel_code.build;
    if (build->ok || !names.count || !complaint_about_names(task->arena, build))
      return finish_kernel_code(builder);
    FOR_EACH (name, names)
      if (!is_refused(task->arena, build, *name,
                      builder->program->source.needs_nvcc ? name - names.items + 1 : 0))
        LIST_PUSH(task->arena, &rest, *name);
    if (rest.count == names.count) rest.count = 0;
  }
}

static bool compile_once(Task *task, Program *program) {
  Builder builder = {task, program};
  Strings names = {0};
  if (program->options.kernel) LIST_PUSH(task->arena, &names, program->options.kernel);
  if (!program->has_script && !names.count && program->source.instances.count)
    return finish(&builder, compile_own_instances(&builder));
  bool started =
      program->has_script && !names.count ? start_from_script(&builder) : start_kernel_code(&builder, names);
  return finish(&builder, started && finish_kernel_code(&builder));
}

static Code code_of(const Build *build) { return (Code){build->cubin, build->ptx}; }

static bool link_plan(Builder *builder) {
  Task *task = builder->task;
  Program *program = builder->program;
  Plan *plan = &program->plan;
  *plan = builder->planning.plan;
  if (builder->planning.reference.kernels.size) {
    const Build *reference = &builder->reference_code.build;
    if (!reference->ok) return reference_report_error(&builder->planning.reference, reference), false;
    *(program->options.baseline ? &plan->problem.candidates_reference : &plan->problem.reference) =
        code_of(reference);
  }
  if (!program->is_emulated && !builder->checks_code.build.ok)
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "this NVRTC cannot compile the checking kernels: %s",
                   builder->checks_code.build.log);
  plan->checks_code = code_of(&builder->checks_code.build);
  plan->execution.code = code_of(&program->build);
  plan->execution.variables = cubin_variables(task->arena, program->build.cubin);
  if (!plan->execution.launches.count)
    return FAIL(
        task,
        "the launch script launches nothing; add a line such as `kernel<<<blocks, threads>>>(arguments);`");
  FOR_LAUNCHES (launch, &plan->execution) {
    launch->symbol = program->build.symbols.items[strings_find(builder->names, launch->address)];
    if (!kernels_find(program->kernels, launch->symbol))
      return SCRIPT_FAIL(task, &program->script, launch->at, "`%s` is not a __global__ function with a body",
                         launch->kernel);
  }
  FOR_EACH (variable, plan->execution.externs) {
    if (variable->address)
      variable->symbol = program->build.symbols.items[strings_find(builder->names, variable->address)];
    strings_intern(task->arena, &plan->execution.variables, variable->symbol);
  }
  if (!textures_plan(task, &program->script, &program->source, plan)) return false;
  builder->planning.plan = *plan;
  program->planning = arena_copy(task->arena, &builder->planning, sizeof(Planning));
  return true;
}

static bool start_reference_code(Builder *builder) {
  if (builder->source_is_broken || !builder->planning.reference.kernels.size) return true;
  Unit unit =
      reference_unit(&builder->planning.reference, builder->program->target, builder->program->is_emulated);
  return compile_start(builder->task, &unit, &builder->reference_code);
}

// A script's error may only be an echo of one in the source, which then comes first. Waiting for the compile
// also keeps its worker warm and its result cached for the next try.
static bool prefer_source_error(Builder *builder) {
  Task *task = builder->task;
  if (task->failure.kind != FAILURE_REQUEST) return false;
  Failure scripts = task_take_failure(task);
  if (finish_kernel_code(builder) && !builder->program->build.ok) return true;
  if (task->failure.kind <= FAILURE_REQUEST) task->failure = scripts;
  return false;
}

// A late answer can show that a kernel's plain name was not enough.
static bool follow_names(Builder *builder) {
  FOR_EACH (name, builder->planning.kernels)
    if (!builder->source_is_broken && strings_find(builder->names, *name) < 0)
      return start_kernel_code(builder, builder->planning.kernels);
  return true;
}

// A compiler that fails only with -G leaves the optimised code to be checked.
static bool finish_debug_code(Builder *builder) {
  bool is_finished = compile_finish(builder->task, &builder->debug_code);
  builder->program->debug_build = is_finished ? builder->debug_code.build : (Build){0};
  return is_finished ||
         (builder->task->failure.kind == FAILURE_CRASH && task_take_failure(builder->task).kind);
}

static bool build_plan(Builder *builder) {
  Task *task = builder->task;
  if (!start_from_script(builder) || !start_checks_code(builder)) return false;
  bool planned = (builder->source_is_broken || resolve(builder, false)) && follow_names(builder) &&
                 start_reference_code(builder);
  if (!planned) return prefer_source_error(builder);
  if (!finish_kernel_code(builder) || !compile_finish(task, &builder->checks_code) ||
      !compile_finish(task, &builder->reference_code) || !finish_debug_code(builder))
    return false;
  if (!builder->program->build.ok) return true;
  if (builder->source_is_broken)
    return FAIL(task,
                "the source compiles, but not with -G, which is how the script learns its names and types");
  return link_plan(builder);
}

static bool plan_once(Task *task, Program *program) {
  Builder builder = {task, program};
  return finish(&builder, build_plan(&builder));
}

// Whether the error may come from a header that NVRTC was not given.
static bool may_need_nvcc(const Source *source, const Diagnostic *error) {
  // Older toolkits' headers, CUB's among them, include the standard library's.
  bool lacks_header = error->places.count && str_starts(error->places.items->path, toolkit_find()->include) &&
                      strstr(error->message, " open source file");
  FOR_EACH (include, source->includes)
    lacks_header |= include->target < 0 && include->fate != INCLUDE_HOISTED;
  bool is_syntax = str_starts(error->message, "expected ") || str_starts(error->message, "extra text");
  return lacks_header && error->places.count && !is_syntax && nvcc_is_installed();
}

// If nvcc fails too, the compiler with fewer errors has stumbled over less that is not the user's fault.
static bool with_either_compiler(Task *task, Program *program, bool (*make)(Task *, Program *)) {
  program->source.needs_nvcc = false;
  if (!make(task, program)) return false;
  if (program->build.ok) return true;
  Diagnostics errors = diagnostics_read_errors(task->arena, &program->build);
  if (!may_need_nvcc(&program->source, errors.items)) return true;
  Program second = *program;
  second.source.needs_nvcc = true, second.nvrtc_complaint = errors.items->message;
  task_announce(task, "compiling with nvcc");
  if (!make(task, &second)) return task->failure.kind == FAILURE_ENVIRONMENT && task_take_failure(task).kind;
  if (second.build.ok || diagnostics_read_errors(task->arena, &second.build).count < errors.count)
    *program = second;
  return true;
}

bool program_compile(Task *task, Program *program) {
  return with_either_compiler(task, program, compile_once);
}
bool program_plan(Task *task, Program *program) { return with_either_compiler(task, program, plan_once); }

bool program_unoptimised(Arena *arena, const Program *program, Program *unoptimised) {
  const Build *debug = &program->debug_build;
  if (!debug->ok ||
      !str_equal(str_join(arena, debug->symbols, " "), str_join(arena, program->build.symbols, " ")))
    return false;
  *unoptimised = *program;
  unoptimised->build = *debug;
  Execution *execution = &unoptimised->plan.execution;
  execution->code = code_of(debug);
  execution->variables = cubin_variables(arena, debug->cubin);
  FOR_EACH (variable, execution->externs) strings_intern(arena, &execution->variables, variable->symbol);
  return true;
}
