#include "agents/check_rules.h"
#include "agents/general/general.h"
#include "agents/sweep.h"
#include "agents/trial.h"
#include "engine/base/workspace.h"
#include "engine/launch/npy.h"

#include <stdlib.h>
#include <sys/param.h>

enum { GLANCE_ELEMENTS = 8, BRIEF_ELEMENTS = 32, FULL_ELEMENTS = 512 };

static int buffer_named(const Problem *problem, const char *name, size_t length) {
  FOR_EACH (buffer, problem->buffers)
    if (word_is_in(name, length, buffer->name)) return (int)(buffer - problem->buffers.items);
  return -1;
}

// "out", or "out[3][5]" to start from there.
static bool parse_excerpt(Task *task, const Problem *problem, const char *text, uint64_t most,
                          Excerpt *excerpt) {
  const char *at = text + strcspn(text, "[");
  *excerpt = (Excerpt){.buffer = buffer_named(problem, text, (size_t)(at - text))};
  if (excerpt->buffer < 0)
    return FAIL(task, "`print` has \"%s\", which is not one of the script's buffers", text);
  const BufferShape *shape = &problem->buffers.items[excerpt->buffer].shape;
  uint64_t stride = shape->count;
  for (size_t i = 0; *at; i++) {
    char *end;
    uint64_t index = strtoull(at + 1, &end, 10);
    if (*at != '[' || *end != ']' || i == shape->rank || index >= shape->extents[i])
      return FAIL(
          task, "`print` has \"%s\"; send a buffer's name, or an element of it to start from, such as \"%s\"",
          text, buffer_element_name(task->arena, &problem->buffers.items[excerpt->buffer], shape->count / 2));
    excerpt->first += index * (stride /= shape->extents[i]);
    at = end + 1;
  }
  excerpt->count = MIN(most, shape->count - excerpt->first);
  return true;
}

// Those asked for; or, unasked, a glance at each buffer that no expect checks.
static bool choose_excerpts(Task *task, const Request *request, const Problem *problem, Excerpts *excerpts) {
  FOR_EACH (text, request->print) {
    LIST_PUSH(task->arena, excerpts, {0});
    if (!parse_excerpt(task, problem, *text, request->full_detail ? FULL_ELEMENTS : BRIEF_ELEMENTS,
                       LIST_LAST(*excerpts)))
      return false;
  }
  for (int i = 0; !request->print.count && !request->sweep.count && i < (int)problem->buffers.count; i++) {
    bool is_checked = false;
    FOR_EACH (check, problem->checks) is_checked |= check->buffer == i;
    FOR_EACH (property, problem->properties) is_checked |= set_has(property->buffers, (size_t)i);
    if (!is_checked)
      LIST_PUSH(task->arena, excerpts, {i, 0, MIN(GLANCE_ELEMENTS, problem->buffers.items[i].shape.count)});
  }
  return true;
}

static const char *element_text(Arena *arena, const PlanBuffer *buffer, const Excerpt *excerpt,
                                uint64_t element) {
  if (!excerpt->is_known.data[element]) return "unknown";
  Text text = {arena};
  FOR_EACH (lane, buffer->layout.lanes) {
    size_t offset = element * buffer->shape.element_bytes + lane->offset;
    Bits bits = load_bits(excerpt->contents.data + offset, lane->format);
    bool is_unset = !buffer->has_contents && bits == load_bits(excerpt->initial.data + offset, lane->format);
    text_item(&text, ", ", "%s",
              is_unset ? "unwritten" : number_text(arena, lane->format, widen(lane->format, bits)));
  }
  return buffer->layout.lanes.count > 1 ? str_printf(arena, "{%s}", text.data) : text.data;
}

static const BufferEvidence *final_evidence(const Trial *trial, const Excerpt *excerpt) {
  return &trial->evidence.buffers.items[trial->subject.program.plan.execution.holders[excerpt->buffer]];
}

