#include "engine/emulator/threads.h"

#include "engine/emulator/memory.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uv.h>

// Helpers are kept, since a new thread starts on its parent's core and takes milliseconds to move.
typedef struct {
  void (*work)(void *argument, size_t index);
  void *argument;
  uv_sem_t start, done;
  uv_thread_t thread;
  bool exists;
} Helper;

static Helper helpers[MOST_THREADS];

size_t threads_available(void) {
  const char *setting = getenv("CUDA_MCP_THREADS");
  size_t count = setting ? strtoul(setting, NULL, 10) : uv_available_parallelism();
  return MIN(MAX(count, 1), MOST_THREADS);
}

static void help(void *value) {
  Helper *helper = value;
  for (;; uv_sem_post(&helper->done)) {
    uv_sem_wait(&helper->start);
    helper->work(helper->argument, (size_t)(helper - helpers));
  }
}

void threads_run(size_t count, void (*work)(void *argument, size_t index), void *argument) {
  for (Helper *helper = helpers + 1; helper < helpers + count; helper++) {
    helper->work = work, helper->argument = argument;
    if (!helper->exists)
      helper->exists = !uv_sem_init(&helper->start, 0) && !uv_sem_init(&helper->done, 0) &&
                       !uv_thread_create(&helper->thread, help, helper);
    if (helper->exists) uv_sem_post(&helper->start);
  }
  for (size_t i = 0; i < count; i++)
    if (helpers[i].exists)
      uv_sem_wait(&helpers[i].done);
    else
      work(argument, i);
}
