#include "engine/workers/job.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

static const uint64_t MOST_FRAME_BYTES = 8ULL << 30;

static bool transfer(Task *task, int fd, short direction, void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    char *at = (char *)data + done;
    ssize_t moved = direction == POLLIN ? recv(fd, at, size - done, MSG_DONTWAIT)
                                        : send(fd, at, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (moved > 0)
      done += (size_t)moved;
    else if (moved == 0 || (errno != EAGAIN && errno != EINTR))
      return FAIL_AS(task, FAILURE_CRASH, "the connection closed");
    else if (!task_wait(task, fd, direction))
      return false;
  }
  return true;
}

bool frame_send(Task *task, int fd, FrameHeader header, Bytes payload) {
  header.size = payload.size;
  return transfer(task, fd, POLLOUT, &header, sizeof header) &&
         transfer(task, fd, POLLOUT, (void *)payload.data, payload.size);
}

bool frame_receive(Task *task, int fd, FrameHeader *header, Bytes *payload) {
  // Waiting first notices a cancellation even while frames keep coming.
  if (!task_wait(task, fd, POLLIN) || !transfer(task, fd, POLLIN, header, sizeof *header)) return false;
  if (header->size > MOST_FRAME_BYTES) return FAIL_AS(task, FAILURE_CRASH, "a frame was garbled");
  header->job[sizeof header->job - 1] = 0;
  void *data = arena_alloc(task->arena, header->size);
  *payload = (Bytes){data, header->size};
  return transfer(task, fd, POLLIN, data, header->size);
}

void stage_codec(Wire *wire, void *value) {
  Stage *stage = value;
  wire_string(wire, &stage->activity);
  WIRE(wire, stage->launch);
}

void failure_codec(Wire *wire, void *value) {
  Failure *failure = value;
  WIRE(wire, failure->kind);
  wire_string(wire, &failure->message);
}
