#include "engine/base/workspace.h"

#include "engine/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

// With the links resolved in the part that exists. NULL if one leads nowhere.
static const char *resolved(Arena *arena, const char *path) {
  struct stat status;
  char *existing = str_copy(arena, path, strlen(path));
  while (*existing && lstat(existing, &status)) *strrchr(existing, '/') = 0;
  const char *real = *existing ? path_real(arena, existing) : "";
  return real ? str_printf(arena, "%s%s", real, path + strlen(existing)) : NULL;
}

static bool refuse_to_replace(Task *task, Destination destination) {
  return FAIL(task, "%s exists; send `overwrite: true` to replace it, or another path", destination.path);
}

// `inside` is the path from `root`, the real workspace.
static bool locate(Task *task, Destination destination, const char **root, const char **inside) {
  const char *path = destination.path;
  if (!*path || str_ends(path, "/")) return FAIL(task, "cannot write \"%s\": send a file's name", path);
  if (!(*root = path_real(task->arena, destination.workspace)))
    return FAIL(task, "cannot write in the workspace %s: %m", destination.workspace);
  const char *real = resolved(task->arena, path_join(task->arena, *root, path));
  if (!real) return FAIL(task, "cannot write %s: a symbolic link in it leads nowhere", path);
  struct stat status;
  bool exists = lstat(real, &status) == 0;
  *inside = str_equal(*root, "/") ? real + 1 : path_relative(*root, real);
  if (*inside == real && !str_equal(real, *root))
    return FAIL(task, "cannot write %s: it is outside the workspace; send a path inside %s", path, *root);
  if (exists && !S_ISREG(status.st_mode))
    return FAIL(task, "cannot write %s: it is not a regular file", path);
  if (**inside == '.' || strstr(*inside, "/."))
    return FAIL(task, "cannot write %s: no file or folder that is written may start with a dot", path);
  return !exists || destination.overwrite || refuse_to_replace(task, destination);
}

bool workspace_check(Task *task, Destination destination) {
  const char *root, *inside;
  return locate(task, destination, &root, &inside);
}

// Follows no link, so that one made since the path was resolved cannot lead elsewhere. -1 on failure.
static int open_folders(const char *root, Strings parts) {
  int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
  for (size_t i = 0; folder >= 0 && i + 1 < parts.count; i++) {
    if (!*parts.items[i]) continue;
    bool is_there = mkdirat(folder, parts.items[i], 0777) == 0 || errno == EEXIST;
    int inner = is_there ? openat(folder, parts.items[i], O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    close(folder);
    folder = inner;
  }
  return folder;
}

static bool give_name(int folder, const char *temporary, const char *name, bool overwrite) {
  if (overwrite) return renameat(folder, temporary, folder, name) == 0;
  if (renameat2(folder, temporary, folder, name, RENAME_NOREPLACE) == 0) return true;
  return errno != EEXIST && linkat(folder, temporary, folder, name, 0) == 0; // NFS has no such rename.
}

// 0, or the error's number.
static int write_in(Arena *arena, int folder, const char *name, Destination destination, Bytes contents) {
  uint64_t unique;
  if (getentropy(&unique, sizeof unique)) return errno;
  const char *temporary = str_printf(arena, ".cuda-mcp-%" PRIx64, unique);
  int fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  destination.is_executable ? 0777 : 0666);
  if (fd < 0) return errno;
  bool ok = file_write_and_close(fd, contents) && give_name(folder, temporary, name, destination.overwrite);
  int error = ok ? 0 : errno;
  unlinkat(folder, temporary, 0);
  return error;
}

bool workspace_write(Task *task, Destination destination, Bytes contents) {
  const char *root, *inside;
  if (!locate(task, destination, &root, &inside)) return false;
  Strings parts = str_split(task->arena, inside, '/');
  int folder = open_folders(root, parts);
  if (folder < 0) return FAIL(task, "cannot make the folder of %s: %m", destination.path);
  int error = write_in(task->arena, folder, *LIST_LAST(parts), destination, contents);
  close(folder);
  if (error == EEXIST) return refuse_to_replace(task, destination);
  errno = error;
  return !error || FAIL(task, "cannot write %s: %m", destination.path);
}
