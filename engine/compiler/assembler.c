#include "engine/compiler/assembler.h"

#include "engine/base/toolkit.h"
#include "engine/compiler/ptx_source.h"
#include "engine/workers/scratch.h"

static const char TARGET_OPTION[] = "-arch=", PASSED_OPTION[] = "-Xptxas=";

Unit assembler_unit(Arena *arena, const Source *source, Target target) {
  Unit unit = {.is_ptx = true};
  LIST_PUSH(arena, &unit.files, {"", source->files.items->text});
  LIST_PUSH(arena, &unit.options, str_printf(arena, "%s%s", TARGET_OPTION, target_name(arena, target)));
  LIST_PUSH(arena, &unit.options, "-v");
  if (!ptx_is_for_debugging(source)) unit_add_line_info(arena, &unit);
  FOR_EACH (option, source->flags.options) { // The others concern C++.
    if (str_starts(*option, PASSED_OPTION))
      strings_intern(arena, &unit.options, *option + strlen(PASSED_OPTION));
    if (str_starts(*option, "-maxrregcount=") || str_starts(*option, "-fmad=") || str_equal(*option, "-w"))
      LIST_PUSH(arena, &unit.options, *option);
  }
  return unit;
}

static bool run_ptxas(Task *task, const Unit *unit, const Scratch *scratch, Build *build) {
  Arena *arena = task->arena;
  const char *text = unit->files.items->text, *target = *unit->options.items + strlen(TARGET_OPTION);
  Strings arguments = {0};
  LIST_PUSH(arena, &arguments, toolkit_find()->ptxas);
  FOR_EACH (option, unit->options) LIST_PUSH(arena, &arguments, *option);
  strings_add_words(arena, &arguments, "-o output.cubin input.ptx");
  *build = (Build){.ptx = ptx_retargeted(arena, text, target)};
  if (!scratch_write_text(task, scratch, "input.ptx", text) ||
      !scratch_run(task, scratch, arguments, &build->log))
    return false;
  if (strstr(build->log, "for option 'gpu-name'"))
    return FAIL(task, "this toolkit's ptxas does not know the target %s%s", target,
                unit_target_advice(task, unit));
  if (!scratch_has(arena, scratch, "output.cubin"))
    return strstr(build->log, "error") || strstr(build->log, "fatal") ||
           FAIL_AS(task, FAILURE_CRASH, "ptxas stopped without an answer. %s", build->log);
  return build->ok = scratch_read(task, scratch, "output.cubin", &build->cubin);
}

bool assemble(Task *task, const Unit *unit, Build *build) {
  Scratch scratch;
  if (!toolkit_require_program(task, toolkit_find()->ptxas, "PTX", "ptxas", "cuda-nvcc") ||
      !scratch_open(task, &scratch))
    return false;
  bool answered = run_ptxas(task, unit, &scratch, build);
  scratch_close(&scratch);
  return answered;
}
