#include "agents/run_rules.h"

#include "agents/subject.h"
#include "engine/compiler/ptx_lines.h"

#include <inttypes.h>
#include <sys/param.h>

static const char SMALLER_SIZES[] = "use smaller sizes through `set`, raise `timeout_s`, or run on a GPU";

static const char FEWER_BLOCKS[] =
    "launch no more blocks than that, and loop over the rest with a stride of the grid";

static const Kernel *kernel_of(const Program *program, const PlanLaunch *launch) {
  return kernels_find(program->kernels, launch->symbol);
}

static const char *shape_problem(Arena *arena, const LaunchShape *shape, const char **fix) {
  const char *grid = extents_text(arena, shape->grid), *block = extents_text(arena, shape->block);
  *fix = "round the division up, with ceil_div(n, block)";
  if (!shape->grid[0] || !shape->grid[1] || !shape->grid[2])
    return str_printf(arena, "the grid is %s, which has no blocks", grid);
  *fix = "put the large extent in x, or loop over it in the kernel";
  if (shape->grid[0] > MOST_GRID_X || MAX(shape->grid[1], shape->grid[2]) > MOST_GRID_YZ)
    return str_printf(arena, "the grid is %s; the limits are %d in x, and %d in y and z", grid, MOST_GRID_X,
                      MOST_GRID_YZ);
  *fix = "use a block of 32 to 1024 threads, and more blocks";
  double threads = (double)shape->block[0] * shape->block[1] * shape->block[2];
  if (threads < 1 || threads > MOST_BLOCK_THREADS)
    return str_printf(arena, "the block %s has %.0f threads; the limit is 1 to %d", block, threads,
                      MOST_BLOCK_THREADS);
  return shape->block[2] > MOST_BLOCK_Z
             ? str_printf(arena, "the block is %s; the limit in z is %d", block, MOST_BLOCK_Z)
             : NULL;
}

static const char *resource_problem(Arena *arena, const Program *program, const PlanLaunch *launch,
                                    const char **fix) {
  const Kernel *kernel = kernel_of(program, launch);
  int threads = (int)volume_of(launch->shape.block), capability = program->target.capability;
  uint64_t shared = (uint64_t)kernel->shared_bytes + launch->shape.shared_bytes;
  int most_shared = arch_of(capability)->block_shared_kib << 10;
  *fix = "use smaller tiles";
  if (shared > (uint64_t)most_shared)
    return str_printf(arena, "a block needs %" PRIu64 " bytes of shared memory, and sm_%d gives at most %d",
                      shared, capability, most_shared);
  *fix = str_printf(arena, "use fewer threads, or mark the kernel __launch_bounds__(%d)", threads);
  if (occupancy_of(capability, (BlockNeeds){.threads = threads, .registers = kernel->registers}).blocks == 0)
    return str_printf(arena, "%d threads of %d registers do not fit in an SM's %d", threads,
                      kernel->registers, SM_REGISTERS);
  // A GPU answers for itself. The emulator stands for the largest of its kind, and knows no registers.
  *fix = FEWER_BLOCKS;
  BlockNeeds needs = {threads, kernel->registers, kernel->barriers, (size_t)kernel->shared_bytes,
                      launch->shape.shared_bytes};
  uint64_t resident =
      (uint64_t)occupancy_of(capability, needs).blocks * (uint64_t)arch_of(capability)->most_sms;
  if (program->is_emulated && launch->shape.is_cooperative && volume_of(launch->shape.grid) > resident)
    return fault_not_resident(arena, &launch->shape, resident).message;
  return NULL;
}

