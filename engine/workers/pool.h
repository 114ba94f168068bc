// Warm worker processes, lent to one task at a time. Safe to call from any thread.
#pragma once

#include "engine/workers/job.h"
#include "engine/workers/scratch.h"

typedef enum { WORKER_COMPILER, WORKER_GPU, WORKER_EMULATOR } WorkerKind;

typedef struct {
  WorkerKind kind;
  int gpu;            // Which GPU, for WORKER_GPU.
  uint64_t specialty; // What the worker was prepared for; 0 for an ordinary one.
} WorkerRole;

typedef struct Worker Worker;

// Takes an idle worker, starts one, or waits for one. Pair it with worker_release.
Worker *worker_acquire(Task *task, WorkerRole role);
// A worker that has failed, or still owes a reply, is killed; the others are kept warm.
void worker_release(Task *task, Worker *worker);
bool worker_is_alive(const Worker *worker);

// Each send is followed by one receive. The reply lives in the task's arena.
bool worker_send(Task *task, Worker *worker, const Job *job, const void *request);
bool worker_receive(Task *task, Worker *worker, const Job *job, void *reply);
bool worker_call(Task *task, Worker *worker, const Job *job, const void *request, void *reply);

// One job on whichever worker is free.
bool workers_run(Task *task, WorkerRole role, const Job *job, const void *request, void *reply);
// Starts a job whose result nobody needs, if that takes no waiting.
void workers_post(WorkerRole role, const Job *job, const void *request);
// Has `job`, which sends nothing but an empty reply, prepare a new worker for the role's specialty, unless
// one is idle or on its way, or too many are. The specialists that were used longest ago make room.
void workers_prepare(WorkerRole role, const Job *job, const void *request);
// An idle worker that has been prepared, or NULL. Pair it with worker_release.
Worker *worker_acquire_prepared(Task *task, WorkerRole role);
void workers_stop_idle(double idle_for_s);

// A GPU worker for one job, outside the pool, that the program `wrapper` starts in the scratch folder. What
// that prints goes to the folder's file `log`. End it with worker_dismiss.
Worker *worker_start_wrapped(Task *task, const Scratch *scratch, Strings wrapper, const char *log);
// Waits for a worker that has retired, and for its wrapper, to end by themselves.
bool worker_await_end(Task *task, const Worker *worker);
void worker_dismiss(Worker *worker);
