#include "engine/compiler/fatbin.h"

#include "engine/base/toolkit.h"
#include "engine/workers/scratch.h"

static bool run_fatbinary(Task *task, const Scratch *scratch, FatbinImages images, Bytes *fatbin) {
  Arena *arena = task->arena;
  Strings arguments = {0};
  LIST_PUSH(arena, &arguments, toolkit_find()->fatbinary);
  strings_add_words(arena, &arguments, "-64 --create=result");
  FOR_EACH (image, images) {
    const char *kind = image->is_ptx ? "ptx" : "elf",
               *name = str_printf(arena, "image%td", image - images.items);
    if (!scratch_write(task, scratch, name, image->code)) return false;
    LIST_PUSH(arena, &arguments,
              str_printf(arena, "--image3=kind=%s,sm=%s,file=%s", kind,
                         target_name(arena, image->target) + strlen("sm_"), name));
  }
  const char *log;
  if (!scratch_run(task, scratch, arguments, &log)) return false;
  return scratch_has(arena, scratch, "result") && !strstr(log, "fatal")
             ? scratch_read(task, scratch, "result", fatbin)
             : FAIL_AS(task, FAILURE_ENVIRONMENT, "fatbinary failed: %s", str_trim(arena, log));
}

bool fatbin_pack(Task *task, FatbinImages images, Bytes *fatbin) {
  Scratch scratch;
  if (!toolkit_require_program(task, toolkit_find()->fatbinary, "a fat binary", "fatbinary", "cuda-nvcc") ||
      !scratch_open(task, &scratch))
    return false;
  bool ok = run_fatbinary(task, &scratch, images, fatbin);
  scratch_close(&scratch);
  return ok;
}