void report_launch_limits(Report *report, const Program *program) {
  Arena *arena = report->arena;
  FOR_EACH (launch, program->plan.execution.launches) {
    Location location = script_location(&program->script, launch->at);
    const char *fix, *problem = shape_problem(arena, &launch->shape, &fix);
    if (!problem) problem = resource_problem(arena, program, launch, &fix);
    uint64_t dynamic = launch->shape.shared_bytes;
    if (problem)
      report_add(report, (Finding){RULE_LAUNCH_CONFIG, SEVERITY_ERROR, location,
                                   str_printf(arena, "%s cannot launch: %s", launch->kernel, problem), fix});
    else if (dynamic + (uint64_t)kernel_of(program, launch)->shared_bytes > SHARED_BYTES_WITHOUT_OPT_IN)
      report_add(
          report,
          (Finding){RULE_LAUNCH_CONFIG, SEVERITY_NOTE, location,
                    str_printf(arena,
                               "%s uses over 48 KB of shared memory, which was opted into here; your own "
                               "launcher must do so too",
                               launch->kernel),
                    str_printf(
                        arena,
                        "cudaFuncSetAttribute(%s, cudaFuncAttributeMaxDynamicSharedMemorySize, %" PRIu64 ");",
                        launch->kernel, dynamic)});
  }
}

static const struct {
  Rule rule;
  const char *what, *fix;
} faults[] = {
    [FAULT_REFUSED] = {RULE_LAUNCH_CONFIG, "cannot launch",
                       "make the launch fit the kernel's __launch_bounds__ and __cluster_dims__"},
    [FAULT_NOT_RESIDENT] = {RULE_LAUNCH_CONFIG, "cannot launch", FEWER_BLOCKS},
    [FAULT_ADDRESS] = {RULE_OUT_OF_BOUNDS, "used an address outside all its memory",
                       "check each index against its buffer or shared array, the launch's shared bytes, and "
                       "for 32-bit overflow"},
    [FAULT_MISALIGNED] = {RULE_MISALIGNED, "used an address that is not a multiple of the access's size",
                          "check casts to wider types: a float4 must start at a multiple of 16 bytes"},
    [FAULT_ASSERTION] = {RULE_ASSERTION, "stopped", NULL},
    [FAULT_TRAP] = {RULE_ASSERTION, "trapped",
                    "look for __trap(), and for a barrier or an asynchronous copy that was misused"},
    [FAULT_TEXTURE] =
        {RULE_LAUNCH_CONFIG, "misused a texture",
         "pass `texture(x)` for tex1Dfetch, and `texture(x, point)` or `texture(x, linear)` for tex1D"},
    [FAULT_STACK] = {RULE_OUT_OF_BOUNDS, "overran its stack",
                     "recurse less deeply, and check the indices of local arrays"},
    [FAULT_WATCHDOG] = {RULE_TIMEOUT, "was stopped by the display's watchdog",
                        "check that every loop ends, or use smaller sizes"},
    [FAULT_OTHER] = {RULE_CRASH, "faulted",
                     "check function pointers, and the masks and counts of warp and barrier operations"},
    [FAULT_DEADLOCK] =
        {RULE_DEADLOCK, "hangs",
         "have every thread that a barrier counts, and every lane that a mask names, reach it"},
    [FAULT_ENDLESS] = {RULE_TIMEOUT, "never ends",
                       "check the loop's condition and step, and that whatever it waits for is written"},
    [FAULT_UNSUPPORTED] = {RULE_UNSUPPORTED, "uses what the emulator cannot run", "run it on a GPU"},
};

// The innermost of the lines that is the user's own, else the kernel's.
static Location locate_ptx(Arena *arena, const Program *program, const PlanLaunch *launch,
                           const int ptx_lines[MOST_CALLERS]) {
  PtxLines lines = *ptx_lines ? ptx_lines_read(arena, &program->source, program->build.ptx) : (PtxLines){0};
  for (size_t i = 0; i < MOST_CALLERS && ptx_lines[i]; i++)
    FOR_EACH (line, lines)
      if (line->ptx_line == ptx_lines[i] && line->location.file) return line->location;
  return kernel_of(program, launch)->location;
}

