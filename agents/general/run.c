#include "agents/general/general.h"
#include "agents/trial.h"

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
  for (int i = 0; !request->print.count && i < (int)problem->buffers.count; i++) {
    bool is_checked = false;
    FOR_EACH (check, problem->checks) is_checked |= check->buffer == i;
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

static void show_buffers(const Trial *trial) {
  Report *report = trial->subject.report;
  FOR_EACH (excerpt, trial->evidence.excerpts) {
    if (!trial->subject.request->print.count && !trial->evidence.buffers.items[excerpt->buffer].inside.bytes)
      continue;
    const PlanBuffer *buffer = &trial->subject.program.plan.problem.buffers.items[excerpt->buffer];
    ShownBuffer shown = {.first = buffer_element_name(report->arena, buffer, excerpt->first),
                         .remaining = buffer->shape.count - excerpt->first - excerpt->count};
    for (uint64_t i = 0; i < excerpt->count; i++)
      LIST_PUSH(report->arena, &shown.values, element_text(report->arena, buffer, excerpt, i));
    LIST_PUSH(report->arena, &report->buffers, shown);
  }
}

bool general_run(Task *task, const Request *request, Report *report) {
  Trial trial = {.subject = {task, request, report}};
  const Program *program = &trial.subject.program;
  Excerpts excerpts = {0};
  task->steps = 2;
  bool ok = subject_plan(&trial.subject) &&
            (!program->build.ok || choose_excerpts(task, request, &program->plan.problem, &excerpts)) &&
            trial_run(&trial, excerpts);
  trial_end(&trial);
  if (!ok || !trial.ran_to_end) return ok;
  show_buffers(&trial);
  report->summary = str_printf(task->arena, "%s (one run; races were not looked for)", report->summary);
  return true;
}
