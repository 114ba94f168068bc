// A private folder in which the toolkit's programs run. However its owner ends, the programs are killed and
// the folder is removed, by a janitor process that waits for just that.
#pragma once

#include "engine/base/task.h"

#include <sys/types.h>

typedef struct {
  const char *folder; // Its name is safe in a shell.
  pid_t janitor;      // It leads the programs' process group.
  int lifeline;
} Scratch;

// One that was opened must be closed.
bool scratch_open(Task *task, Scratch *scratch);
void scratch_close(Scratch *scratch);

const char *scratch_path(Arena *arena, const Scratch *scratch, const char *name);
bool scratch_write(Task *task, const Scratch *scratch, const char *name, Bytes contents);
bool scratch_write_text(Task *task, const Scratch *scratch, const char *name, const char *text);
bool scratch_has(Arena *arena, const Scratch *scratch, const char *name);
bool scratch_read(Task *task, const Scratch *scratch, const char *name, Bytes *contents);
// Like process_run, with the folder as the working and the temporary directory.
bool scratch_run(Task *task, const Scratch *scratch, Strings arguments, const char **output);

// The janitor starts in the folder, with the lifeline as its standard input.
_Noreturn void janitor_main(void);