// Cooperative groups find the grid's barrier through this register, and trap if there is none.
static bool lacks_grid_barrier(Arena *arena, const Program *program, const PlanLaunch *launch,
                               const Fault *fault) {
  if (fault->kind != FAULT_TRAP || launch->shape.is_cooperative) return false;
  PtxLines lines =
      ptx_lines_of_kernel(arena, ptx_lines_read(arena, &program->source, program->build.ptx), launch->symbol);
  FOR_EACH (line, lines)
    if (ptx_line_mentions(line, "%envreg2")) return true;
  return false;
}

static void report_fault(Report *report, const Program *program, const RunEvidence *evidence) {
  const PlanLaunch *launch = &program->plan.execution.launches.items[evidence->failed_launch];
  const Fault *fault = &evidence->fault;
  if (lacks_grid_barrier(report->arena, program, launch, fault))
    return report_add(
        report,
        (Finding){RULE_LAUNCH_CONFIG, SEVERITY_ERROR, script_location(&program->script, launch->at),
                  str_printf(report->arena,
                             "%s trapped: it synchronizes the whole grid, which needs a cooperative launch",
                             launch->kernel),
                  "add `cooperative`, as in `<<<grid, block, 0, cooperative>>>`; your own launcher needs "
                  "cudaLaunchCooperativeKernel"});
  const SourceFile *file = fault->path ? source_file_at(&program->source, fault->path) : NULL;
  Location location = file ? (Location){file->label, fault->line}
                           : locate_ptx(report->arena, program, launch, fault->ptx_lines);
  report->incomplete |= fault->kind == FAULT_UNSUPPORTED;
  if (fault->kind == FAULT_REFUSED || fault->kind == FAULT_NOT_RESIDENT)
    location = script_location(&program->script, launch->at);
  report_add(report, (Finding){faults[fault->kind].rule,
                               fault->kind == FAULT_UNSUPPORTED ? SEVERITY_WARNING : SEVERITY_ERROR, location,
                               str_printf(report->arena, "%s %s: %s", launch->kernel,
                                          faults[fault->kind].what, fault->message),
                               faults[fault->kind].fix});
}

void report_endless_launch(Report *report, const Program *program, int launch, double seconds) {
  const PlanLaunch *planned = &program->plan.execution.launches.items[launch];
  report_add(report, (Finding){RULE_TIMEOUT, SEVERITY_ERROR, kernel_of(program, planned)->location,
                               str_printf(report->arena, "%s was still running after %.2g s, and was stopped",
                                          planned->kernel, seconds),
                               "check that every loop ends and that all threads reach each barrier; if it is "
                               "only slow, raise `timeout_s`"});
}

static void report_overrun(Report *report, const Program *program, const PlanBuffer *buffer,
                           Difference changed, uint64_t guard_bytes) {
  if (!changed.bytes) return;
  Arena *arena = report->arena;
  double size = (double)buffer->shape.element_bytes;
  double first = floor(((double)~changed.first_inverted - (double)guard_bytes) / size);
  double last = floor(((double)changed.last - (double)guard_bytes) / size);
  const char *where = first == last ? str_printf(arena, "element %.0f", first)
                                    : str_printf(arena, "elements %.0f to %.0f", first, last);
  const PlanLaunch *only =
      program->plan.execution.launches.count == 1 ? program->plan.execution.launches.items : NULL;
  report_add(
      report,
      (Finding){
          RULE_OUT_OF_BOUNDS, SEVERITY_ERROR,
          only ? kernel_of(program, only)->location : script_location(&program->script, buffer->at),
          str_printf(arena, "%s wrote %s %s, which has %s: %s", only ? only->kernel : "a kernel",
                     first < 0 ? "before the start of" : "past the end of", buffer->name,
                     str_count(arena, buffer->shape.count, "element"), where),
          first < 0
              ? "check for a negative index at the first element, row or block"
              : "guard the store, as with `if (i < n)`, or make the buffer as large as the kernel expects"});
}