static void show_buffers(const Trial *trial) {
  Report *report = trial->subject.report;
  FOR_EACH (excerpt, trial->evidence.excerpts) {
    bool has_changed = final_evidence(trial, excerpt)->inside.bytes;
    if (excerpt->is_for_saving || (!trial->subject.request->print.count && !has_changed)) continue;
    const PlanBuffer final = plan_final_buffer(&trial->subject.program.plan, excerpt->buffer),
                     *buffer = &final;
    ShownBuffer shown = {.first = buffer_element_name(report->arena, buffer, excerpt->first),
                         .remaining = buffer->shape.count - excerpt->first - excerpt->count};
    for (uint64_t i = 0; i < excerpt->count; i++)
      LIST_PUSH(report->arena, &shown.values, element_text(report->arena, buffer, excerpt, i));
    LIST_PUSH(report->arena, &report->buffers, shown);
  }
}

static Destination destination_of(const Request *request, const Setting *save) {
  return (Destination){request->workspace, save->value, request->overwrite};
}

static bool check_destinations(Task *task, const Request *request) {
  if (request->save.count && request->sweep.count)
    return FAIL(task, "`save` keeps the results of one run; send `set` instead of `sweep`");
  FOR_EACH (save, request->save) {
    if (!str_ends(save->value, ".npy"))
      return FAIL(task, "`save` has \"%s\" for %s; send a path that ends in .npy", save->value, save->name);
    for (const Setting *earlier = request->save.items; earlier < save; earlier++)
      if (str_equal(earlier->value, save->value))
        return FAIL(task, "`save` has \"%s\" for both %s and %s", save->value, earlier->name, save->name);
    if (!workspace_check(task, destination_of(request, save))) return false;
  }
  return true;
}

static bool choose_saved(Task *task, const Request *request, const Problem *problem, Excerpts *excerpts) {
  uint64_t bytes = 0;
  FOR_EACH (save, request->save) {
    int buffer = buffer_named(problem, save->name, strlen(save->name));
    if (buffer < 0)
      return FAIL(task, "`save` has \"%s\", which is not one of the script's buffers", save->name);
    if ((bytes += buffer_bytes(&problem->buffers.items[buffer])) > MOST_NPY_BYTES)
      return FAIL(task, "a call saves at most %s; use smaller sizes, through `set`",
                  str_bytes(task->arena, MOST_NPY_BYTES));
    LIST_PUSH(task->arena, excerpts, {buffer, 0, problem->buffers.items[buffer].shape.count, true});
  }
  return true;
}

static bool save_buffers(const Trial *trial) {
  const Subject *subject = &trial->subject;
  Report *report = subject->report;
  const Setting *save = subject->request->save.items;
  FOR_EACH (excerpt, trial->evidence.excerpts) {
    if (!excerpt->is_for_saving) continue;
    const PlanBuffer *buffer = &subject->program.plan.problem.buffers.items[excerpt->buffer];
    if (final_evidence(trial, excerpt)->has_unknown) {
      report->incomplete = true;
      report_add(report,
                 (Finding){RULE_SAMPLED, SEVERITY_WARNING,
                           .message = str_printf(
                               report->arena, "%s was not saved, since some of it is unknown", buffer->name),
                           .fix = SMALLER_SIZES});
    } else {
      if (!workspace_write(subject->task, destination_of(subject->request, save),
                           npy_write(report->arena, buffer, excerpt->contents)))
        return false;
      LIST_PUSH(report->arena, &report->saved, save->value);
    }
    save++;
  }
  return true;
}

static bool run_once(Task *task, const Request *request, Report *report) {
  Trial trial = {.subject = {task, request, report}};
  const Program *program = &trial.subject.program;
  Excerpts excerpts = {0};
  bool ok = subject_plan(&trial.subject) &&
            (!program->build.ok || (choose_excerpts(task, request, &program->plan.problem, &excerpts) &&
                                    choose_saved(task, request, &program->plan.problem, &excerpts))) &&
            trial_run(&trial, excerpts);
  trial_end(&trial);
  if (!ok || !trial.ran_to_end) return ok;
  show_buffers(&trial);
  if (!request->sweep.count)
    report->summary = str_printf(task->arena, "%s (one run; races were not looked for)", report->summary);
  return save_buffers(&trial);
}

bool general_run(Task *task, const Request *request, Report *report) {
  task->steps = request->baseline ? 3 : 2;
  if (!check_destinations(task, request)) return false;
  if (!request->sweep.count) return run_once(task, request, report);
  if (!sweep_run(task, request, report, run_once)) return false;
  report->summary = str_printf(task->arena, "%s (races were not looked for)", report->summary);
  return true;
}
