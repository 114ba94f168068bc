#include "engine/gpu/sanitizer.h"

#include "engine/base/toolkit.h"
#include "engine/workers/pool.h"

#include <math.h>

// It prints a record for each thread, so its default of 100 would seldom get past the first line at fault.
enum { MOST_RECORDS = 2000 };

static const char *const tool_names[] = {"memcheck", "racecheck", "synccheck", "initcheck"};

typedef struct {
  Task *task;
  Scratch scratch;
  const char *help; // Tells which options this release has.
  SanitizedRequest request;
  SanitizerResult *results;
} Batch;

static void add_option(const Batch *batch, Strings *words, const char *option, const char *value) {
  Arena *arena = batch->task->arena;
  if (!strstr(batch->help, str_printf(arena, "%s ", option))) return;
  LIST_PUSH(arena, words, option);
  LIST_PUSH(arena, words, value);
}

static Strings command_for(const Batch *batch, SanitizerTool tool) {
  Arena *arena = batch->task->arena;
  Strings words = {0}, symbols = {0};
  LIST_PUSH(arena, &words, toolkit_find()->sanitizer);
  strings_add_words(arena, &words,
                    str_printf(arena, "--tool %s --show-backtrace device --print-limit %d", tool_names[tool],
                               MOST_RECORDS));
  add_option(batch, &words, "--strip-paths", "no");
  add_option(batch, &words, "--max-connections", "64"); // Other calls may be running theirs.
  if (tool == TOOL_MEMCHECK) {
    add_option(batch, &words, "--padding", str_printf(arena, "%d", SANITIZER_PADDING_BYTES));
    add_option(batch, &words, "--report-api-errors", "no");
  }
  if (tool == TOOL_INITCHECK) add_option(batch, &words, "--check-api-memory-access", "no");
  const char *filter = strstr(batch->help, "--kernel-name ") ? "--kernel-name" : "--kernel-regex";
  FOR_LAUNCHES (launch, &batch->request.run.plan.execution) strings_intern(arena, &symbols, launch->symbol);
  FOR_EACH (symbol, symbols) add_option(batch, &words, filter, str_printf(arena, "kne=%s", *symbol));
  return words;
}

// One tool's failure is not the others'. After the limit, there is still time to hear from one that is done.
static Task task_for_tool(const Batch *batch) {
  static const double LAST_WORD_S = 0.05, KEPT_BACK_S = 0.5;
  Task own = *batch->task;
  own.deadline_s = fmax(own.deadline_s - KEPT_BACK_S, clock_now_s() + LAST_WORD_S);
  own.on_stage = NULL;
  return own;
}

static void hear_out(const Batch *batch, Worker *worker, SanitizedRun *run) {
  static const double MOST_EXIT_S = 10; // The driver's exit handlers hang after some faults.
  Task own = task_for_tool(batch);
  if (!run->failure.kind && !worker_receive(&own, worker, &gpu_sanitized_job, run))
    *run = (SanitizedRun){task_take_failure(&own)};
  own.deadline_s = fmin(own.deadline_s, clock_now_s() + MOST_EXIT_S);
  if (!worker_await_end(&own, worker) && !run->failure.kind) run->failure = own.failure;
  worker_dismiss(worker);
}

static void run_side_by_side(Batch *batch, SanitizerTool first, SanitizerTool end) {
  Worker *workers[SANITIZER_TOOLS];
  for (SanitizerTool tool = first; tool < end; tool++) {
    Task own = task_for_tool(batch);
    workers[tool] = worker_start_wrapped(&own, &batch->scratch, command_for(batch, tool), tool_names[tool]);
    batch->results[tool] = (SanitizerResult){tool_names[tool], "", {own.failure}};
  }
  for (SanitizerTool tool = first; tool < end; tool++) {
    Task own = task_for_tool(batch);
    batch->request.leaves_unwritten = tool == TOOL_INITCHECK;
    if (workers[tool] && !worker_send(&own, workers[tool], &gpu_sanitized_job, &batch->request))
      batch->results[tool].run.failure = own.failure;
  }
  for (SanitizerTool tool = first; tool < end; tool++) {
    if (!workers[tool]) continue;
    hear_out(batch, workers[tool], &batch->results[tool].run);
    Task own = task_for_tool(batch);
    Bytes output;
    if (scratch_read(&own, &batch->scratch, tool_names[tool], &output))
      batch->results[tool].output = (const char *)output.data;
  }
}

static bool fit_together(const Gpu *gpu, const Problem *problem) {
  enum { COPIES = 4, TOOL_BYTES = 1 << 30 }; // Our two of each buffer, and as much for a tool's own use.
  uint64_t bytes = TOOL_BYTES;
  FOR_EACH (buffer, problem->buffers) bytes += COPIES * buffer_bytes(buffer);
  return SANITIZER_TOOLS * bytes <= gpu->memory_bytes / 2;
}

bool sanitizer_run(Task *task, const Gpu *gpu, const Plan *plan, SanitizerResult results[SANITIZER_TOOLS]) {
  Batch batch = {task, .request = {gpu->index, .run = {plan_without_checks(task->arena, plan)}},
                 .results = results};
  Strings ask = {0};
  LIST_PUSH(task->arena, &ask, toolkit_find()->sanitizer);
  LIST_PUSH(task->arena, &ask, "--help");
  task_step(task, "running compute-sanitizer");
  if (!scratch_open(task, &batch.scratch)) return false;
  bool ok = scratch_run(task, &batch.scratch, ask, &batch.help);
  unsigned together = fit_together(gpu, &plan->problem) ? SANITIZER_TOOLS : 1;
  for (SanitizerTool first = 0; ok && first < SANITIZER_TOOLS; first += together) {
    run_side_by_side(&batch, first, first + together);
    for (SanitizerTool tool = first; tool < first + together; tool++)
      if (results[tool].run.failure.kind == FAILURE_CANCELLED)
        task->failure = results[tool].run.failure, ok = false;
  }
  scratch_close(&batch.scratch);
  return ok;
}
