// A kind of work that a worker process does, and the frames that carry it.
#pragma once

#include "engine/base/task.h"
#include "engine/base/wire.h"

typedef struct {
  const char *name;
  Codec *request_codec, *reply_codec; // NULL for none.
  size_t request_size, reply_size;
  // Runs in the worker. The task's arena is freed once the reply has been sent.
  bool (*run)(Task *task, const void *request, void *reply);
} Job;

typedef enum {
  FRAME_REQUEST,
  FRAME_POST, // A request that gets no reply.
  FRAME_STAGE,
  FRAME_REPLY,
  FRAME_FAILURE,
} FrameKind;

typedef struct {
  FrameKind kind;
  bool last;      // The worker exits after this frame.
  char job[27];   // In a request.
  double limit_s; // In a request.
  uint64_t size;
} FrameHeader;

// Both fail with FAILURE_CRASH when the other side has gone, and like task_wait.
bool frame_send(Task *task, int fd, FrameHeader header, Bytes payload);
bool frame_receive(Task *task, int fd, FrameHeader *header, Bytes *payload);

Codec stage_codec, failure_codec;
