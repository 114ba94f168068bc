#include "tests/unit/planning.h"

#include "engine/base/files.h"

Planned plan_for(const char *source, const char *launch, const char *set, const char *kernel) {
  Request request = {.workspace = path_directory(test_arena, scratch_file("any", NULL)),
                     .source = source,
                     .launch = launch,
                     .kernel = kernel,
                     .target = "sm_90"};
  Strings settings = str_split(test_arena, set ? set : "", ';');
  FOR_EACH (setting, settings) {
    Strings parts = str_split(test_arena, *setting, '=');
    LIST_PUSH(test_arena, &request.set, {parts.items[0], parts.items[1]});
  }
  Subject subject = {new_task(), &request, &(Report){test_arena}};
  if (!subject_plan(&subject)) return (Planned){subject.task->failure.message};
  require(subject.program.build.ok, "%s", subject.program.build.log);
  return (Planned){NULL, subject.program};
}

const char *buffers_text(const Plan *plan) {
  Text text = {test_arena};
  FOR_EACH (buffer, plan->problem.buffers) {
    text_item(&text, "; ", "%s %zuB", buffer->name, buffer->shape.element_bytes);
    for (size_t i = 0; i < buffer->shape.rank; i++) text_printf(&text, "[%lu]", buffer->shape.extents[i]);
    if (buffer->has_contents) text_add(&text, " filled");
  }
  return text_string(&text);
}

static void add_argument(Text *text, const Plan *plan, const PlanLaunch *launch, size_t index) {
  size_t start = launch->offsets.items[index];
  size_t end = index + 1 < launch->offsets.count ? launch->offsets.items[index + 1] : launch->arguments.size;
  size_t used = start + 1;
  for (size_t at = start; at < end; at++)
    if (launch->arguments.data[at]) used = at + 1;
  for (size_t at = start; at < end; at++) {
    const BufferAddress *found = NULL;
    FOR_EACH (address, launch->addresses)
      if (address->at == at) found = address;
    if (found) {
      text_printf(text, "%s%+ld", plan->problem.buffers.items[found->buffer].name, found->offset);
      at += sizeof(Address) - 1;
      if (at + 1 < used) text_add(text, " ");
    } else if (at < used) {
      text_printf(text, "%02x", launch->arguments.data[at]);
    }
  }
}

const char *launches_text(const Plan *plan) {
  Text text = {test_arena};
  FOR_EACH (launch, plan->execution.launches) {
    text_item(&text, "; ", "%s<<<%s, %s, %lu>>>(", launch->kernel,
              extents_text(test_arena, launch->shape.grid), extents_text(test_arena, launch->shape.block),
              launch->shape.shared_bytes);
    for (size_t i = 0; i < launch->offsets.count; i++) {
      if (i) text_add(&text, ", ");
      add_argument(&text, plan, launch, i);
    }
    text_add(&text, ")");
  }
  return text_string(&text);
}
