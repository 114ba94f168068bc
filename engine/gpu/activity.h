// When kernels and memsets ran, from CUPTI's activity records, which leave out the launch overhead that
// events include.
#pragma once

#include "engine/base/task.h"

typedef enum { ACTIVITY_USERS, ACTIVITY_MARK, ACTIVITY_MEMSET } ActivityKind;

typedef struct {
  ActivityKind kind;
  uint64_t start_ns, end_ns;
} Activity;

typedef LIST(Activity) Activities;

// Call activity_stop in any case.
bool activity_start(Task *task, bool with_memsets);
// What has ended since the last time, in order. The engine's other kernels are left out.
Activities activity_take(Arena *arena);
void activity_stop(void);

static inline double activity_us(Activity activity) {
  return activity.end_ns > activity.start_ns ? (double)(activity.end_ns - activity.start_ns) / 1e3 : 0;
}
