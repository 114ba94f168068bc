// Reading and writing whole files, and paths.
#pragma once

#include "engine/base/task.h"

// Reads a regular file. A NUL follows its bytes. The failure names the file as `label`.
bool file_read(Task *task, const char *path, const char *label, size_t most_bytes, Bytes *contents);
// Reads UTF-8, or UTF-16 with a byte-order mark, as UTF-8 with no mark and with \n between lines.
bool file_read_text(Task *task, const char *path, const char *label, size_t most_bytes, const char **text);
bool file_write_and_close(int fd, Bytes contents);
// Readers see the old contents or the new, never a part.
bool file_replace(const char *path, Bytes contents);
bool file_is_regular(const char *path);

// `path` if it is absolute, else `directory`/`path`.
const char *path_join(Arena *arena, const char *directory, const char *path);
const char *path_directory(Arena *arena, const char *path);
// Its last part, also if it comes from Windows.
const char *path_name(const char *path);
// With symbolic links and dots resolved; NULL if there is no such file.
const char *path_real(Arena *arena, const char *path);
// Without the leading `directory`, if it is inside it.
const char *path_relative(const char *directory, const char *path);
// Where PATH has the program, or NULL.
const char *path_of_program(Arena *arena, const char *name);

// A folder in /tmp that belongs to this user alone and is the same for all their servers; or NULL.
const char *directory_private(Arena *arena);
