#include "engine/compiler/assembler.h"

#include "engine/base/files.h"
#include "engine/base/process.h"
#include "engine/base/toolkit.h"
#include "engine/compiler/ptx_source.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_CUBIN_BYTES = 1 << 30 };
static const char TARGET_OPTION[] = "-arch=", PASSED_OPTION[] = "-Xptxas=";

Unit assembler_unit(Arena *arena, const Source *source, Target target) {
  Unit unit = {.is_ptx = true};
  LIST_PUSH(arena, &unit.files, {"", source->files.items->text});
  LIST_PUSH(arena, &unit.options, str_printf(arena, "%s%s", TARGET_OPTION, target_name(arena, target)));
  LIST_PUSH(arena, &unit.options, "-v");
  if (!ptx_is_for_debugging(source)) LIST_PUSH(arena, &unit.options, "-lineinfo");
  FOR_EACH (option, source->flags.options) { // The others concern C++.
    if (str_starts(*option, PASSED_OPTION))
      strings_intern(arena, &unit.options, *option + strlen(PASSED_OPTION));
    if (str_starts(*option, "-maxrregcount=") || str_starts(*option, "-fmad=") || str_equal(*option, "-w"))
      LIST_PUSH(arena, &unit.options, *option);
  }
  return unit;
}

static bool run_ptxas(Task *task, const Unit *unit, const char *input, const char *output, Build *build) {
  Arena *arena = task->arena;
  const char *text = unit->files.items->text, *target = *unit->options.items + strlen(TARGET_OPTION);
  if (!file_replace(input, (Bytes){(const uint8_t *)text, strlen(text)}))
    return FAIL_AS(task, FAILURE_ENVIRONMENT, "cannot write %s: %m", input);
  Strings arguments = {0};
  LIST_PUSH(arena, &arguments, toolkit_find()->ptxas);
  FOR_EACH (option, unit->options) LIST_PUSH(arena, &arguments, *option);
  const char *const files[] = {"-o", output, input, NULL};
  for (size_t i = 0; i < COUNT_OF(files); i++) LIST_PUSH(arena, &arguments, files[i]);
  *build = (Build){.ptx = ptx_retargeted(arena, text, target)};
  if (!process_run(task, arguments.items, &build->log)) return false;
  if (strstr(build->log, "for option 'gpu-name'"))
    return FAIL(task, "this toolkit's ptxas does not know the target %s", target);
  if (!file_is_regular(output))
    return strstr(build->log, "error") || strstr(build->log, "fatal") ||
           FAIL_AS(task, FAILURE_CRASH, "ptxas stopped without an answer. %s", build->log);
  return build->ok = file_read(task, output, "the assembled code", MOST_CUBIN_BYTES, &build->cubin);
}

bool assemble(Task *task, const Unit *unit, Build *build) {
  Arena *arena = task->arena;
  if (!toolkit_find()->ptxas)
    return FAIL_AS(task, FAILURE_ENVIRONMENT,
                   "PTX needs bin/ptxas, which the toolkit of %s lacks; install its nvcc package",
                   toolkit_find()->nvrtc);
  const char *parent = directory_private(arena);
  char *folder = parent ? mkdtemp((char *)path_join(arena, parent, "ptx-XXXXXX")) : NULL;
  if (!folder) return FAIL_AS(task, FAILURE_ENVIRONMENT, "cannot make a folder for the assembler: %m");
  const char *input = path_join(arena, folder, "input.ptx"),
             *output = path_join(arena, folder, "output.cubin");
  bool answered = run_ptxas(task, unit, input, output, build);
  unlink(input), unlink(output), rmdir(folder);
  return answered;
}
