#include "engine/base/task.h"

#include <math.h>
#include <poll.h>
#include <time.h>

double clock_now_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

Task task_begin(Arena *arena, double limit_s) {
  double now = clock_now_s();
  return (Task){.arena = arena,
                .started_s = now,
                .deadline_s = now + limit_s,
                .cancel_fd = -1,
                .stage = {"starting", NO_LAUNCH},
                .stage_started_s = now};
}

double task_seconds_left(const Task *task) { return task->deadline_s - clock_now_s(); }

void task_enter(Task *task, Stage stage) {
  task->stage = stage;
  task->stage_started_s = clock_now_s();
  if (task->on_stage) task->on_stage(task);
}

void task_announce(Task *task, const char *activity) { task_enter(task, (Stage){activity, NO_LAUNCH}); }

void task_step(Task *task, const char *activity) {
  task->step++;
  task_announce(task, activity);
}

void task_record_failure(Task *task, FailureKind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  task->failure = (Failure){kind, str_vprintf(task->arena, format, arguments)};
  va_end(arguments);
}

Failure task_take_failure(Task *task) {
  Failure failure = task->failure;
  task->failure = (Failure){0};
  return failure;
}

static bool poll_once(Task *task, struct pollfd *watched, double most_ms) {
  struct pollfd both[] = {*watched, {.fd = task->cancel_fd, .events = POLLIN}};
  poll(both, 2, (int)fmax(0, ceil(fmin(most_ms, task_seconds_left(task) * 1e3))));
  *watched = both[0];
  if (both[1].revents) return FAIL_AS(task, FAILURE_CANCELLED, "cancelled");
  if (task_seconds_left(task) > 0) return true;
  return FAIL_AS(task, FAILURE_TIMEOUT, "the limit of %.3g s ran out while %s",
                 task->deadline_s - task->started_s, task->stage.activity);
}

bool task_wait(Task *task, int fd, short events) {
  struct pollfd watched = {.fd = fd, .events = events};
  while (!watched.revents)
    if (!poll_once(task, &watched, 60e3)) return false;
  return true;
}

bool task_pause(Task *task, int milliseconds) {
  return poll_once(task, &(struct pollfd){.fd = -1}, milliseconds);
}
