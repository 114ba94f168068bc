#include "agents/debugger/sizes.h"

#include "agents/debugger/inspect.h"
#include "agents/sweep.h"
#include "agents/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

typedef LIST(int64_t) Values;

static bool mentions_scalar(const Script *script, Span span) {
  FOR_EACH (statement, script->statements)
    for (const Token *token = span.first; statement->kind == STATEMENT_SCALAR && token < span.end; token++)
      if (tokens_equal(token, statement->at)) return true;
  return false;
}

// Whether some buffer's extent depends on the scalar, which is declared by `statement`.
static bool shapes_a_buffer(Arena *arena, const Script *script, const Statement *scalar) {
  const char *name = token_text(arena, scalar->at);
  for (const Statement *later = scalar + 1; later <= LIST_LAST(script->statements); later++) {
    if (later->kind == STATEMENT_SCALAR && later->scalar.value &&
        span_find(later->scalar.value->span, name) && shapes_a_buffer(arena, script, later))
      return true;
    if (later->kind == STATEMENT_BUFFER)
      FOR_EACH (extent, later->buffer.extents)
        if (*extent && span_find((*extent)->span, name)) return true;
  }
  return false;
}

// A template's argument is fixed with the code.
static bool is_template_argument(Arena *arena, const Script *script, const char *name) {
  StatementList statements = script_all_statements(arena, script);
  FOR_EACH (each, statements)
    if ((*each)->kind == STATEMENT_LAUNCH && span_find((*each)->launch.kernel, name)) return true;
  return false;
}

Sizes script_sizes(Arena *arena, const Program *program) {
  const Script *script = &program->script;
  Sizes sizes = {0};
  FOR_EACH (statement, script->statements) {
    const Symbol *symbol =
        statement->kind == STATEMENT_SCALAR ? scope_find(&program->planning->scope, statement->at) : NULL;
    const char *name = token_text(arena, statement->at);
    if (symbol && value_is_integer(symbol->declared) && statement->scalar.value &&
        !mentions_scalar(script, statement->scalar.value->span) &&
        shapes_a_buffer(arena, script, statement) && !is_template_argument(arena, script, name))
      LIST_PUSH(arena, &sizes, {name, (int64_t)symbol->declared.number});
  }
  return sizes;
}

static int compare_values(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

// In rising order, with repeats.
static Values values_for(Arena *arena, const Plan *plan, int64_t given) {
  const int64_t always[] = {1, 2, 3, 7, WARP_THREADS + 1, given - 1, given + 1, 2 * given};
  Values values = {0};
  for (size_t i = 0; i < COUNT_OF(always); i++) LIST_PUSH(arena, &values, always[i]);
  FOR_EACH (launch, plan->execution.launches) {
    for (size_t axis = 0; axis < COUNT_OF(launch->shape.block); axis++) {
      int64_t block = launch->shape.block[axis];
      const int64_t around[] = {block - 1, block, block + 1, 2 * block, 2 * block + 1};
      for (size_t i = 0; block > 1 && i < COUNT_OF(around); i++) LIST_PUSH(arena, &values, around[i]);
    }
  }
  qsort(values.items, values.count, sizeof *values.items, compare_values);
  return values;
}

typedef enum { TRY_PASSED, TRY_FAILED, TRY_SKIPPED, TRY_TOO_LARGE } TryResult;

typedef struct {
  const Subject *planned;
  Report *report;
  bool has_failed; // At the sizes given.
  Size smallest;   // That failed; with no name, none did.
  Text tried;
} Search;

// A size that the script refuses, or that asks for more than a launch can have, says nothing of the kernel.
static bool try_size(Search *search, Size size, int64_t given, TryResult *result) {
  Task *task = search->planned->task;
  Report own = {task->arena};
  Request request = *search->planned->request;
  Setting setting = {size.name, str_printf(task->arena, "%" PRId64, size.value)};
  request.set = settings_overlay(task->arena, request.set, (Settings){&setting, 1});
  task->steps = task->step + 3;
  if (!debugger_inspect(task, &request, &own, &(Subject){0})) {
    *result = task->failure.kind == FAILURE_REQUEST ? TRY_SKIPPED : TRY_TOO_LARGE;
    return task->failure.kind != FAILURE_CANCELLED && task_take_failure(task).kind;
  }
  *result = report_verdict(&own) == VERDICT_PASS   ? TRY_PASSED
            : report_verdict(&own) == VERDICT_FAIL ? TRY_FAILED
                                                   : TRY_TOO_LARGE;
  if (*result == TRY_FAILED && !own.ran_on && size.value > given) *result = TRY_SKIPPED;
  FOR_EACH (finding, own.findings) {
    if (*result != TRY_FAILED || finding->severity != SEVERITY_ERROR ||
        report_has_like(search->report, finding, false))
      continue;
    finding->message =
        str_printf(task->arena, "with %s=%s: %s", setting.name, setting.value, finding->message);
    report_add(search->report, *finding);
  }
  return true;
}

static bool vary(Search *search, Size given) {
  Task *task = search->planned->task;
  Values values = values_for(task->arena, &search->planned->program.plan, given.value);
  Text passed = {task->arena};
  TryResult result = TRY_PASSED;
  int64_t last = 0;
  FOR_EACH (value, values) {
    if (*value <= last || *value == given.value || (search->has_failed && *value > given.value)) continue;
    Size size = {given.name, last = *value};
    if (!try_size(search, size, given.value, &result)) return false;
    if (result == TRY_PASSED) text_item(&passed, ", ", "%" PRId64, size.value);
    if (result == TRY_FAILED && (!search->smallest.name || size.value < search->smallest.value))
      search->smallest = size;
    if (result == TRY_FAILED || result == TRY_TOO_LARGE) break;
  }
  if (passed.size) text_item(&search->tried, "; ", "%s = %s", given.name, passed.data);
  if (result == TRY_TOO_LARGE) {
    search->report->incomplete |= last < given.value || task_seconds_left(task) <= 0;
    report_add(search->report,
               (Finding){RULE_SAMPLED, SEVERITY_NOTE,
                         .message = str_printf(task->arena,
                                               "%s was not varied from %" PRId64 " up, for lack of time",
                                               given.name, last),
                         .fix = "make the other sizes smaller through `set`, or raise `timeout_s`"});
  }
  return true;
}

bool debugger_vary_sizes(const Subject *planned, Report *report) {
  Arena *arena = report->arena;
  Search search = {planned, report, report_verdict(report) == VERDICT_FAIL, .tried = {arena}};
  Sizes sizes = script_sizes(arena, &planned->program);
  FOR_EACH (size, sizes)
    if (!vary(&search, *size)) return false;
  if (search.smallest.name) {
    trial_summarise(report);
    report->summary = str_printf(arena, "%s; the smallest size that fails is %s=%" PRId64, report->summary,
                                 search.smallest.name, search.smallest.value);
  }
  if (search.tried.size)
    report->summary = str_printf(arena, "%s; it passes with %s", report->summary, search.tried.data);
  if (search.tried.size || search.smallest.name || (sizes.count && search.has_failed)) return true;
  report->incomplete = true;
  report_add(report, (Finding){RULE_LAUNCH_SCRIPT, SEVERITY_WARNING, .message = "no size could be varied",
                               .fix = "declare the sizes as integers, as in `int n = 1000;`, and work the "
                                      "buffers' extents and the grid out from them"});
  return true;
}
