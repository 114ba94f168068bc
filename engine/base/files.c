#include "engine/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_open_file(Task *task, int fd, const char *label, size_t most_bytes, Bytes *contents) {
  struct stat status;
  if (fstat(fd, &status) || !S_ISREG(status.st_mode))
    return FAIL(task, "cannot read %s: it is not a regular file", label);
  size_t size = (size_t)status.st_size, done = 0;
  if (size > most_bytes)
    return FAIL(task, "%s is %s; the limit is %s", label, str_bytes(task->arena, size),
                str_bytes(task->arena, most_bytes));
  uint8_t *data = arena_alloc(task->arena, size + 1);
  while (done < size) {
    ssize_t got = read(fd, data + done, size - done);
    if (got < 0) return FAIL(task, "cannot read %s: %m", label);
    if (got == 0) break;
    done += (size_t)got;
  }
  *contents = (Bytes){data, done};
  return true;
}

bool file_read(Task *task, const char *path, const char *label, size_t most_bytes, Bytes *contents) {
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // Opening a FIFO would block otherwise.
  if (fd < 0) return FAIL(task, "cannot read %s: %m", path);
  bool ok = read_open_file(task, fd, label, most_bytes, contents);
  close(fd);
  return ok;
}

static bool decode_utf16(Arena *arena, Bytes *bytes) {
  size_t room = 2 * bytes->size;
  char *in = (char *)bytes->data, *start = arena_alloc(arena, room + 1), *out = start;
  iconv_t decoder = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)decoder == -1) return false;
  bool ok = iconv(decoder, &in, &bytes->size, &out, &room) != (size_t)-1;
  iconv_close(decoder);
  *bytes = (Bytes){(const uint8_t *)start, (size_t)(out - start)};
  return ok;
}

bool file_read_text(Task *task, const char *path, const char *label, size_t most_bytes, const char **text) {
  Bytes bytes;
  if (!file_read(task, path, label, most_bytes, &bytes)) return false;
  bool is_utf16 = word_is_in((const char *)bytes.data, MIN(bytes.size, 2), "\xff\xfe \xfe\xff");
  if ((is_utf16 && !decode_utf16(task->arena, &bytes)) || strlen((const char *)bytes.data) != bytes.size)
    return FAIL(task, "%s is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8",
                label);
  *text = str_plain_lines(task->arena, (const char *)bytes.data);
  return true;
}

bool file_write_and_close(int fd, Bytes contents) {
  size_t done = 0;
  for (ssize_t wrote; done < contents.size; done += (size_t)wrote)
    if ((wrote = write(fd, contents.data + done, contents.size - done)) <= 0) break;
  return close(fd) == 0 && done == contents.size;
}

bool file_replace(const char *path, Bytes contents) {
  char temporary[PATH_MAX];
  if (snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) >= (int)sizeof temporary) return false;
  int fd = mkostemp(temporary, O_CLOEXEC);
  if (fd < 0) return false;
  bool ok = file_write_and_close(fd, contents) && rename(temporary, path) == 0;
  if (!ok) unlink(temporary);
  return ok;
}

bool file_is_regular(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

const char *path_join(Arena *arena, const char *directory, const char *path) {
  if (path[0] == '/') return path;
  return str_printf(arena, "%s%s%s", directory, str_ends(directory, "/") ? "" : "/", path);
}

const char *path_directory(Arena *arena, const char *path) {
  return dirname(str_copy(arena, path, strlen(path)));
}

const char *path_name(const char *path) {
  const char *name = path + strlen(path);
  while (name > path && !strchr("/\\", name[-1])) name--;
  return name;
}

const char *path_real(Arena *arena, const char *path) {
  char real[PATH_MAX];
  return realpath(path, real) ? str_copy(arena, real, strlen(real)) : NULL;
}

const char *path_relative(const char *directory, const char *path) {
  size_t length = strlen(directory);
  return str_starts(path, directory) && path[length] == '/' ? path + length + 1 : path;
}

const char *path_of_program(Arena *arena, const char *name) {
  const char *search = getenv("PATH");
  Strings directories = str_split(arena, search ? search : "", ':');
  FOR_EACH (directory, directories) {
    const char *path = path_join(arena, *directory, name);
    if (**directory == '/' && file_is_regular(path) && access(path, X_OK) == 0) return path;
  }
  return NULL;
}

const char *directory_private(Arena *arena) {
  // Not TMPDIR or XDG_RUNTIME_DIR: clients pass on different variables, and their servers must meet.
  const char *path = str_printf(arena, "/tmp/cuda-mcp-%u", geteuid());
  struct stat status;
  if (mkdir(path, 0700) && errno != EEXIST) return NULL;
  if (lstat(path, &status) || !S_ISDIR(status.st_mode)) return NULL;
  return status.st_uid == geteuid() && !(status.st_mode & 077) ? path : NULL;
}
