// One piece of work: its memory, its time limit, its progress, and why it stopped.
#pragma once

#include "engine/base/text.h"

typedef enum {
  FAILURE_NONE,
  FAILURE_REQUEST,     // The caller can mend it.
  FAILURE_ENVIRONMENT, // The machine lacks something, or a library refused.
  FAILURE_CRASH,       // A worker died.
  FAILURE_TIMEOUT,
  FAILURE_CANCELLED,
} FailureKind;

typedef struct {
  FailureKind kind;
  const char *message;
} Failure;

enum { NO_LAUNCH = -1 };

typedef struct {
  const char *activity; // "compiling a.cu"
  int launch;           // Which of the plan's launches is having its first run, or NO_LAUNCH.
} Stage;

typedef struct Task Task;
struct Task {
  Arena *arena;
  double started_s, deadline_s; // On clock_now_s's scale.
  int cancel_fd;                // Readable once the task is cancelled; -1 if it cannot be.
  void (*on_stage)(Task *task);
  void *owner;

  int steps, step; // How many parts the work has, and which is under way, from 1.
  Stage stage;
  double stage_started_s;
  Failure failure;
  int workers_held;
};

double clock_now_s(void);

Task task_begin(Arena *arena, double limit_s);
double task_seconds_left(const Task *task);
void task_enter(Task *task, Stage stage);
void task_announce(Task *task, const char *activity);
// Announces the next of the task's steps.
void task_step(Task *task, const char *activity);

void task_record_failure(Task *task, FailureKind kind, const char *format, ...) PRINTF_LIKE(3);
// Both are false, for `return FAIL(task, ...)`.
#define FAIL_AS(task, kind, ...) (task_record_failure(task, kind, __VA_ARGS__), false)
#define FAIL(task, ...) FAIL_AS(task, FAILURE_REQUEST, __VA_ARGS__)
// Hands over the failure and lets the task go on.
Failure task_take_failure(Task *task);

// Waits for poll `events` on `fd`. Fails once the task is cancelled or out of time.
bool task_wait(Task *task, int fd, short events);
// Sleeps, and fails in the same cases.
bool task_pause(Task *task, int milliseconds);
