// Makes plans from sources and scripts, without a device.
#pragma once

#include "agents/subject.h"
#include "tests/support/test.h"

typedef struct {
  const char *error; // NULL if there is a plan.
  Program program;
} Planned;

// The source must compile. `set` is "name=value;name=value"; it, `launch` and `kernel` may be NULL.
Planned plan_for(const char *source, const char *launch, const char *set, const char *kernel);
// "x 4B[2][3] filled; y 8B[6]", with the size of an element.
const char *buffers_text(const Plan *plan);
// "k<<<4, (32, 8), 0>>>(x+16, 2a, 0000803f)", with addresses in bytes, and no trailing zero bytes.
const char *launches_text(const Plan *plan);
