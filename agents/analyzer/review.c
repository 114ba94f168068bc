// cuda_analyze: what can be said of kernels without running them.
#include "agents/analyzer/analyzer.h"
#include "agents/analyzer/memory.h"
#include "agents/analyzer/review_rules.h"
#include "agents/compile_rules.h"
#include "engine/emulator/ptx/ptx.h"

#include <sys/param.h>

enum { USUAL_BLOCK_THREADS = 256 };

static int most_blocks(int capability, BlockNeeds needs) { return occupancy_of(capability, needs).blocks; }

static void find_best_blocks(Arena *arena, int capability, int most_threads, KernelReview *review) {
  BlockNeeds needs = review->needs;
  for (needs.threads = WARP_THREADS; needs.threads <= most_threads; needs.threads += WARP_THREADS) {
    double fraction = occupancy_of(capability, needs).fraction;
    if (fraction > review->best_fraction) review->best_fraction = fraction, review->best_blocks.count = 0;
    if (fraction && fraction == review->best_fraction) LIST_PUSH(arena, &review->best_blocks, needs.threads);
  }
}

static void find_sacrifices(int capability, KernelReview *review) {
  enum { FEWEST_REGISTERS = 16 };
  int blocks = review->occupancy.blocks;
  BlockNeeds needs = review->needs;
  while (--needs.registers >= FEWEST_REGISTERS && most_blocks(capability, needs) <= blocks) continue;
  review->registers_for_more = needs.registers >= FEWEST_REGISTERS ? needs.registers : -1;
  // A search between what is known to fit and what is known not to.
  int fits = -1,
      fails = (int)MIN(review->needs.static_shared_bytes + review->needs.dynamic_shared_bytes, INT32_MAX / 2);
  for (needs = review->needs, needs.static_shared_bytes = 0; fails - fits > 1;) {
    int bytes = (fits + fails) / 2;
    needs.dynamic_shared_bytes = (size_t)bytes;
    *(most_blocks(capability, needs) > blocks ? &fits : &fails) = bytes;
  }
  review->shared_bytes_for_more = fits;
}

static void count_instructions(const KernelCode *code, KernelReview *review) {
  FOR_EACH (instruction, code->sass) {
    review->instructions++, review->mix[instruction->kind]++;
    bool is_global = instruction->kind == SASS_GLOBAL || instruction->kind == SASS_GENERIC;
    review->features[FEATURE_VECTOR_LOADS] +=
        is_global && !instruction->is_store && instruction->origin &&
        (instruction->bytes == 16 || ptx_line_has(instruction->origin, "v2 v4"));
  }
  review->features[FEATURE_TENSOR_CORES] = review->mix[SASS_TENSOR];
  review->features[FEATURE_ASYNC_COPIES] = review->mix[SASS_ASYNC_COPY],
  review->features[FEATURE_TMA] = review->mix[SASS_TMA];
}

// The script's largest launch of the kernel, with what the request says in place of it.
static LaunchShape shape_for(const Subject *subject, const Kernel *kernel, const PtxFunction *declared,
                             bool *is_assumed) {
  const Request *request = subject->request;
  LaunchShape shape = {0};
  FOR_EACH (launch, subject->program.plan.execution.launches)
    if (str_equal(launch->symbol, kernel->symbol) && volume_of(launch->shape.grid) >= volume_of(shape.grid))
      shape = launch->shape;
  uint64_t threads = request->block ? request->block : volume_of(shape.block);
  if (!threads)
    threads = *declared->required_threads ? volume_of(declared->required_threads) : declared->most_threads;
  *is_assumed = !threads;
  shape.block[0] = (uint32_t)MIN(threads ? threads : USUAL_BLOCK_THREADS, INT32_MAX),
  shape.block[1] = shape.block[2] = 1;
  if (request->shared_bytes >= 0) shape.shared_bytes = (uint64_t)request->shared_bytes;
  if (*declared->cluster) memcpy(shape.cluster, declared->cluster, sizeof shape.cluster);
  return shape;
}

