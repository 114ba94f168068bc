// The forms of a pattern, their kernels, and running them on a machine.
#pragma once

#include "engine/device/machine.h"
#include "tests/differential/operands.h"

typedef struct {
  const Pattern *pattern;
  const char *text, *symbol;
  const char *kernel; // On one line.
  Kinds operands, results;
  Bytes answer;      // Laid out as the operands are.
  const char *fault; // Why there is no answer, or NULL.
} Form;

typedef LIST(Form) Forms;

// The text of every way to make the pattern's choices.
Strings pattern_expand(Arena *arena, const Pattern *pattern);
// `number` makes its kernel's name.
Form form_build(Arena *arena, const Pattern *pattern, const char *text, size_t number);

enum { FIRST_KERNEL_LINE = 5 };
const char *forms_ptx(Arena *arena, Forms forms);

// Sets each form's answer or fault. `code` is made from forms_ptx.
bool forms_run(Task *task, const Machine *machine, Code code, Forms forms);
