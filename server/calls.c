#include "server/calls.h"

#include "server/trace.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_RUNNING = 128, MOST_CALLS = 4096, PROGRESS_MESSAGE_BYTES = 200 };
static const double PROGRESS_INTERVAL_S = 0.1;

typedef struct Call Call;
struct Call {
  Call *next;
  Reply reply;
  const Tool *tool;
  json_t *arguments, *progress_token;
  uv_async_t wake;
  pthread_t thread;
  bool has_thread, is_cancelled;

  // The call's thread has these to itself until it is done.
  Arena arena;
  Task task;
  ToolResult result;
  int announced_step, announcements;
  double announced_s;

  pthread_mutex_t lock; // Guards the rest.
  json_t *progress;     // Notifications to be sent.
  bool is_done;
};

static Call *calls; // Oldest first. Those past MOST_RUNNING wait their turn, and their time limit with them.
static size_t call_count, running_count;

static const ToolResult BUSY = {
    true, .text = "the server is at its limit of 4096 calls in flight, or out of threads or descriptors; "
                  "send this again when some have been answered"};

static void on_stage(Task *task) {
  Call *call = task->owner;
  trace_stage(task);
  bool is_new_step = task->step != call->announced_step;
  if (!call->progress_token ||
      (!is_new_step && task->stage_started_s - call->announced_s < PROGRESS_INTERVAL_S))
    return;
  call->announcements = is_new_step ? 1 : call->announcements + 1;
  call->announced_step = task->step;
  call->announced_s = task->stage_started_s;
  // Progress must rise with each notification, also within a step.
  double progress = task->step + 1 - 1.0 / call->announcements;
  json_t *params = json_pack("{sO sf si}", "progressToken", call->progress_token, "progress", progress,
                             "total", MAX(task->steps, task->step) + 1);
  if (call->reply.revision >= REVISION_2025_03_26)
    json_object_set_new(params, "message",
                        json_string(str_to_utf8(task->arena, task->stage.activity, PROGRESS_MESSAGE_BYTES)));
  pthread_mutex_lock(&call->lock);
  json_array_append_new(call->progress, json_pack("{ss ss so}", "jsonrpc", "2.0", "method",
                                                  "notifications/progress", "params", params));
  pthread_mutex_unlock(&call->lock);
  uv_async_send(&call->wake);
}

static void mark_done(Call *call) {
  pthread_mutex_lock(&call->lock);
  call->is_done = true;
  pthread_mutex_unlock(&call->lock);
  uv_async_send(&call->wake);
}

static void *run(void *value) {
  Call *call = value;
  call->result = tool_call(&call->task, call->tool, call->arguments, call->reply.connection->defaults);
  trace_end(&call->task);
  mark_done(call);
  return NULL;
}

static void start_thread(Call *call) {
  call->task = task_begin(&call->arena, INFINITY);
  call->task.cancel_fd = eventfd(0, EFD_CLOEXEC);
  call->task.on_stage = on_stage;
  call->task.owner = call;
  call->has_thread = call->task.cancel_fd >= 0 && pthread_create(&call->thread, NULL, run, call) == 0;
  running_count += call->has_thread;
  if (call->has_thread) return;
  call->result = BUSY;
  mark_done(call);
}

static void start_waiting_calls(void) {
  for (Call *call = calls; call && running_count < MOST_RUNNING; call = call->next)
    if (!call->has_thread && !call->is_done) start_thread(call);
}

static void answer(Reply reply, ToolResult result) {
  json_t *message = json_pack("{s[{ss ss}]}", "content", "type", "text", "text", result.text);
  if (result.is_error) json_object_set_new(message, "isError", json_true());
  if (result.structured && reply.revision >= REVISION_2025_06_18)
    json_object_set(message, "structuredContent", result.structured);
  reply_result(reply, message);
}

static void destroy(uv_handle_t *wake) {
  Call *call = wake->data;
  if (call->task.cancel_fd >= 0) close(call->task.cancel_fd);
  json_decref(call->arguments);
  json_decref(call->progress_token);
  json_decref(call->progress);
  json_decref(call->result.structured);
  pthread_mutex_destroy(&call->lock);
  arena_free(&call->arena);
  free(call);
}

static Call **link_to(const Call *call) {
  Call **link = &calls;
  while (*link != call) link = &(*link)->next;
  return link;
}

static void finish(Call *call) {
  *link_to(call) = call->next;
  call_count--;
  running_count -= call->has_thread;
  if (call->is_cancelled)
    reply_drop(call->reply);
  else
    answer(call->reply, call->result);
  uv_close((uv_handle_t *)&call->wake, destroy);
}

static void on_wake(uv_async_t *wake) {
  Call *call = wake->data;
  pthread_mutex_lock(&call->lock);
  json_t *progress = call->progress, *notification;
  call->progress = json_array();
  bool is_done = call->is_done;
  pthread_mutex_unlock(&call->lock);
  size_t index;
  json_array_foreach(progress, index, notification) {
    if (!call->is_cancelled) connection_send(call->reply.connection, json_incref(notification));
  }
  json_decref(progress);
  if (!is_done) return;
  if (call->has_thread) pthread_join(call->thread, NULL);
  finish(call);
  start_waiting_calls();
}

void calls_start(Reply reply, const Tool *tool, json_t *arguments, json_t *progress_token) {
  Call *call = call_count < MOST_CALLS ? malloc(sizeof *call) : NULL;
  if (!call) return answer(reply, BUSY);
  *call = (Call){.reply = reply,
                 .tool = tool,
                 .arguments = json_incref(arguments),
                 .progress_token = json_incref(progress_token),
                 .wake.data = call,
                 .task.cancel_fd = -1,
                 .announced_step = -1,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .progress = json_array()};
  *link_to(NULL) = call;
  call_count++;
  uv_async_init(reply.connection->loop, &call->wake, on_wake);
  start_waiting_calls();
}

void calls_cancel(const Connection *connection, const json_t *id) {
  for (Call *call = calls; call; call = call->next) {
    if (call->reply.connection != connection || (id && !json_equal(id, call->reply.id))) continue;
    call->is_cancelled = true;
    if (call->has_thread)
      eventfd_write(call->task.cancel_fd, 1);
    else
      mark_done(call);
  }
}
