#include "engine/workers/pool.h"

#include "engine/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

enum {
  WORKERS_PER_DEVICE = 3, // More than one, so that an endless kernel does not hold up other calls.
  FEWEST_COMPILERS = 4,
  MOST_SPECIALISTS = 6, // Each holds some 300 MB.
  MOST_PREPARING = 2,
  POST_LIMIT_S = 60,
};

struct Worker {
  Worker *next;
  WorkerRole role;
  pid_t pid; // 0 once reaped.
  int socket;
  bool lent, is_preparing, owes_reply, ended;
  double idle_since_s;
};

// A task that has found all workers of its role busy.
typedef struct Waiter Waiter;
struct Waiter {
  Waiter *next;
  WorkerRole role;
  int wake_fd;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Worker *workers; // Most recently used first: that one has the warmest caches.
static Waiter *waiters; // Oldest first.

static const char *const kind_names[] = {
    [WORKER_COMPILER] = "compiler", [WORKER_GPU] = "gpu", [WORKER_EMULATOR] = "emulator"};

static bool connect_ends(Task *task, int ends[2]) {
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ||
         FAIL_AS(task, FAILURE_ENVIRONMENT, "cannot start a worker: %m");
}

static bool is_specialist(WorkerRole role) { return role.kind == WORKER_COMPILER && role.specialty; }

static Worker *spawn(Task *task, WorkerRole role) {
  int ends[2];
  if (!connect_ends(task, ends)) return NULL;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  char *arguments[] = {"cuda-mcp", "worker",
                       (char *)(is_specialist(role) ? "specialist" : kind_names[role.kind]), NULL};
  pid_t pid;
  // /proc/self/exe stays this very build, even if the file is replaced while the server runs.
  int error = posix_spawn(&pid, "/proc/self/exe", &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  Worker *worker = error ? NULL : malloc(sizeof *worker);
  if (!worker) {
    close(ends[0]);
    task_record_failure(task, FAILURE_ENVIRONMENT, "cannot start a worker: %s", strerror(error));
    return NULL;
  }
  *worker = (Worker){.next = workers, .role = role, .pid = pid, .socket = ends[0]};
  return workers = worker;
}

static void *reap(void *value) {
  Worker *worker = value;
  if (worker->pid) waitpid(worker->pid, NULL, 0);
  free(worker);
  return NULL;
}

// The worker must have left the list. The driver can take a second to let a process go, hence the thread.
static void destroy(Worker *worker) {
  if (worker->pid) kill(worker->pid, SIGKILL);
  close(worker->socket);
  pthread_t reaper;
  if (pthread_create(&reaper, NULL, reap, worker) == 0)
    pthread_detach(reaper);
  else
    reap(worker);
}

// An idle worker says nothing, once it is prepared, so anything on its socket means that it has died.
static bool died_idle(Worker *worker) {
  FrameHeader reply;
  if (worker->is_preparing && recv(worker->socket, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply)
    worker->is_preparing = false;
  if (worker->is_preparing)
    return poll(&(struct pollfd){.fd = worker->socket, .events = POLLRDHUP}, 1, 0) != 0;
  return poll(&(struct pollfd){.fd = worker->socket, .events = POLLIN}, 1, 0) != 0;
}

static void remove_idle(double idle_before_s) {
  for (Worker **link = &workers, *worker; (worker = *link);) {
    if (worker->lent || (worker->idle_since_s > idle_before_s && !died_idle(worker))) {
      link = &worker->next;
      continue;
    }
    *link = worker->next;
    destroy(worker);
  }
}

static size_t most_workers(WorkerKind kind) {
  return kind != WORKER_COMPILER ? WORKERS_PER_DEVICE : MAX(FEWEST_COMPILERS, uv_available_parallelism());
}

static bool same_role(WorkerRole a, WorkerRole b) {
  return a.kind == b.kind && a.gpu == b.gpu && a.specialty == b.specialty;
}

// NULL with no failure means that all are busy.
static Worker *try_acquire(Task *task, WorkerRole role) {
  pthread_mutex_lock(&lock);
  remove_idle(0);
  Worker *found = NULL;
  size_t busy = 0;
  for (Worker *worker = workers; worker && !found; worker = worker->next) {
    if (!same_role(worker->role, role)) continue;
    if (worker->lent)
      busy++;
    else
      found = worker;
  }
  // Tasks that each hold a worker and wait for a second would wait for ever.
  if (!found && (busy < most_workers(role.kind) || task->workers_held)) found = spawn(task, role);
  if (found) {
    found->lent = true;
    task->workers_held++;
  }
  pthread_mutex_unlock(&lock);
  return found;
}

static void wake_first_waiter(WorkerRole role) {
  Waiter *waiter = waiters;
  while (waiter && !same_role(waiter->role, role)) waiter = waiter->next;
  if (waiter) eventfd_write(waiter->wake_fd, 1);
}

static Waiter **link_to(const Waiter *waiter) {
  Waiter **link = &waiters;
  while (*link != waiter) link = &(*link)->next;
  return link;
}

static Worker *wait_for_worker(Task *task, WorkerRole role) {
  Waiter waiter = {.role = role, .wake_fd = eventfd(0, EFD_CLOEXEC)};
  if (waiter.wake_fd < 0) {
    task_record_failure(task, FAILURE_ENVIRONMENT, "cannot wait for a worker: %m");
    return NULL;
  }
  pthread_mutex_lock(&lock);
  *link_to(NULL) = &waiter;
  pthread_mutex_unlock(&lock);
  Worker *worker;
  while (!(worker = try_acquire(task, role)) && !task->failure.kind &&
         task_wait(task, waiter.wake_fd, POLLIN))
    eventfd_read(waiter.wake_fd, &(eventfd_t){0});
  pthread_mutex_lock(&lock);
  *link_to(&waiter) = waiter.next;
  wake_first_waiter(role); // This one may have been woken for more workers than it took.
  pthread_mutex_unlock(&lock);
  close(waiter.wake_fd);
  return worker;
}

Worker *worker_acquire(Task *task, WorkerRole role) {
  Worker *worker = try_acquire(task, role);
  if (worker || task->failure.kind) return worker;
  Stage resumed = task->stage;
  task_announce(task, "waiting for other calls to finish");
  worker = wait_for_worker(task, role);
  if (worker) task_enter(task, resumed);
  return worker;
}

void worker_release(Task *task, Worker *worker) {
  task->workers_held--;
  pthread_mutex_lock(&lock);
  Worker **link = &workers;
  while (*link != worker) link = &(*link)->next;
  *link = worker->next;
  wake_first_waiter(worker->role);
  if (worker_is_alive(worker)) {
    worker->lent = false;
    worker->idle_since_s = clock_now_s();
    worker->next = workers;
    workers = worker;
  } else {
    destroy(worker);
  }
  pthread_mutex_unlock(&lock);
}

bool worker_is_alive(const Worker *worker) { return !worker->ended && !worker->owes_reply; }

// Turns a closed connection into how the worker ended.
static bool lose(Task *task, Worker *worker) {
  worker->ended = true;
  if (task->failure.kind != FAILURE_CRASH || !worker->pid) return false;
  int status = 0;
  kill(worker->pid, SIGKILL); // A process that is already exiting keeps its own status.
  waitpid(worker->pid, &status, 0);
  worker->pid = 0;
  const char *ending = WIFSIGNALED(status)
                           ? str_printf(task->arena, "was ended by signal %d (%s)", WTERMSIG(status),
                                        strsignal(WTERMSIG(status)))
                           : str_printf(task->arena, "exited with status %d", WEXITSTATUS(status));
  return FAIL_AS(task, FAILURE_CRASH, "the %s worker %s while %s", kind_names[worker->role.kind], ending,
                 task->stage.activity);
}

static bool send_request(Task *task, Worker *worker, FrameKind kind, const Job *job, const void *request) {
  FrameHeader header = {.kind = kind, .limit_s = task_seconds_left(task)};
  snprintf(header.job, sizeof header.job, "%s", job->name);
  return frame_send(task, worker->socket, header, wire_encode(task->arena, job->request_codec, request)) ||
         lose(task, worker);
}

bool worker_send(Task *task, Worker *worker, const Job *job, const void *request) {
  worker->owes_reply = true;
  return send_request(task, worker, FRAME_REQUEST, job, request);
}

bool worker_receive(Task *task, Worker *worker, const Job *job, void *reply) {
  FrameHeader header;
  Bytes payload;
  do {
    if (!frame_receive(task, worker->socket, &header, &payload)) return lose(task, worker);
    Stage stage;
    if (header.kind == FRAME_STAGE && wire_decode(task->arena, payload, stage_codec, &stage))
      task_enter(task, stage);
  } while (header.kind == FRAME_STAGE);
  worker->owes_reply = false;
  worker->ended = header.last;
  if (header.kind == FRAME_REPLY && wire_decode(task->arena, payload, job->reply_codec, reply)) return true;
  if (header.kind == FRAME_FAILURE && wire_decode(task->arena, payload, failure_codec, &task->failure))
    return false;
  worker->ended = true;
  return FAIL_AS(task, FAILURE_CRASH, "the %s worker's reply was garbled", kind_names[worker->role.kind]);
}

bool worker_call(Task *task, Worker *worker, const Job *job, const void *request, void *reply) {
  return worker_send(task, worker, job, request) && worker_receive(task, worker, job, reply);
}

bool workers_run(Task *task, WorkerRole role, const Job *job, const void *request, void *reply) {
  Worker *worker = worker_acquire(task, role);
  if (!worker) return false;
  bool ok = worker_call(task, worker, job, request, reply);
  worker_release(task, worker);
  return ok;
}

void workers_post(WorkerRole role, const Job *job, const void *request) {
  Arena arena = {0};
  Task task = task_begin(&arena, POST_LIMIT_S);
  Worker *worker = try_acquire(&task, role);
  if (worker) {
    send_request(&task, worker, FRAME_POST, job, request);
    worker_release(&task, worker);
  }
  arena_free(&arena);
}

// The lock is held.
static bool make_room_for_specialist(WorkerRole role) {
  size_t specialists = 0, preparing = 0;
  Worker *oldest_idle = NULL;
  for (Worker *worker = workers; worker; worker = worker->next) {
    if (!is_specialist(worker->role)) continue;
    if (same_role(worker->role, role) && (!worker->lent || worker->is_preparing)) return false;
    specialists++, preparing += worker->is_preparing;
    if (!worker->lent && !worker->is_preparing) oldest_idle = worker;
  }
  if (preparing >= MOST_PREPARING) return false;
  if (specialists < MOST_SPECIALISTS) return true;
  if (!oldest_idle) return false;
  oldest_idle->idle_since_s = 0;
  remove_idle(0);
  return true;
}

void workers_prepare(WorkerRole role, const Job *job, const void *request) {
  Arena arena = {0};
  Task task = task_begin(&arena, POST_LIMIT_S);
  pthread_mutex_lock(&lock);
  remove_idle(0);
  Worker *worker = make_room_for_specialist(role) ? spawn(&task, role) : NULL;
  if (worker) worker->lent = worker->is_preparing = true;
  pthread_mutex_unlock(&lock);
  if (worker) {
    send_request(&task, worker, FRAME_REQUEST, job, request);
    worker_release(&task, worker);
  }
  arena_free(&arena);
}

Worker *worker_acquire_prepared(Task *task, WorkerRole role) {
  pthread_mutex_lock(&lock);
  remove_idle(0);
  Worker *worker = workers;
  while (worker && (worker->lent || worker->is_preparing || !same_role(worker->role, role)))
    worker = worker->next;
  if (worker) worker->lent = true, task->workers_held++;
  pthread_mutex_unlock(&lock);
  return worker;
}

void workers_stop_idle(double idle_for_s) {
  pthread_mutex_lock(&lock);
  remove_idle(clock_now_s() - idle_for_s);
  pthread_mutex_unlock(&lock);
}

Worker *worker_start_wrapped(Task *task, const Scratch *scratch, Strings wrapper, const char *log) {
  Arena *arena = task->arena;
  Strings words = {0};
  FOR_EACH (word, wrapper) LIST_PUSH(arena, &words, *word);
  strings_add_words(arena, &words, str_printf(arena, "/proc/%d/exe worker wrapped", getpid()));
  LIST_PUSH(arena, &words, NULL);
  int ends[2];
  if (!connect_ends(task, ends)) return NULL;
  Worker started = {.role = {WORKER_GPU}, .socket = ends[0]};
  int output = open(scratch_path(arena, scratch, log), O_CREAT | O_WRONLY | O_APPEND | O_CLOEXEC, 0600);
  Worker *worker = output < 0 ? NULL : malloc(sizeof *worker);
  bool ok = worker ? process_start(task, scratch->folder, scratch->janitor, words.items, ends[1], output,
                                   &started.pid)
                   : FAIL_AS(task, FAILURE_ENVIRONMENT, "cannot start a worker: %m");
  close(ends[1]), close(output);
  if (ok) return *worker = started, worker;
  close(ends[0]), free(worker);
  return NULL;
}

// The wrapper holds the socket too, as its own standard input.
bool worker_await_end(Task *task, const Worker *worker) { return task_wait(task, worker->socket, POLLRDHUP); }

void worker_dismiss(Worker *worker) { destroy(worker); }
