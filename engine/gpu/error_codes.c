#include "engine/gpu/error_codes.h"

#include "engine/base/files.h"
#include "engine/base/library.h"
#include "engine/base/toolkit.h"
#include "engine/compiler/source.h"

#include <stdlib.h>

static const struct {
  const char *header, *prefix;
} families[] = {[FAMILY_RUNTIME] = {"driver_types.h", "cudaError"},
                [FAMILY_DRIVER] = {"cuda.h", "CUDA_ERROR_"},
                [FAMILY_CUBLAS] = {"cublas_api.h", "CUBLAS_STATUS_"},
                [FAMILY_NVRTC] = {"nvrtc.h", "NVRTC_ERROR_"}};

ErrorFamily error_family_of(const char *word) {
  ErrorFamily family = 0;
  while (family < FAMILY_COUNT && !str_starts(word, families[family].prefix)) family++;
  return family;
}

// Of the comment that ends on the line before `line`, without Doxygen's marks.
static const char *comment_before(Arena *arena, Strings lines, size_t line) {
  if (!line || !str_ends(str_trim(arena, lines.items[line - 1]), "*/")) return "";
  size_t first = line - 1;
  while (first && !strstr(lines.items[first], "/*")) first--;
  Text text = {arena};
  for (size_t i = first; i < line; i++) {
    Strings words = str_split(arena, str_trim(arena, lines.items[i]), ' ');
    FOR_EACH (word, words)
      if ((*word)[strspn(*word, "/*")] && **word != '\\')
        text_item(&text, " ", "%s", *word + strspn(*word, ":"));
  }
  return text_string(&text);
}

static void read_header(Arena *arena, ErrorFamily family, const char *text, ErrorCodes *codes) {
  Strings lines = str_split(arena, text, '\n');
  for (size_t i = 0; i < lines.count; i++) {
    const char *name = lines.items[i] + strspn(lines.items[i], " \t");
    size_t length = strcspn(name, " \t=");
    const char *value = name + length + strspn(name + length, " \t");
    int number = error_family_of(name) == family && *value == '=' ? (int)strtol(value + 1, NULL, 0) : 0;
    if (number)
      LIST_PUSH(arena, codes,
                {family, number, str_copy(arena, name, length), "", comment_before(arena, lines, i)});
  }
}

// A toolkit may lack cuBLAS or the runtime library.
static bool read_codes(Task *task, const void *request, void *reply) {
  (void)request;
  ErrorCodes *codes = reply;
  const Toolkit *toolkit = toolkit_find();
  if (!toolkit_require(task)) return false;
  for (ErrorFamily family = 0; family < FAMILY_COUNT; family++) {
    const char *path = path_join(task->arena, toolkit->include, families[family].header), *text;
    if (!file_is_regular(path)) continue;
    if (!file_read_text(task, path, path, MOST_SOURCE_BYTES, &text)) return false;
    read_header(task->arena, family, text, codes);
  }
  const char *(*describe)(int) = NULL;
  if (toolkit->cudart &&
      !library_load(task, toolkit->cudart, &(LibrarySymbol){"cudaGetErrorString", (void **)&describe}, 1))
    task_take_failure(task);
  FOR_EACH (code, *codes)
    if (describe && code->family == FAMILY_RUNTIME) code->description = describe(code->number);
  return true;
}

static void code_codec(Wire *wire, void *value) {
  ErrorCode *code = value;
  WIRE(wire, code->family);
  WIRE(wire, code->number);
  wire_string(wire, &code->name);
  wire_string(wire, &code->description);
  wire_string(wire, &code->comment);
}

static void codes_codec(Wire *wire, void *value) { WIRE_LIST(wire, *(ErrorCodes *)value, code_codec); }

const Job error_codes_job = {"error codes", NULL, codes_codec, 0, sizeof(ErrorCodes), read_codes};
