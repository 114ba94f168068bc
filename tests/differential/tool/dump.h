// The hardware's whole answers, which are too large to keep in the repository.
#pragma once

#include "tests/differential/forms.h"

// Runs every form that ptxas accepts, of the patterns that contain `part`, on the first GPU.
bool dump_measure(Task *task, const char *path, const char *part);

typedef LIST(struct Dumped {
  const char *text;
  unsigned threads;
  Bytes answer;
}) Dump;

bool dump_read(Task *task, const char *path, Dump *dump);
// No bytes if the dump lacks that form.
Bytes dump_find(Dump dump, const Pattern *pattern, const char *text);