static void review_kernel(const Subject *subject, const BuildCode *build, const Kernel *kernel,
                          const PtxFunction *declared, Review *all) {
  Report *report = subject->report;
  Arena *arena = report->arena;
  int capability = subject->program.target.capability,
      most_threads = declared->most_threads ? (int)declared->most_threads : MOST_BLOCK_THREADS;
  KernelReview review = {kernel};
  LaunchShape shape = shape_for(subject, kernel, declared, &review.is_block_assumed);
  review.needs = kernel_needs(kernel, &shape), review.occupancy = occupancy_of(capability, review.needs);
  if (review.needs.threads > most_threads) review.occupancy = (Occupancy){0};
  review.carveout = carveout_of(kernel->name, capability, review.needs);
  review.grid_blocks = subject->request->grid ? subject->request->grid : volume_of(shape.grid);
  review.wave_blocks = (uint64_t)MAX(review.occupancy.blocks, 0) * (uint64_t)all->model.sms;
  find_best_blocks(arena, capability, most_threads, &review);
  find_sacrifices(capability, &review);
  if (review.needs.threads > most_threads) review.registers_for_more = review.shared_bytes_for_more = -1;
  Reviewed reviewed = {report,
                       &subject->program,
                       &all->model,
                       &review,
                       kernel_code_read(arena, build, kernel->symbol),
                       volume_of(shape.cluster),
                       most_threads};
  count_instructions(&reviewed.code, &review);
  report_review_rules(&reviewed), report_fit_rules(&reviewed);
  LIST_PUSH(arena, &all->kernels, review);
}

static bool review_all(const Subject *subject, Review *review) {
  Task *task = subject->task;
  const Program *program = &subject->program;
  BuildCode build =
      build_code_read(task->arena, &program->source, &program->build, program->target.capability);
  PtxModule module;
  bool ok = ptx_parse(task, task->arena, program->build.ptx, &module);
  FOR_EACH (kernel, program->kernels) {
    const PtxSymbol *symbol = ok ? ptx_find(&module, NULL, kernel->symbol, NULL) : NULL;
    if (symbol && symbol->function &&
        (!subject->request->kernel || str_equal(kernel->symbol, program->build.symbols.items[0])))
      review_kernel(subject, &build, kernel, symbol->function, review);
  }
  ptx_free(&module);
  return ok && (review->kernels.count || !subject->request->kernel ||
                FAIL(task, "`%s` is not a __global__ function with a body", subject->request->kernel));
}

// A script is not needed, but it has the launches' shapes. Planning it compiles only the kernels that it
// launches.
static void borrow_launches(Subject *subject) {
  Task task = *subject->task;
  Request request = *subject->request;
  request.device = "emulator", request.target = subject->report->target, task.on_stage = NULL;
  Subject planned = {&task, &request, &(Report){task.arena}};
  if (subject_plan(&planned) && planned.program.build.ok) subject->program.plan = planned.program.plan;
}

static void summarise(Report *report, const Review *review) {
  Arena *arena = report->arena;
  const KernelReview *only = review->kernels.count == 1 ? review->kernels.items : NULL;
  size_t warnings = report_count(report, SEVERITY_WARNING) + report_count(report, SEVERITY_ERROR);
  const char *what =
      only ? str_printf(arena, "%s fills %.0f%% of an SM", only->kernel->name, 100 * only->occupancy.fraction)
           : str_count(arena, review->kernels.count, "kernel");
  report->summary =
      str_printf(arena, "%s on %s; %s; nothing was run", what, report->target,
                 warnings ? str_printf(arena, "%s to look at", str_count(arena, warnings, "thing"))
                          : "nothing stands out");
  if (review->kernels.count) report->next = "cuda_profile, with a launch script, says which of this matters";
}

bool analyzer_review(Task *task, const Request *request, Report *report) {
  Subject *subject = arena_copy(task->arena, &(Subject){task, request, report}, sizeof *subject);
  task->steps = 1;
  if (!subject_compile(subject)) return false;
  if (!subject->program.build.ok) return true;
  if (subject->program.has_script) borrow_launches(subject);
  if (!request->kernel) report_unused_templates(report, &subject->program);
  if (subject->gpu && subject->gpu->capability != subject->program.target.capability) subject->gpu = NULL;
  Review *review = NEW(task->arena, Review);
  review->model = subject_model(subject);
  if (!review_all(subject, review)) return false;
  Kernels *kernels = NEW(task->arena, Kernels);
  FOR_EACH (each, review->kernels) LIST_PUSH(task->arena, kernels, *each->kernel);
  report->review = review, report->kernels = kernels;
  summarise(report, review);
  return true;
}
