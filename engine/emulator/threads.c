#include "engine/emulator/threads.h"

#include "engine/emulator/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <uv.h>

typedef struct {
  void (*work)(void *argument, size_t index);
  void *argument;
  size_t index;
  pthread_t thread;
  bool has_thread;
} Share;

size_t threads_available(void) {
  const char *setting = getenv("CUDA_MCP_THREADS");
  size_t count = setting ? strtoul(setting, NULL, 10) : uv_available_parallelism();
  return MIN(MAX(count, 1), MOST_THREADS);
}

static void *run_share(void *value) {
  const Share *share = value;
  share->work(share->argument, share->index);
  return NULL;
}

void threads_run(size_t count, void (*work)(void *argument, size_t index), void *argument) {
  Share shares[MOST_THREADS];
  for (size_t i = count; i-- > 0;) {
    shares[i] = (Share){work, argument, i};
    shares[i].has_thread = i && pthread_create(&shares[i].thread, NULL, run_share, &shares[i]) == 0;
  }
  for (size_t i = 0; i < count; i++)
    if (shares[i].has_thread)
      pthread_join(shares[i].thread, NULL);
    else
      run_share(&shares[i]);
}
