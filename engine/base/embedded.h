// The files of kernels/, references/ and schemas/, built into the program.
#pragma once

typedef struct {
  const char *path, *text;
} EmbeddedFile;

// Written by scripts/embed.sh. A NULL path ends it.
extern const EmbeddedFile embedded_files[];

// `path` is relative to the repository, and must exist.
const char *embedded_text(const char *path);
