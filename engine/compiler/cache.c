#include "engine/compiler/cache.h"

#include "engine/base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_CACHE_BYTES = 512 << 20, TRIM_EVERY_BYTES = 16 << 20, KEY_DIGITS = 32 };

static Arena lasting;
static const char *directory;

static const char *made_inside(const char *parent, const char *name) {
  if (!parent || *parent != '/') return NULL;
  const char *path = path_join(&lasting, parent, name);
  mkdir(path, 0700);
  return access(path, W_OK | X_OK) == 0 ? path : NULL;
}

static void choose_directory(void) {
  directory = made_inside(getenv("XDG_CACHE_HOME"), "cuda-mcp");
  if (!directory) directory = made_inside(made_inside(getenv("HOME"), ".cache"), "cuda-mcp");
  if (!directory) directory = made_inside(directory_private(&lasting), "cache");
}

static const char *cache_directory(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, choose_directory);
  return directory;
}

static const char *entry_path(Arena *arena, Hash key) {
  return str_printf(arena, "%s/%016" PRIx64 "%016" PRIx64, directory, key.high64, key.low64);
}

// An entry is the hash of its value, then the value.
bool cache_read(Arena *arena, Hash key, Bytes *value) {
  if (!cache_directory()) return false;
  const char *path = entry_path(arena, key);
  Task reading = task_begin(arena, INFINITY);
  Bytes entry;
  Hash stored;
  if (!file_read(&reading, path, path, MOST_CACHE_BYTES, &entry) || entry.size < sizeof stored) return false;
  memcpy(&stored, entry.data, sizeof stored);
  *value = (Bytes){entry.data + sizeof stored, entry.size - sizeof stored};
  utimensat(AT_FDCWD, path, NULL, 0);
  return hash_equal(stored, hash_bytes(*value));
}

void cache_write(Arena *arena, Hash key, Bytes value) {
  if (!cache_directory()) return;
  Hash check = hash_bytes(value);
  Text entry = {arena};
  text_add_bytes(&entry, &check, sizeof check);
  text_add_bytes(&entry, value.data, value.size);
  file_replace(entry_path(arena, key), (Bytes){(const uint8_t *)entry.data, entry.size});
  // The key is as good as random, so processes share this chore without keeping a count.
  if (key.low64 % TRIM_EVERY_BYTES < entry.size) cache_trim(arena, MOST_CACHE_BYTES);
}

typedef struct {
  const char *name;
  double used_s;
  uint64_t bytes;
} Entry;

static int newest_first(const void *left, const void *right) {
  const Entry *a = left, *b = right;
  return (a->used_s < b->used_s) - (a->used_s > b->used_s);
}

void cache_trim(Arena *arena, uint64_t most_bytes) {
  DIR *listing = cache_directory() ? opendir(directory) : NULL;
  if (!listing) return;
  LIST(Entry) entries = {0};
  struct stat status;
  for (struct dirent *found; (found = readdir(listing));)
    if (strspn(found->d_name, "0123456789abcdef") == KEY_DIGITS &&
        fstatat(dirfd(listing), found->d_name, &status, 0) == 0)
      LIST_PUSH(arena, &entries,
                {str_printf(arena, "%s", found->d_name),
                 (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec,
                 (uint64_t)status.st_size});
  if (entries.count) qsort(entries.items, entries.count, sizeof(Entry), newest_first);
  uint64_t total = 0;
  FOR_EACH (entry, entries)
    if ((total += entry->bytes) > most_bytes) unlinkat(dirfd(listing), entry->name, 0);
  closedir(listing);
}