static const char *wrong_values_text(Arena *arena, const PlanBuffer *buffer, const CheckEvidence *evidence) {
  Text text = {arena};
  for (const WrongValue *wrong = evidence->first; wrong < evidence->first + evidence->shown; wrong++) {
    Format format = buffer_lane(buffer, wrong->index).format;
    const char *got =
        wrong->untouched && !buffer->has_contents ? "unwritten" : number_text(arena, format, wrong->got);
    text_item(&text, "; ", "%s is %s, want %s", buffer_value_name(arena, buffer, wrong->index), got,
              number_text(arena, format, wrong->want));
  }
  return text_string(&text);
}

static const char *wrong_result_fix(Arena *arena, const PlanCheck *check, const PlanBuffer *buffer,
                                    const CheckEvidence *evidence) {
  const WrongValue *first = evidence->first;
  Format format = buffer_lane(buffer, first->index).format;
  double want = double_of(first->want), got = double_of(first->got);
  if (evidence->totals.untouched == evidence->totals.wrong)
    return "check that the grid covers every element, and the kernel's guards";
  if (format_is_float(format) && isnan(want))
    return "the expect itself gives NaN here: check its inputs' range, and that it sets each value before it "
           "adds to it";
  if (evidence->totals.not_a_number)
    return str_printf(arena,
                      "a NaN comes from overflow or 0/0, from reading outside a buffer, or from reading one "
                      "that has no contents%s",
                      buffer->has_contents
                          ? ""
                          : str_printf(arena, "; if the kernel adds to %s, declare it `= 0`", buffer->name));
  // An error within a hundred times the tolerance may be rounding; a larger one is not worth excusing.
  if (format_is_float(format) && !check->tolerance.is_custom && fabs(got - want) > 0 &&
      evidence->totals.largest_error <= bits_of(100 * default_tolerance(format) * evidence->traits.scale))
    return "if this much rounding is intended, as with TF32 or long sums, say so with `expect "
           "within(relative, absolute)`";
  return NULL;
}

static Finding wrong_result(Arena *arena, const PlanCheck *check, const PlanBuffer *buffer,
                            const CheckEvidence *evidence) {
  const Comparison *totals = &evidence->totals;
  bool is_unwritten = totals->untouched == totals->wrong && !buffer->has_contents;
  Text message = {arena};
  text_printf(&message, "%llu of %s in %s %s %s", totals->wrong, str_count(arena, totals->checked, "value"),
              buffer->name, totals->wrong == 1 ? "was" : "were", is_unwritten ? "never written" : "wrong");
  if (totals->untouched && !is_unwritten)
    text_printf(&message, " (%llu %s)", totals->untouched,
                buffer->has_contents ? "unchanged" : "never written");
  text_printf(&message, ": %s", wrong_values_text(arena, buffer, evidence));
  if (totals->wrong > evidence->shown)
    text_printf(&message, "; the last is %s", buffer_value_name(arena, buffer, totals->last_wrong));
  return (Finding){is_unwritten ? RULE_UNWRITTEN_OUTPUT : RULE_WRONG_RESULT, SEVERITY_ERROR,
                   .message = message.data, .fix = wrong_result_fix(arena, check, buffer, evidence)};
}

