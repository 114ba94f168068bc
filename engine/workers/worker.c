#include "engine/workers/worker.h"

#include "engine/compiler/nvcc.h"
#include "engine/compiler/nvrtc.h"
#include "engine/emulator/jobs.h"
#include "engine/gpu/error_codes.h"
#include "engine/gpu/jobs.h"
#include "engine/workers/job.h"
#include "engine/workers/scratch.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static const Job *const jobs[] = {
    &nvrtc_compile_job, &nvrtc_describe_job, &nvrtc_precompile_job, &nvcc_compile_job,
    &gpu_inventory_job, &gpu_usage_job,      &gpu_open_job,         &gpu_counter_access_job,
    &gpu_run_job,       &gpu_time_job,       &gpu_counters_job,     &gpu_stalls_job,
    &gpu_sanitized_job, &gpu_metrics_job,    &gpu_patching_job,     &gpu_instructions_job,
    &error_codes_job,   &emulator_run_job,   &gpu_bench_job,        &emulator_bench_job};

// AddressSanitizer maps terabytes of shadow memory, which count towards the limit.
#ifdef __SANITIZE_ADDRESS__
static const rlim_t COMPILER_MEMORY_BYTES = RLIM_INFINITY;
#else
static const rlim_t COMPILER_MEMORY_BYTES = 8ULL << 30;
#endif

static bool retiring;

void worker_retire(void) { retiring = true; }

// Ends the process when the server does, however it ended and whatever the job is stuck in.
static void *watch_server(void *unused) {
  (void)unused;
  while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLRDHUP}, 1, -1) <= 0) continue;
  _exit(0);
}

static void send_frame(Arena *arena, FrameHeader header, Codec *codec, const void *value) {
  Task unhurried = task_begin(arena, INFINITY);
  if (!frame_send(&unhurried, STDIN_FILENO, header, wire_encode(arena, codec, value))) _exit(0);
}

static void send_stage(Task *task) {
  send_frame(task->arena, (FrameHeader){.kind = FRAME_STAGE}, stage_codec, &task->stage);
}

static const Job *job_named(const char *name) {
  for (size_t i = 0; i < COUNT_OF(jobs); i++)
    if (str_equal(jobs[i]->name, name)) return jobs[i];
  return NULL;
}

static bool serve_one(Arena *arena) {
  Task task = task_begin(arena, INFINITY);
  FrameHeader header;
  Bytes payload;
  if (!frame_receive(&task, STDIN_FILENO, &header, &payload)) return false;
  const Job *job = job_named(header.job);
  if (!job) return false;
  void *request = arena_alloc(arena, job->request_size), *reply = arena_alloc(arena, job->reply_size);
  if (!wire_decode(arena, payload, job->request_codec, request)) return false;

  task = task_begin(arena, header.limit_s);
  if (header.kind == FRAME_REQUEST) task.on_stage = send_stage;
  bool ok = job->run(&task, request, reply);
  if (header.kind == FRAME_POST) return true;
  if (ok)
    send_frame(arena, (FrameHeader){.kind = FRAME_REPLY, .last = retiring}, job->reply_codec, reply);
  else
    send_frame(arena, (FrameHeader){.kind = FRAME_FAILURE, .last = retiring}, failure_codec, &task.failure);
  return !retiring;
}

_Noreturn void worker_main(const char *kind) {
  prctl(PR_SET_NAME, "cuda-mcp");
  if (str_equal(kind, "janitor")) janitor_main();
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  if (str_is_in(kind, "compiler specialist"))
    setrlimit(RLIMIT_DATA, &(struct rlimit){COMPILER_MEMORY_BYTES, COMPILER_MEMORY_BYTES});
  pthread_t watcher;
  for (bool serving = pthread_create(&watcher, NULL, watch_server, NULL) == 0; serving;) {
    Arena arena = {0};
    serving = serve_one(&arena);
    arena_free(&arena);
  }
  // compute-sanitizer sends its last records from an exit handler.
  if (str_equal(kind, "wrapped")) exit(0);
  _exit(0); // The driver's exit handlers are slow, and hang after some faults.
}
