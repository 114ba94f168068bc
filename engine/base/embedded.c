#include "engine/base/embedded.h"

#include "engine/base/text.h"

#include <assert.h>

const char *embedded_text(const char *path) {
  const EmbeddedFile *file = embedded_files;
  while (file->path && !str_equal(file->path, path)) file++;
  assert(file->path);
  return file->text;
}
