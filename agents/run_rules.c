#include "agents/run_rules.h"

#include "agents/check_rules.h"
#include "agents/subject.h"
#include "engine/compiler/ptx_lines.h"

#include <inttypes.h>
#include <sys/param.h>

static const char FEWER_BLOCKS[] =
    "launch no more blocks than that, and loop over the rest with a stride of the grid";

static const Kernel *kernel_of(const Program *program, const PlanLaunch *launch) {
  return kernels_find(program->kernels, launch->symbol);
}

static Launches launches_of(const Program *program, const RunEvidence *evidence) {
  return evidence->part == PART_SETUPS ? program->plan.execution.setups : program->plan.execution.launches;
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

static const char *cluster_problem(Arena *arena, const Program *program, const LaunchShape *shape,
                                   const char **fix) {
  if (!*shape->cluster) return NULL;
  const char *cluster = extents_text(arena, shape->cluster);
  *fix = "leave out `cluster`, or choose another `target`";
  if (program->target.capability < 90)
    return str_printf(arena, "clusters need sm_90 or later, and the target is sm_%d",
                      program->target.capability);
  *fix = "use a smaller cluster";
  if ((double)shape->cluster[0] * shape->cluster[1] * shape->cluster[2] > MOST_CLUSTER)
    return str_printf(arena, "the cluster is %s; the limit is %d blocks", cluster, MOST_CLUSTER);
  *fix = "round the grid up to a multiple of the cluster; it counts blocks, not clusters";
  for (size_t i = 0; i < COUNT_OF(shape->grid); i++)
    if (shape->grid[i] % shape->cluster[i])
      return str_printf(arena, "the grid %s is not a multiple of the cluster %s",
                        extents_text(arena, shape->grid), cluster);
  return NULL;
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
  BlockNeeds needs = kernel_needs(kernel, &launch->shape);
  uint64_t resident =
      (uint64_t)occupancy_of(capability, needs).blocks * (uint64_t)arch_of(capability)->most_sms;
  if (program->is_emulated && launch->shape.is_cooperative && volume_of(launch->shape.grid) > resident)
    return fault_not_resident(arena, &launch->shape, resident).message;
  return NULL;
}

void report_launch_limits(Report *report, const Program *program) {
  Arena *arena = report->arena;
  FOR_LAUNCHES (launch, &program->plan.execution) {
    Location location = script_location(&program->script, launch->at);
    const char *fix, *problem = shape_problem(arena, &launch->shape, &fix);
    if (!problem) problem = resource_problem(arena, program, launch, &fix);
    if (!problem) problem = cluster_problem(arena, program, &launch->shape, &fix);
    if (!problem && volume_of(launch->shape.cluster) > MOST_PORTABLE_CLUSTER)
      report_add(
          report,
          (Finding){RULE_LAUNCH_CONFIG, SEVERITY_NOTE, location,
                    str_printf(arena,
                               "%s has a cluster of over %d blocks, which is not portable and was opted into "
                               "here; your own launcher must do so too",
                               launch->kernel, MOST_PORTABLE_CLUSTER),
                    str_printf(arena,
                               "cudaFuncSetAttribute(%s, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);",
                               launch->kernel)});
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
    [FAULT_DIVERGED] =
        {RULE_WARP_MASK, "faulted",
         "launch whole warps, and keep all 32 lanes together up to here: guard by warp, not by thread"},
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
  const PlanLaunch *launch = &launches_of(program, evidence).items[evidence->failed_launch];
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

static void report_overrun(Report *report, const Program *program, Launches launches,
                           const PlanBuffer *buffer, Difference changed, uint64_t guard_bytes) {
  if (!changed.bytes) return;
  Arena *arena = report->arena;
  double size = (double)buffer->shape.element_bytes;
  double first = floor(((double)~changed.first_inverted - (double)guard_bytes) / size);
  double last = floor(((double)changed.last - (double)guard_bytes) / size);
  const char *where = first == last ? str_printf(arena, "element %.0f", first)
                                    : str_printf(arena, "elements %.0f to %.0f", first, last);
  const PlanLaunch *only = launches.count == 1 ? launches.items : NULL;
  report_add(
      report,
      (Finding){
          RULE_OUT_OF_BOUNDS, SEVERITY_ERROR,
          only ? kernel_of(program, only)->location : problem_location(program, buffer->at),
          str_printf(arena, "%s wrote %s %s, which has %s: %s", only ? only->kernel : "a kernel",
                     first < 0 ? "before the start of" : "past the end of", buffer->name,
                     str_count(arena, buffer->shape.count, "element"), where),
          first < 0
              ? "check for a negative index at the first element, row or block"
              : "guard the store, as with `if (i < n)`, or make the buffer as large as the kernel expects"});
}

// Later launches mostly suffer from the first that did not run in full, so only that one is named.
static void report_coverage(Report *report, const Program *program, const RunEvidence *evidence) {
  Arena *arena = report->arena;
  report->emulation.seconds = evidence->running_s;
  for (size_t i = 0; i < evidence->launches.count; i++) {
    const Coverage *coverage = &evidence->launches.items[i];
    const PlanLaunch *launch = &launches_of(program, evidence).items[i];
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
    else if (evidence->part == PART_SETUPS)
      report_add(
          report,
          (Finding){RULE_SAMPLED, SEVERITY_WARNING, script_location(&program->script, launch->at),
                    str_printf(arena,
                               "the setup %s is too large to emulate in full, and nothing can run without it",
                               launch->kernel),
                    SMALLER_SIZES});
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
  Launches launches = launches_of(program, evidence);
  for (size_t i = 0; i < MIN(evidence->buffers.count, problem->buffers.count); i++) {
    const BufferEvidence *buffer = &evidence->buffers.items[i];
    report_overrun(report, program, launches, &problem->buffers.items[i], buffer->before,
                   buffer->guard_bytes);
    report_overrun(report, program, launches, &problem->buffers.items[i], buffer->after, buffer->guard_bytes);
  }
  if (evidence->part == PART_LAUNCHES) report_checks(report, program, evidence);
}