static void report_check(Report *report, const Program *program, const PlanCheck *check,
                         const CheckEvidence *evidence, bool has_unknown) {
  Arena *arena = report->arena;
  const PlanBuffer *buffer = &program->plan.problem.buffers.items[check->buffer];
  const Comparison *totals = &evidence->totals;
  LIST_PUSH(arena, &report->checks,
            {buffer->name, totals->checked && !totals->wrong, totals->checked, totals->wrong,
             double_of(totals->largest_error)});
  Finding finding = {RULE_WEAK_CHECK, SEVERITY_WARNING,
                     .fix =
                         "choose contents, or a tolerance, with which a kernel that does nothing would fail"};
  if (totals->wrong) {
    finding = wrong_result(arena, check, buffer, evidence);
  } else if (evidence->traits.is_partial || has_unknown) {
    report->incomplete = true;
    finding = (Finding){RULE_SAMPLED, SEVERITY_WARNING, .fix = SMALLER_SIZES};
    if (!has_unknown)
      finding.message =
          str_printf(arena, "this expect is too costly to emulate in full, so %llu of %s in %s were checked",
                     totals->checked, str_count(arena, buffer_values(buffer), "value"), buffer->name);
  } else if (!totals->checked) {
    report->incomplete = true;
    finding.message =
        str_printf(arena, "this expect assigns no value of %s, so it checks nothing", buffer->name);
    finding.fix = "assign each value; set it before adding to it";
  } else if (evidence->traits.untouched_passes || evidence->traits.zeros_pass) {
    finding.message = str_printf(arena, "%s would also pass this check if it were %s", buffer->name,
                                 evidence->traits.untouched_passes ? "left untouched" : "all zeros");
  }
  finding.location = script_location(&program->script, check->at);
  if (finding.message) report_add(report, finding);
}

// Later launches mostly suffer from the first that did not run in full, so only that one is named.
static void report_coverage(Report *report, const Program *program, const RunEvidence *evidence) {
  Arena *arena = report->arena;
  report->emulation.seconds = evidence->running_s;
  for (size_t i = 0; i < evidence->launches.count; i++) {
    const Coverage *coverage = &evidence->launches.items[i];
    const PlanLaunch *launch = &program->plan.execution.launches.items[i];
    bool is_first = report->emulation.blocks_run == report->emulation.blocks;
    report->emulation.blocks += coverage->blocks, report->emulation.blocks_run += coverage->finished;
    if (!is_first || coverage->finished == coverage->blocks || (int)i == evidence->failed_launch) continue;
    report->incomplete = true;
    if (*coverage->ptx_lines)
      report_add(report,
                 (Finding){RULE_TIMEOUT, SEVERITY_WARNING,
                           locate_ptx(arena, program, launch, coverage->ptx_lines),
                           str_printf(arena,
                                      "%s was still running here when the emulator's budget ran out; it may "
                                      "be endless, or only long",
                                      launch->kernel),
                           str_printf(arena, "check that this loop ends; if it does, %s", SMALLER_SIZES)});
    else
      report_add(
          report,
          (Finding){RULE_SAMPLED, SEVERITY_WARNING, script_location(&program->script, launch->at),
                    str_printf(arena,
                               "%s is too large to emulate in full, so %" PRIu64
                               " of %s %s ran; what the others might have written was not checked",
                               i ? str_printf(arena, "a script of %zu launches", evidence->launches.count)
                                 : launch->kernel,
                               coverage->finished, i ? str_printf(arena, "launch %zu's", i + 1) : "its",
                               str_count(arena, coverage->blocks, "block")),
                    SMALLER_SIZES});
  }
}

void report_run(Report *report, const Program *program, const RunEvidence *evidence) {
  const Problem *problem = &program->plan.problem;
  report_coverage(report, program, evidence);
  if (evidence->fault.kind) return report_fault(report, program, evidence);
  for (size_t i = 0; i < evidence->buffers.count; i++) {
    const BufferEvidence *buffer = &evidence->buffers.items[i];
    report_overrun(report, program, &problem->buffers.items[i], buffer->before, buffer->guard_bytes);
    report_overrun(report, program, &problem->buffers.items[i], buffer->after, buffer->guard_bytes);
  }
  report->has_checks = true;
  for (size_t i = 0; i < evidence->checks.count; i++)
    report_check(report, program, &problem->checks.items[i], &evidence->checks.items[i],
                 evidence->buffers.items[problem->checks.items[i].buffer].has_unknown);
}
