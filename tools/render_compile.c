#include "tools/render_compile.h"

#include <sys/param.h>

static const Kernel *kernel_like(const TargetBuild *build, const Kernel *wanted) {
  FOR_EACH (kernel, build->kernels)
    if (str_equal(kernel->signature, wanted->signature)) return kernel;
  return NULL;
}

static bool came_earlier(const Report *report, const TargetBuild *build, const Kernel *kernel) {
  for (const TargetBuild *earlier = report->targets.items; earlier < build; earlier++)
    if (kernel_like(earlier, kernel)) return true;
  return false;
}

static void add_table(Text *text, const Report *report, const Kernel *wanted) {
  text_printf(text, "\n%s", wanted->signature);
  if (wanted->location.file) text_printf(text, " at %s:%d", wanted->location.file, wanted->location.line);
  text_add(text, "\n  target   registers  shared B  spilled B  stack B\n");
  FOR_EACH (build, report->targets) {
    const Kernel *kernel = kernel_like(build, wanted);
    text_printf(text, "  %-8s ", build->target);
    if (kernel)
      text_printf(text, "%9d %9d %10d %8d\n", kernel->registers, kernel->shared_bytes,
                  kernel->spill_store_bytes, kernel->stack_bytes);
    else
      text_add(text, build->compiles ? "not in this build\n" : "does not compile\n");
  }
}

void render_target_tables(Text *text, const Report *report) {
  FOR_EACH (build, report->targets)
    FOR_EACH (kernel, build->kernels)
      if (!came_earlier(report, build, kernel)) add_table(text, report, kernel);
}

void render_listing(Text *text, const Listing *listing, size_t most_bytes) {
  enum { NOTICE_BYTES = 400 };
  text_printf(text, "\n%s of %s, %s:\n", str_equal(listing->language, "ptx") ? "PTX" : "SASS",
              listing->kernel, str_count(text->arena, listing->instructions, "instruction"));
  size_t length = strlen(listing->text), room = most_bytes - MIN(most_bytes, text->size + NOTICE_BYTES);
  if (length <= room) return text_add(text, listing->text);
  const char *end = memrchr(listing->text, '\n', room);
  if (end) text_add_bytes(text, listing->text, (size_t)(end + 1 - listing->text));
  text_add(text, "(cut here; `lines` picks a part, such as \"12-20\", and `detail: full` gives more)\n");
}
